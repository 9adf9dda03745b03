//! Choosing and opening the device.

use clap::Args;
use millrace::Result;
use millrace::device::{Device, Reference};

#[derive(Args)]
pub struct DeviceOptions {}

impl DeviceOptions {
    pub fn open(&self) -> Result<Box<dyn Device>> {
        Ok(Box::new(Reference))
    }
}
