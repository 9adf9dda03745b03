//! A context owns one link to its device.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use opencl_sys::*;

use super::{Device, Outcome, lock, value};
use crate::api::{Kind, Object, Shared};
use crate::link::{Failure, Link};

/// The application's callback for the text of an error.
type Notify = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    pub device: Shared<Device>,
    properties: Vec<cl_context_properties>,
    notify: Notify,
    /// None after a failure, when nothing is known of the engine's state.
    link: Mutex<Option<Box<dyn Link>>>,
    /// Whether there was a failure, for those who should not wait for an exchange to find out.
    lost: AtomicBool,
}

impl Context {
    pub fn new(
        device: Shared<Device>,
        properties: Vec<cl_context_properties>,
        notify: Notify,
    ) -> Outcome<Shared<Self>> {
        let link = attempt(&notify, || device.connect()).ok_or(CL_DEVICE_NOT_AVAILABLE)?;
        Ok(Object::new(Self { device, properties, notify, link: Mutex::new(Some(link)), lost: false.into() }))
    }

    /// Whether an exchange has failed, so that no buffer can be trusted to hold its results.
    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Acquire)
    }

    /// One [`Link::exchange`].
    pub fn exchange(&self, queries: &[u64], rows: &[u64], results: &mut [u64]) -> Outcome {
        let mut slot = lock(&self.link);
        let mut link = slot.take().ok_or(CL_OUT_OF_RESOURCES)?;
        *slot = attempt(&self.notify, move || link.exchange(queries, rows, results).map(|()| link));
        self.lost.store(slot.is_none(), Ordering::Release);
        slot.as_ref().map(drop).ok_or(CL_OUT_OF_RESOURCES)
    }
}

/// Runs a link's code, and tells the application why if it fails.
fn attempt<T>(notify: &Notify, work: impl FnOnce() -> Result<T, Failure>) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("the link panicked".into()));
    result.inspect_err(|failure| notify(&failure.to_string())).ok()
}

impl Kind for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;

    fn info(context: &Shared<Self>, name: cl_uint) -> Outcome<Vec<u8>> {
        match name {
            CL_CONTEXT_REFERENCE_COUNT => Object::references(context),
            CL_CONTEXT_NUM_DEVICES => value::<cl_uint>(1),
            CL_CONTEXT_DEVICES => value(context.device.address()),
            CL_CONTEXT_PROPERTIES => Ok(bytemuck::cast_slice(&context.properties).to_vec()),
            _ => Err(CL_INVALID_VALUE),
        }
    }
}
