//! Choosing and opening the device.

use clap::Args;
use millrace::Result;
use millrace::device::{Cpu, Device};

#[derive(Args)]
pub struct DeviceOptions {}

impl DeviceOptions {
    pub fn open(&self) -> Result<Box<dyn Device>> {
        Ok(Box::new(Cpu::new()))
    }
}
