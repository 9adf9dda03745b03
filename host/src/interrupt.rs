//! Stopping a job from another thread.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// A flag that makes the long loops of every algorithm fail with [`Error::Interrupted`], on the threads that heed it.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

thread_local! {
    static HEEDED: RefCell<Option<Interrupt>> = const { RefCell::new(None) };
}

impl Interrupt {
    /// From now on this thread heeds the flag. Call it from the start handler of a `rayon` pool.
    pub fn heed(&self) {
        HEEDED.set(Some(self.clone()));
    }

    /// Raises the flag, for good.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Fails if this thread heeds a flag that is raised.
    pub fn check() -> Result<()> {
        match HEEDED.with_borrow(|flag| flag.as_ref().is_some_and(|flag| flag.0.load(Ordering::Relaxed))) {
            true => Err(Error::Interrupted),
            false => Ok(()),
        }
    }
}
