//! Prints a top level as Verilog: `cargo run -p millrace-hdl --example verilog -- TOP LANES CORES`.

use std::error::Error;
use std::io::{Write, stdout};

use millrace_hdl::{command::Description, engine::Engine, shell::axi, shell::ethernet::Board};

const USAGE: &str = "give the top level (engine, ethernet or axi), the number of lanes and the number of MI cores";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [top, lanes, cores] = arguments.as_slice() else {
        return Err(USAGE.into());
    };
    let (Ok(lanes), Ok(cores)) = (lanes.parse(), cores.parse()) else {
        return Err(USAGE.into());
    };
    let size = Description::new(lanes, cores).map_err(|error| error.to_string())?;
    let verilog = match top.as_str() {
        "engine" => Engine::new(&size).verilog(),
        "ethernet" => Board::new(&size).verilog(),
        "axi" => axi::verilog(&size),
        _ => return Err(USAGE.into()),
    };
    Ok(stdout().write_all(verilog.as_bytes())?)
}
