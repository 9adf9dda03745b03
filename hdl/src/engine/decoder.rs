//! Walks through the commands and hands their parts to the other blocks.

use super::dealer::Dealer;
use super::drain::Job;
use super::header::{Classifier, Kind};
use super::sweeper::Sweeper;
use crate::command::Description;
use crate::pipeline::{Action, Beat, Deal};
use crate::rtl::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum State {
    Header,
    Classify,
    Dispatch,
    Clear,
    Norm,
    Indices,
    Value,
    Counts,
    /// Hands a row or run to the drain, which frees the other result bank for the next one.
    Finish,
    /// Waits until every reply has left.
    Barrier,
    Report,
    Fault,
    Reset,
}

/// The engine's state machine. It reads one non-zero ahead of the sweeper, so the lanes see no gap
/// inside a row or, while the drain keeps up, between rows.
#[derive(Default, LogicBlock)]
pub(super) struct Decoder {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub commands: Sink,
    pub between: Signal<Out, bool>,
    pub fault: Signal<Out, bool>,

    /// For the array.
    pub beat: Signal<Out, Beat>,
    pub value: Signal<Out, Word>,
    pub deal: Signal<Out, Deal>,
    pub counts: Signal<Out, Word>,

    /// For the drain.
    pub job: Signal<Out, Job>,
    pub norm: Signal<Out, Word>,
    pub drain_ready: Signal<In, bool>,
    pub drained: Signal<In, bool>,

    /// For the status block.
    pub queries: Signal<Out, Bits<12>>,
    pub run: Signal<Out, bool>,
    pub length: Signal<Out, Bits<40>>,
    pub report: Signal<Out, bool>,
    pub item: Signal<Out, Bits<3>>,

    classifier: Part<Classifier>,
    sweeper: Part<Sweeper>,
    dealer: Part<Dealer>,
    state: Reg<State>,
    header: Reg<Word>,
    batch: Reg<Bits<12>>,
    /// Values, or words of counts, that follow the next one.
    remaining: Reg<Bits<40>>,
    /// The feature being cleared, the value's place in its group, or the item being reported.
    step: Reg<Bits<8>>,
    indices: Reg<Word>,
    first: Reg<bool>,
    bank: Reg<bool>,
    row_norm: Reg<Word>,
    pending: Reg<Beat>,
    operand: Reg<Word>,
    vacant: Signal<Local, bool>,
}

impl Decoder {
    pub fn new(size: &Description) -> Part<Self> {
        Part::new(Self {
            sweeper: Sweeper::new(),
            dealer: Dealer::new(size),
            classifier: Classifier::new(size),
            ..Self::default()
        })
    }
}

