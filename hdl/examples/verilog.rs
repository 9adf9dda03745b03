//! Prints an engine as Verilog: `cargo run -p millrace-hdl --example verilog -- LANES CORES`.

use std::error::Error;
use std::io::{Write, stdout};

use millrace_hdl::{command::Description, engine::Engine};

fn main() -> Result<(), Box<dyn Error>> {
    let sizes: Result<Vec<usize>, _> = std::env::args().skip(1).map(|size| size.parse()).collect();
    let Ok([lanes, cores]) = sizes.as_deref() else {
        return Err("give two numbers: the lanes and the MI cores".into());
    };
    let size = Description::new(*lanes, *cores).map_err(|error| error.to_string())?;
    Ok(stdout().write_all(Engine::new(&size).verilog().as_bytes())?)
}
