//! The AXI4-Lite registers.

use super::interface::{ARGUMENTS, Arguments, CONTROL, GLOBAL_ENABLE, INTERRUPT_ENABLE, INTERRUPT_STATUS, OUTCOME};
use crate::rtl::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Writing {
    Address,
    Data,
    Response,
}

/// Vitis's `ap_ctrl_hs` protocol. The kernel is ready for new arguments when it is done, so the host
/// leaves them alone during a call. An address without a register reads as zero and ignores writes.
#[derive(Default, LogicBlock)]
pub(super) struct Control {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub awvalid: Signal<In, bool>,
    pub awready: Signal<Out, bool>,
    pub awaddr: Signal<In, Bits<12>>,
    pub wvalid: Signal<In, bool>,
    pub wready: Signal<Out, bool>,
    pub wdata: Signal<In, Bits<32>>,
    pub wstrb: Signal<In, Bits<4>>,
    pub bvalid: Signal<Out, bool>,
    pub bready: Signal<In, bool>,
    pub arvalid: Signal<In, bool>,
    pub arready: Signal<Out, bool>,
    pub araddr: Signal<In, Bits<12>>,
    pub rvalid: Signal<Out, bool>,
    pub rready: Signal<In, bool>,
    pub rdata: Signal<Out, Bits<32>>,
    pub interrupt: Signal<Out, bool>,

    /// High from the host's order until the cycle after `finish`.
    pub start: Signal<Out, bool>,
    pub addresses: [Signal<Out, Word>; 3],
    pub lengths: [Signal<Out, Bits<32>>; 3],
    pub finish: Signal<In, bool>,
    pub outcome: Signal<In, Bits<3>>,

    control_at: Constant<Bits<12>>,
    global_enable_at: Constant<Bits<12>>,
    enable_at: Constant<Bits<12>>,
    status_at: Constant<Bits<12>>,
    outcome_at: Constant<Bits<12>>,
    /// For each buffer: the low and the high half of its address, and its length.
    arguments_at: [Constant<Bits<12>>; 9],
    arguments: [Reg<Bits<32>>; 9],
    writing: Reg<Writing>,
    target: Reg<Bits<12>>,
    source: Signal<Local, Bits<12>>,
    /// The bits that this cycle writes.
    mask: Signal<Local, Bits<32>>,
    value: Signal<Local, Bits<32>>,
    half: Signal<Local, Bits<32>>,
    answering: Reg<bool>,
    answer: Reg<Bits<32>>,
    running: Reg<bool>,
    done: Reg<bool>,
    global_enable: Reg<bool>,
    /// Bit 0 stands for done and bit 1 for ready.
    enable: Reg<Bits<2>>,
    status: Reg<Bits<2>>,
}

impl Control {
    pub fn new() -> Part<Self> {
        let offsets = ARGUMENTS.map(|Arguments { address: (_, low), length: (_, length) }| [low, low + 4, length]);
        Part::new(Self {
            control_at: constant(CONTROL),
            global_enable_at: constant(GLOBAL_ENABLE),
            enable_at: constant(INTERRUPT_ENABLE),
            status_at: constant(INTERRUPT_STATUS),
            outcome_at: constant(OUTCOME),
            arguments_at: std::array::from_fn(|register| constant(offsets.as_flattened()[register])),
            ..Self::default()
        })
    }
}

