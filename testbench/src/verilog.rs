//! Checks that a block's generated Verilog does what its Rust simulation does.
//!
//! A test drives a [`Twin`] as it would the block. The twin notes every port in every cycle, and
//! [`Twin::replay`] feeds the same inputs to the Verilog and compares every output bit, valid or not.
//!
//! ```
//! use millrace_hdl::{float::Adder, rtl::Part};
//! use millrace_testbench::verilog::{Simulator, Twin};
//!
//! let mut adder = Twin::new(Part::new(Adder::default()), 100);
//! adder.a.next = 1.5_f64.to_bits().into();
//! (0..20).for_each(|_| adder.tick());
//! adder.replay(Simulator::Icarus).unwrap();
//! ```

use std::fs;
use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::process::Command;

use millrace_hdl::rtl::{Atom, AtomKind, Block, Part, Probe};

/// A Verilog simulator.
#[derive(Clone, Copy, Debug)]
pub enum Simulator {
    /// Starts at once, and shows unknown bits.
    Icarus,
    /// Takes seconds to build, runs fast, and lints.
    Verilator,
}

/// A port of the top module, other than its clock, at one moment.
struct Port {
    name: String,
    bits: usize,
    input: bool,
    value: u64,
}

/// Collects the ports of the outermost block.
#[derive(Default)]
struct Ports {
    depth: usize,
    bundle: String,
    found: Vec<Port>,
}

impl Probe for Ports {
    fn visit_start_scope(&mut self, _: &str, _: &dyn Block) {
        self.depth += 1;
    }

    fn visit_end_scope(&mut self, _: &str, _: &dyn Block) {
        self.depth -= 1;
    }

    fn visit_start_namespace(&mut self, name: &str, _: &dyn Block) {
        self.bundle = format!("{name}$");
    }

    fn visit_end_namespace(&mut self, _: &str, _: &dyn Block) {
        self.bundle.clear();
    }

    fn visit_atom(&mut self, name: &str, signal: &dyn Atom) {
        if self.depth == 1 && signal.kind().is_parameter() && name != "clock" {
            let literal = format!("{:x}", signal.verilog());
            let (_, digits) = literal.split_once("'h").expect("a literal has a base");
            self.found.push(Port {
                name: format!("{}{name}", self.bundle),
                bits: signal.bits(),
                input: signal.kind() == AtomKind::InputParameter,
                value: u64::from_str_radix(digits, 16).expect("a port has at most 64 bits"),
            });
        }
    }
}

/// A block whose ports are being recorded.
pub struct Twin<B> {
    part: Part<B>,
    limit: usize,
    cycles: Vec<Vec<Port>>,
}

impl<B: Block> Twin<B> {
    /// Records the first `limit` cycles of a block that has just powered on.
    pub fn new(part: Part<B>, limit: usize) -> Self {
        Self { part, limit, cycles: Vec::new() }
    }

    /// Simulates one clock cycle with the inputs as they are.
    pub fn tick(&mut self) {
        if self.cycles.len() < self.limit {
            let mut ports = Ports::default();
            self.part.accept("top", &mut ports);
            self.cycles.push(ports.found);
        }
        self.part.tick();
    }

    /// Runs the recorded cycles on the block's Verilog.
    ///
    /// # Errors
    /// Names the first output that differs, or says why the simulator did not run.
    pub fn replay(&mut self, simulator: Simulator) -> Result<(), String> {
        let verilog = self.part.verilog();
        self.replay_on(verilog, simulator)
    }

    /// Runs the recorded cycles on other Verilog with the same `top`, such as the block's netlist.
    ///
    /// # Errors
    /// As [`Self::replay`].
    pub fn replay_on(&self, verilog: String, simulator: Simulator) -> Result<(), String> {
        let ports = self.cycles.first().ok_or("no cycle was recorded")?;
        let words = |input| self.cycles.iter().flatten().filter(move |port| port.input == input);
        let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
        let folder = folder.path();
        for (name, text) in [
            ("top.v", verilog),
            ("bench.v", bench(ports, self.cycles.len())),
            ("inputs.txt", words(true).map(|port| format!("{:x}\n", port.value)).collect()),
        ] {
            fs::write(folder.join(name), text).map_err(|error| error.to_string())?;
        }
        match simulator {
            Simulator::Icarus => {
                run(folder, "iverilog", "iverilog", "-g2005 -s bench -o bench bench.v top.v")?;
                run(folder, "iverilog", "vvp", "bench")?;
            }
            Simulator::Verilator => {
                // rust-hdl's literals are 32 bits wide, and it puts all of a module's logic in one
                // block, which looks like a loop through the modules inside it.
                let flags = "--binary -j 0 -Wno-WIDTH -Wno-UNOPTFLAT -MAKEFLAGS OPT_FAST=-O0 bench.v top.v";
                run(folder, "verilator", "verilator", flags)?;
                run(folder, "verilator", folder.join("obj_dir/Vbench"), "")?;
            }
        }

        let outputs = fs::read_to_string(folder.join("outputs.txt")).map_err(|error| error.to_string())?;
        let mut outputs = outputs.lines();
        for (cycle, ports) in self.cycles.iter().enumerate() {
            for Port { name, value, .. } in ports.iter().filter(|port| !port.input) {
                let verilog = outputs.next().unwrap_or("missing");
                if u64::from_str_radix(verilog, 16) != Ok(*value) {
                    return Err(format!("in cycle {cycle}, {name} is {value:x} in Rust and {verilog} in Verilog"));
                }
            }
        }
        Ok(())
    }
}

impl<B> Deref for Twin<B> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.part
    }
}

impl<B> DerefMut for Twin<B> {
    fn deref_mut(&mut self) -> &mut B {
        &mut self.part
    }
}

/// A bench that applies each cycle's inputs and only then reads the outputs, so that a path from
/// one to the other, which the Rust simulation does not have, shows as a difference.
fn bench(ports: &[Port], cycles: usize) -> String {
    let (mut wires, mut pins, mut apply, mut sample) = <(String, String, String, String)>::default();
    let mut inputs = 0;
    for Port { name, bits, input, .. } in ports {
        wires += &format!("{} [{}:0] {name};\n", if *input { "reg" } else { "wire" }, bits - 1);
        pins += &format!(", .{name}({name})");
        if *input {
            apply += &format!("{name} = bench_inputs[bench_next + {inputs}];\n");
            inputs += 1;
        } else {
            sample += &format!("$fdisplay(bench_outputs, \"%h\", {name});\n");
        }
    }
    format!(
        "module bench;
reg clock = 0;
reg [63:0] bench_inputs [0:{inputs} * {cycles} - 1];
integer bench_next, bench_outputs;
{wires}
top block(.clock(clock){pins});
initial begin
$readmemh(\"inputs.txt\", bench_inputs);
bench_outputs = $fopen(\"outputs.txt\", \"w\");
for (bench_next = 0; bench_next < {inputs} * {cycles}; bench_next = bench_next + {inputs}) begin
#1 {apply}
#1 {sample}
clock = 1;
#1 clock = 0;
end
$fclose(bench_outputs);
$finish;
end
endmodule
"
    )
}

pub(crate) fn run(folder: &Path, package: &str, program: impl AsRef<Path>, arguments: &str) -> Result<(), String> {
    let program = program.as_ref();
    let output = Command::new(program)
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .output()
        .map_err(|error| format!("cannot run {}: {error}; install the package {package}", program.display()))?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!("{} failed:\n{}", program.display(), String::from_utf8_lossy(&output.stderr)))
}
