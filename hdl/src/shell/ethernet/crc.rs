//! Ethernet's CRC-32, four bytes a cycle.

use crate::rtl::*;

/// The CRC of the beats fed since the last restart, each low byte first, one cycle after the last.
#[derive(Default, LogicBlock)]
pub(super) struct Crc {
    pub clock: Signal<In, Clock>,
    /// Forgets every beat, this cycle's included.
    pub restart: Signal<In, bool>,
    pub feed: Signal<In, bool>,
    pub data: Signal<In, Bits<32>>,
    pub value: Signal<Out, Bits<32>>,
}

/// Shifts 32 bits out of the remainder. This is linear over GF(2).
fn divide(remainder: u32) -> u32 {
    (0..32).fold(remainder, |remainder, _| (remainder >> 1) ^ ((remainder & 1) * 0xedb8_8320))
}

impl Logic for Crc {
    /// The register holds the remainder's complement, so that it starts from zero and is the CRC itself.
    fn update(&mut self) {
        if self.clock.val() == Clock::Rising {
            if self.restart.val() {
                self.value.next = 0.into();
            } else if self.feed.val() {
                self.value.next = u64::from(!divide(u64::from(!self.value.val() ^ self.data.val()) as u32)).into();
            }
        }
    }

    fn connect(&mut self) {
        self.value.connect();
    }

    /// Each bit is a parity of its own, which synthesis makes a shallow tree and not a chain of 32 steps.
    fn hdl(&self) -> Verilog {
        let taps = |bit: u32| (0..32).map(|tap| (divide(1 << tap) >> bit & 1) << tap).sum::<u32>();
        let parities: Vec<_> = (0..32).rev().map(|bit| format!("~^(mixed & 32'h{:08x})", taps(bit))).collect();
        Verilog::Custom(format!(
            "wire [31:0] mixed = ~value ^ data;
initial value = 0;
always @(posedge clock) if (restart) value <= 0; else if (feed) value <= {{
{}}};",
            parities.join(",\n")
        ))
    }
}
