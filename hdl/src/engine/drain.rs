//! Fetches the sums of a finished row or run.

use crate::command::{DEPTH, Description};
use crate::pipeline::{Accumulator, Array, Errand, Lane, Token};
use crate::rtl::*;

/// A row whose last sweep is starting, or a run whose last hand has been dealt.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub(super) struct Job {
    pub valid: bool,
    /// The sums are in the MI cores, not in the lanes.
    pub cores: bool,
    pub rbf: bool,
    pub bank: bool,
    pub sums: Bits<12>,
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Phase {
    Ready,
    Settle,
    Fetch,
}

/// Waits for a job's sums, then sends a token for one in each cycle that the queue has room:
/// slot 0 of every link, then slot 1, and so on.
#[derive(Default, LogicBlock)]
pub(super) struct Drain {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub job: Signal<In, Job>,
    pub job_norm: Signal<In, Word>,
    /// Every token of the last job has been sent, so its bank is free.
    pub ready: Signal<Out, bool>,
    pub room: Signal<In, bool>,
    pub reserve: Signal<Out, bool>,
    pub token: Signal<Out, Token>,
    pub norm: Signal<Out, Word>,
    settle: Constant<Bits<6>>,
    first_lane: Constant<Bits<8>>,
    last_lane: Constant<Bits<8>>,
    phase: Reg<Phase>,
    current: Reg<Job>,
    timer: Reg<Bits<6>>,
    had_room: Reg<bool>,
    hops: Reg<Bits<8>>,
    slot: Reg<Bits<4>>,
    first_hops: Signal<Local, Bits<8>>,
    last_hops: Signal<Local, Bits<8>>,
    sent: Reg<Token>,
    sent_norm: Reg<Word>,
}

/// A row's wait includes its last sweep.
const _: () = assert!(DEPTH + Lane::LATENCY + Accumulator::LATENCY <= Array::SETTLE && Array::SETTLE < 64);

impl Drain {
    pub fn new(size: &Description) -> Part<Self> {
        Part::new(Self {
            settle: constant(Array::SETTLE),
            first_lane: constant(size.cores),
            last_lane: constant(size.cores + size.lanes - 1),
            ..Self::default()
        })
    }
}

impl Logic for Drain {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, current, timer, had_room, hops, slot, sent, sent_norm);
        self.had_room.d.next = self.room.val();
        self.ready.next = self.phase.q.val() == Phase::Ready;
        self.reserve.next = (self.phase.q.val() == Phase::Fetch) & self.had_room.q.val();
        self.token.next = self.sent.q.val();
        self.norm.next = self.sent_norm.q.val();

        self.first_hops.next = self.first_lane.val();
        self.last_hops.next = self.last_lane.val();
        if self.current.q.val().cores {
            self.first_hops.next = 0.into();
            self.last_hops.next = self.first_lane.val() - 1;
        }

        self.sent_norm.d.next = self.job_norm.val();
        self.sent.d.next.errand = Errand::Idle;
        self.sent.d.next.hops = self.hops.q.val();
        self.sent.d.next.slot = self.slot.q.val();
        self.sent.d.next.bank = self.current.q.val().bank;
        if self.ready.val() {
            self.current.d.next = self.job.val();
            self.timer.d.next = self.settle.val();
            if self.job.val().valid {
                self.phase.d.next = Phase::Settle;
                self.sent.d.next.errand = Errand::Plain;
                if self.job.val().rbf {
                    self.sent.d.next.errand = Errand::Norm;
                }
            }
        } else if self.phase.q.val() == Phase::Settle {
            self.hops.d.next = self.first_hops.val();
            self.slot.d.next = 0.into();
            self.timer.d.next = self.timer.q.val() - 1;
            if self.timer.q.val() == 0 {
                self.phase.d.next = Phase::Fetch;
            }
        } else if self.reserve.val() {
            self.sent.d.next.errand = Errand::Fetch;
            self.hops.d.next = self.hops.q.val() + 1;
            if self.hops.q.val() == self.last_hops.val() {
                self.hops.d.next = self.first_hops.val();
                self.slot.d.next = self.slot.q.val() + 1;
            }
            self.current.d.next.sums = self.current.q.val().sums - 1;
            if self.current.q.val().sums == 1 {
                self.phase.d.next = Phase::Ready;
            }
        }

        if self.reset.val() {
            self.phase.d.next = Phase::Ready;
        }
    }
}