impl Logic for Control {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, writing, target, answering, answer, running, done, global_enable, enable, status);
        self.start.next = self.running.q.val();
        self.interrupt.next = self.global_enable.q.val() & self.status.q.val().any();

        self.awready.next = self.writing.q.val() == Writing::Address;
        self.wready.next = self.writing.q.val() == Writing::Data;
        self.bvalid.next = self.writing.q.val() == Writing::Response;
        self.mask.next = 0.into();
        if self.awvalid.val() & self.awready.val() {
            self.target.d.next = self.awaddr.val() & 0xffc;
            self.writing.d.next = Writing::Data;
        } else if self.wvalid.val() & self.wready.val() {
            for byte in 0..4 {
                self.mask.next = self.mask.val() >> 8;
                if self.wstrb.val().get_bit(byte) {
                    self.mask.next = self.mask.val() | 0xff00_0000_u64;
                }
            }
            self.writing.d.next = Writing::Response;
        } else if self.bvalid.val() & self.bready.val() {
            self.writing.d.next = Writing::Address;
        }
        if self.mask.val().get_bit(0) {
            if self.target.q.val() == self.control_at.val() {
                self.running.d.next = self.running.q.val() | self.wdata.val().get_bit(0);
            } else if self.target.q.val() == self.global_enable_at.val() {
                self.global_enable.d.next = self.wdata.val().get_bit(0);
            } else if self.target.q.val() == self.enable_at.val() {
                self.enable.d.next = self.wdata.val().get_bits::<2>(0);
            } else if self.target.q.val() == self.status_at.val() {
                self.status.d.next = self.status.q.val() ^ self.wdata.val().get_bits::<2>(0);
            }
        }

        self.source.next = self.araddr.val() & 0xffc;
        self.value.next = 0.into();
        if self.source.val() == self.control_at.val() {
            // From bit 0: start, done, idle and ready.
            self.value.next = 4.into();
            if self.running.q.val() {
                self.value.next = 1.into();
            }
            if self.done.q.val() {
                self.value.next = self.value.val() | 10;
            }
        } else if self.source.val() == self.global_enable_at.val() {
            self.value.next = bit_cast::<32, 1>(self.global_enable.q.val().into());
        } else if self.source.val() == self.enable_at.val() {
            self.value.next = bit_cast::<32, 2>(self.enable.q.val());
        } else if self.source.val() == self.status_at.val() {
            self.value.next = bit_cast::<32, 2>(self.status.q.val());
        } else if self.source.val() == self.outcome_at.val() {
            self.value.next = bit_cast::<32, 3>(self.outcome.val());
        }

        for i in 0..9 {
            self.arguments[i].clock.next = self.clock.val();
            self.arguments[i].d.next = self.arguments[i].q.val();
            if self.target.q.val() == self.arguments_at[i].val() {
                self.arguments[i].d.next =
                    (self.arguments[i].q.val() & !self.mask.val()) | (self.wdata.val() & self.mask.val());
            }
            if self.source.val() == self.arguments_at[i].val() {
                self.value.next = self.arguments[i].q.val();
            }
        }
        for i in 0..3 {
            self.half.next = self.arguments[3 * i + 1].q.val();
            self.addresses[i].next = bit_cast::<64, 32>(self.half.val()) << 32;
            self.half.next = self.arguments[3 * i].q.val();
            self.addresses[i].next = self.addresses[i].val() | bit_cast::<64, 32>(self.half.val());
            self.lengths[i].next = self.arguments[3 * i + 2].q.val();
        }

        self.arready.next = !self.answering.q.val();
        self.rvalid.next = self.answering.q.val();
        self.rdata.next = self.answer.q.val();
        if self.arvalid.val() & self.arready.val() {
            self.answering.d.next = true;
            self.answer.d.next = self.value.val();
            if self.source.val() == self.control_at.val() {
                self.done.d.next = false;
            }
        } else if self.rready.val() {
            self.answering.d.next = false;
        }

        // After the read, which must not clear a `done` that it did not report.
        if self.finish.val() {
            self.running.d.next = false;
            self.done.d.next = true;
            self.status.d.next = self.status.d.val() | self.enable.q.val();
        }
        if self.reset.val() {
            self.writing.d.next = Writing::Address;
            self.answering.d.next = false;
            self.running.d.next = false;
            self.done.d.next = false;
            self.global_enable.d.next = false;
            self.enable.d.next = 0.into();
            self.status.d.next = 0.into();
        }
    }
}
