//! The harness must notice the two ways in which Rust and Verilog are known to part.

use millrace_hdl::rtl::*;
use millrace_testbench::verilog::{Simulator, Twin};

/// Verilog widens the sum before adding, and so keeps the carry that Rust drops.
#[derive(Default, LogicBlock)]
struct Widened {
    clock: Signal<In, Clock>,
    a: Signal<In, Bits<4>>,
    twice: Signal<Out, Bits<8>>,
    held: Reg<Bits<8>>,
}

impl Logic for Widened {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, held);
        self.held.d.next = bit_cast::<8, 4>(self.a.val() + self.a.val());
        self.twice.next = self.held.q.val();
    }
}

/// Breaks the rule that outputs come from registers.
#[derive(Default, LogicBlock)]
struct Unregistered {
    clock: Signal<In, Clock>,
    a: Signal<In, bool>,
    b: Signal<Out, bool>,
}

impl Logic for Unregistered {
    #[hdl_gen]
    fn update(&mut self) {
        self.b.next = self.a.val();
    }
}

#[test]
fn a_widened_expression_is_caught() {
    let mut block = Twin::<Widened>::new(Part::default(), 3);
    for a in [7, 9, 0] {
        block.a.next = a.into();
        block.tick();
    }
    assert_eq!(block.replay(Simulator::Icarus).unwrap_err(), "in cycle 2, twice is 2 in Rust and 12 in Verilog");
}

#[test]
fn a_path_from_input_to_output_is_caught() {
    let mut block = Twin::<Unregistered>::new(Part::default(), 1);
    block.a.next = true;
    block.tick();
    assert_eq!(block.replay(Simulator::Icarus).unwrap_err(), "in cycle 0, b is 0 in Rust and 1 in Verilog");
}
