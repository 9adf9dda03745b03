//! The ECPIX-5's bitstream, short of the silicon: its top level behind a simulated PHY, its report and its loading.

#![cfg(unix)]

mod cable;
mod flow;
mod network;

use std::path::{Path, PathBuf};
use std::process::Command;

/// A path in the repository.
fn source(path: &str) -> PathBuf {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).join(path)
}

/// A script of the flow, under the Python of the pinned tools.
fn script(name: &str) -> Command {
    let python = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("fpga-tools/bin/python");
    assert!(python.exists(), "liteeth, litex and migen are missing; `make fpga-tools` installs them");
    let mut command = Command::new(python);
    command.arg(source("bitstreams/ecpix5").join(name));
    command
}

/// Runs a command, and gives what it complained of if it failed.
fn run(command: &mut Command) -> Result<(), String> {
    let output = command.output().map_err(|error| format!("install {}: {error}", command.get_program().display()))?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}
