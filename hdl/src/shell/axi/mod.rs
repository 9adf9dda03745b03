//! The engine as a Vitis RTL kernel, for cards whose memory holds the data set.
//!
//! ```text
//! AXI4-Lite ─► control ─► call ─┬─────────────────────┐
//!                               ▼                     ▼
//!           AXI4 read ─────► reader ─► engine ─► writer ─► AXI4 write
//! ```
//!
//! ```
//! use millrace_hdl::{command::Description, shell::axi};
//!
//! assert!(axi::verilog(&Description::new(2, 1)?).contains("module engine(ap_clk,"));
//! assert!(axi::kernel_xml().contains("result_words"));
//! # Ok::<(), millrace_hdl::command::Error>(())
//! ```

mod bursts;
mod call;
mod control;
mod interface;
mod kernel;
mod reader;
mod writer;

pub use interface::{ARGUMENTS, Arguments, Fault, KERNEL, kernel_xml};

use crate::command::Description;
use crate::rtl::share_modules;

/// The engine that is built for data-centre cards. It is also as wide as the largest Virtex-6 allows.
pub fn size() -> Description {
    Description::new(128, 8).expect("an engine can have this size")
}

/// The kernel as Verilog, in a module named [`KERNEL`] with the ports that Vitis expects.
pub fn verilog(size: &Description) -> String {
    share_modules(&kernel::Kernel::new(size).verilog()).replacen("module top(", &format!("module {KERNEL}("), 1)
}