impl Logic for Decoder {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, state, header, batch, remaining, step, indices, first, bank);
        dff_setup!(self, clock, row_norm, pending, operand);
        clock!(self, clock, classifier, sweeper, dealer);
        self.classifier.header.next = self.header.q.val();
        self.classifier.loaded.next = self.batch.q.val().any();

        self.between.next = self.state.q.val() == State::Header;
        self.fault.next = self.state.q.val() == State::Fault;
        self.run.next = (self.state.q.val() == State::Dispatch) & (self.classifier.kind.val() == Kind::Counts);
        self.length.next = self.header.q.val().get_bits::<40>(0);
        self.norm.next = self.row_norm.q.val();
        self.queries.next = self.batch.q.val();
        self.report.next = self.state.q.val() == State::Report;
        self.item.next = self.step.q.val().get_bits::<3>(0);

        self.sweeper.order.next = self.pending.q.val();
        self.sweeper.operand.next = self.operand.q.val();
        self.beat.next = self.sweeper.beat.val();
        self.value.next = self.sweeper.value.val();

        self.dealer.start.next = self.run.val();
        self.dealer.packing.next = self.header.q.val().get_bits::<2>(40);
        self.dealer.bank.next = self.bank.q.val();
        self.dealer.words.data.next = self.commands.data.val();
        self.dealer.words.valid.next = self.commands.valid.val() & (self.state.q.val() == State::Counts);
        self.deal.next = self.dealer.deal.val();
        self.counts.next = self.dealer.counts.val();

        self.vacant.next = (self.pending.q.val().action == Action::Idle) | self.sweeper.ready.val();
        self.commands.ready.next = self.between.val()
            | (self.state.q.val() == State::Norm)
            | (self.state.q.val() == State::Indices)
            | ((self.state.q.val() == State::Value) & self.vacant.val())
            | ((self.state.q.val() == State::Counts) & self.dealer.words.ready.val());
        if self.sweeper.ready.val() {
            self.pending.d.next.action = Action::Idle;
        }

        self.job.next.valid = (self.state.q.val() == State::Finish) & self.vacant.val() & self.dealer.words.ready.val();
        self.job.next.cores = self.classifier.kind.val() == Kind::Counts;
        self.job.next.rbf = self.classifier.kind.val() == Kind::RbfRow;
        self.job.next.bank = self.bank.q.val();
        self.job.next.sums = self.batch.q.val();
        if self.classifier.kind.val() == Kind::Counts {
            self.job.next.sums = self.classifier.sums.val();
        }

        match self.state.q.val() {
            State::Header => {
                self.header.d.next = self.commands.data.val();
                if self.commands.valid.val() {
                    self.state.d.next = State::Classify;
                }
            }
            State::Classify => {
                self.remaining.d.next = self.length.val() - 1;
                self.step.d.next = 0.into();
                self.first.d.next = true;
                self.state.d.next = State::Dispatch;
            }
            State::Dispatch => match self.classifier.kind.val() {
                Kind::Identify => {
                    self.step.d.next = 4.into();
                    self.state.d.next = State::Barrier;
                }
                Kind::ReadCounters => self.state.d.next = State::Barrier,
                Kind::Batch => {
                    self.batch.d.next = self.header.q.val().get_bits::<12>(0);
                    self.state.d.next = State::Clear;
                }
                Kind::Query => self.state.d.next = State::Indices,
                Kind::DotRow => self.state.d.next = State::Indices,
                Kind::RbfRow => self.state.d.next = State::Norm,
                Kind::Counts => {
                    // A word holds 2^(3 − packing) counts.
                    self.remaining.d.next = self.remaining.q.val() >> (self.dealer.packing.val() ^ 3);
                    self.state.d.next = State::Counts;
                }
                _ => self.state.d.next = State::Fault,
            },
            State::Clear => {
                if self.vacant.val() {
                    self.pending.d.next.action = Action::Fill;
                    self.pending.d.next.slot = 0.into();
                    self.pending.d.next.index = self.step.q.val();
                    self.operand.d.next = 0.into();
                    self.step.d.next = self.step.q.val() + 1;
                    if self.step.q.val().all() {
                        self.state.d.next = State::Header;
                    }
                }
            }
            State::Norm => {
                self.row_norm.d.next = self.commands.data.val();
                if self.commands.valid.val() {
                    self.state.d.next = State::Indices;
                }
            }
            State::Indices => {
                self.indices.d.next = self.commands.data.val();
                if self.commands.valid.val() {
                    self.state.d.next = State::Value;
                }
            }
            State::Value => {
                if self.commands.valid.val() & self.vacant.val() {
                    self.pending.d.next.action = Action::Multiply;
                    self.pending.d.next.slot = 0.into();
                    if self.classifier.kind.val() == Kind::Query {
                        self.pending.d.next.action = Action::Store;
                        self.pending.d.next.slot = self.header.q.val().get_bits::<4>(48);
                    }
                    self.pending.d.next.hops = self.header.q.val().get_bits::<8>(40);
                    self.pending.d.next.index = self.indices.q.val().get_bits::<8>(0);
                    self.pending.d.next.first = self.first.q.val();
                    self.pending.d.next.bank = self.bank.q.val();
                    self.operand.d.next = self.commands.data.val();
                    self.indices.d.next = self.indices.q.val() >> 8;
                    self.first.d.next = false;
                    self.step.d.next = self.step.q.val() + 1;
                    self.remaining.d.next = self.remaining.q.val() - 1;
                    if self.remaining.q.val().any() {
                        if self.step.q.val().get_bits::<3>(0).all() {
                            self.state.d.next = State::Indices;
                        }
                    } else if self.classifier.kind.val() == Kind::Query {
                        self.state.d.next = State::Header;
                    } else {
                        self.state.d.next = State::Finish;
                    }
                }
            }
            State::Counts => {
                if self.commands.valid.val() & self.dealer.words.ready.val() {
                    self.remaining.d.next = self.remaining.q.val() - 1;
                    if self.remaining.q.val() == 0 {
                        self.state.d.next = State::Finish;
                    }
                }
            }
            State::Finish => {
                if self.job.val().valid & self.drain_ready.val() {
                    self.bank.d.next = !self.bank.q.val();
                    self.state.d.next = State::Header;
                }
            }
            State::Barrier => {
                if self.drained.val() {
                    self.state.d.next = State::Report;
                }
            }
            State::Report => {
                self.step.d.next = self.step.q.val() + 1;
                if self.item.val() >= 3 {
                    self.state.d.next = State::Header;
                }
            }
            State::Reset => self.state.d.next = State::Header,
            _ => self.state.d.next = State::Fault,
        }

        if self.reset.val() {
            self.state.d.next = State::Reset;
            self.batch.d.next = 0.into();
            self.pending.d.next.action = Action::Idle;
        }
    }
}
