//! `millrace emulate`: the simulated board on a loopback port.

use clap::Args;
use millrace::device::{Choice, Simulation};
use millrace::{Error, Result};
use millrace_driver::board::Emulator;
use millrace_hdl::shell::ethernet::PORT;
use millrace_sim::Mishaps;

use super::run::Run;

#[derive(Args)]
pub struct Emulate {
    /// The UDP port on 127.0.0.1; 0 picks a free one
    #[arg(long, default_value_t = PORT)]
    port: u16,
    /// The share of datagrams to drop, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    drop: f64,
    /// The share of datagrams to deliver twice
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    repeat: f64,
    /// The share of datagrams to deliver after later ones
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    reorder: f64,
}

impl Emulate {
    pub fn run(self, run: &mut Run) -> Result<()> {
        let refuse = |cause: &dyn ToString| Error::Invalid(format!("emulate: {}", cause.to_string()));
        let options = &run.options;
        let Some(simulator) = options.device.choice.as_ref().unwrap_or(&Choice::Sim).simulator() else {
            return Err(refuse(&"--device must be sim or verilator"));
        };
        if options.device.trace.is_some() || options.report.is_some() {
            return Err(refuse(&"it runs until it is stopped, and so writes no --trace or --report"));
        }
        let simulation = Simulation { simulator, ..options.device.simulation()? };
        let mishaps = Mishaps { drop: self.drop, repeat: self.repeat, reorder: self.reorder, seed: options.seed };
        let emulator = Emulator::bind(self.port, &simulation, mishaps).map_err(|cause| refuse(&cause))?;
        let address = emulator.address().map_err(|cause| refuse(&cause))?;
        run.print(|out| writeln!(out, "serving --device board:{address}"))?;
        let Err(cause) = emulator.serve();
        Err(refuse(&cause))
    }
}
