//! An in-order queue, whose commands run on a thread of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::thread;

use opencl_sys::*;

use super::{Context, Event, Outcome, require, value};
use crate::api::{Kind, Object, Shared};

/// A command keeps its queue alive through its event, so a released queue still finishes its work.
/// Dropping the queue then closes the channel, which ends the thread.
pub struct Queue {
    pub context: Shared<Context>,
    pub properties: cl_command_queue_properties,
    commands: mpsc::Sender<Command>,
}

struct Command {
    event: Shared<Event>,
    after: Vec<Shared<Event>>,
    work: Box<dyn FnOnce() -> Outcome + Send>,
}

impl Queue {
    pub fn new(context: Shared<Context>, properties: cl_command_queue_properties) -> Outcome<Shared<Self>> {
        require(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0, CL_INVALID_QUEUE_PROPERTIES)?;
        require(properties & !CL_QUEUE_PROFILING_ENABLE == 0, CL_INVALID_VALUE)?;
        let (commands, received) = mpsc::channel();
        thread::Builder::new()
            .name("millrace queue".into())
            .spawn(move || received.into_iter().for_each(Command::run))
            .map_err(|_| CL_OUT_OF_HOST_MEMORY)?;
        Ok(Object::new(Self { context, properties, commands }))
    }

    /// Fails unless `context` is the queue's.
    pub fn shares(&self, context: &Shared<Context>) -> Outcome {
        require(Arc::ptr_eq(&self.context, context), CL_INVALID_CONTEXT)
    }

    /// Has `work` done after every earlier command, and after the events in `after`.
    pub fn submit(
        queue: &Shared<Self>,
        command: cl_command_type,
        after: Vec<Shared<Event>>,
        work: impl FnOnce() -> Outcome + Send + 'static,
    ) -> Outcome<Shared<Event>> {
        after.iter().try_for_each(|event| queue.shares(&event.queue.context))?;
        let event = Event::submitted(queue.clone(), command);
        let command = Command { event: event.clone(), after, work: Box::new(work) };
        queue.commands.send(command).map_err(|_| CL_OUT_OF_RESOURCES)?;
        Ok(event)
    }

    /// Blocks until every earlier command has ended.
    pub fn finish(queue: &Shared<Self>) -> Outcome {
        Self::submit(queue, CL_COMMAND_MARKER, Vec::new(), || Ok(()))?.wait()
    }
}

impl Command {
    fn run(self) {
        let Self { event, after, work } = self;
        let context = &event.queue.context;
        let running = &event;
        // The closure owns what the command refers to, and so lets go of it before the event ends.
        let outcome = catch_unwind(AssertUnwindSafe(move || {
            Event::wait_for_all(&after)?;
            // A read that follows a failed kernel must not pass stale words off as its results.
            require(!context.is_lost(), CL_OUT_OF_RESOURCES)?;
            running.start();
            work()
        }));
        event.end(outcome.unwrap_or(Err(CL_OUT_OF_RESOURCES)));
    }
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;

    fn info(queue: &Shared<Self>, name: cl_uint) -> Outcome<Vec<u8>> {
        match name {
            CL_QUEUE_CONTEXT => value(queue.context.address()),
            CL_QUEUE_DEVICE => value(queue.context.device.address()),
            CL_QUEUE_REFERENCE_COUNT => Object::references(queue),
            CL_QUEUE_PROPERTIES => value(queue.properties),
            _ => Err(CL_INVALID_VALUE),
        }
    }
}
