//! Reads and checks a command's header.

use crate::command::{DEPTH, Description, Opcode};
use crate::rtl::*;

/// What a header asks for.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub(super) enum Kind {
    Malformed,
    Identify,
    ReadCounters,
    Batch,
    Query,
    DotRow,
    RbfRow,
    Counts,
}

/// Tells a header's kind one cycle after it is presented.
#[derive(Default, LogicBlock)]
pub(super) struct Classifier {
    pub clock: Signal<In, Clock>,
    pub header: Signal<In, Word>,
    /// A batch has been started.
    pub loaded: Signal<In, bool>,
    pub kind: Signal<Out, Kind>,
    /// The partial sums that a run of this length returns.
    pub sums: Signal<Out, Bits<12>>,
    identify: Constant<Bits<8>>,
    read_counters: Constant<Bits<8>>,
    batch: Constant<Bits<8>>,
    query: Constant<Bits<8>>,
    dot_row: Constant<Bits<8>>,
    rbf_row: Constant<Bits<8>>,
    counts: Constant<Bits<8>>,
    depth: Constant<Bits<8>>,
    lanes: Constant<Bits<8>>,
    most_queries: Constant<Bits<12>>,
    most_sums: Constant<Bits<12>>,
    opcode: Signal<Local, Bits<8>>,
    place: Signal<Local, Bits<8>>,
    short: Signal<Local, bool>,
    verdict: Reg<Kind>,
    sum_count: Reg<Bits<12>>,
}

impl Classifier {
    pub fn new(size: &Description) -> Part<Self> {
        let code = |opcode: Opcode| constant(opcode as usize);
        Part::new(Self {
            identify: code(Opcode::Identify),
            read_counters: code(Opcode::ReadCounters),
            batch: code(Opcode::Batch),
            query: code(Opcode::Query),
            dot_row: code(Opcode::DotRow),
            rbf_row: code(Opcode::RbfRow),
            counts: code(Opcode::Counts),
            depth: constant(DEPTH),
            lanes: constant(size.lanes),
            most_queries: constant(size.batch()),
            most_sums: constant(size.partial_sums(usize::MAX)),
            ..Self::default()
        })
    }
}

impl Logic for Classifier {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, verdict, sum_count);
        self.opcode.next = self.header.val().get_bits::<8>(56);
        self.place.next = self.header.val().get_bits::<8>(40);
        self.short.next = self.header.val().get_bits::<28>(12) == 0;

        self.verdict.d.next = Kind::Malformed;
        if self.opcode.val() == self.identify.val() {
            self.verdict.d.next = Kind::Identify;
        } else if self.opcode.val() == self.read_counters.val() {
            self.verdict.d.next = Kind::ReadCounters;
        } else if self.header.val().get_bits::<40>(0).any() {
            if (self.opcode.val() == self.batch.val())
                & self.short.val()
                & (self.header.val().get_bits::<12>(0) <= self.most_queries.val())
            {
                self.verdict.d.next = Kind::Batch;
            }
            if (self.opcode.val() == self.query.val())
                & self.loaded.val()
                & (self.place.val() < self.lanes.val())
                & (self.header.val().get_bits::<8>(48) < self.depth.val())
            {
                self.verdict.d.next = Kind::Query;
            }
            if (self.opcode.val() == self.dot_row.val()) & self.loaded.val() {
                self.verdict.d.next = Kind::DotRow;
            }
            if (self.opcode.val() == self.rbf_row.val()) & self.loaded.val() {
                self.verdict.d.next = Kind::RbfRow;
            }
            if (self.opcode.val() == self.counts.val()) & (self.place.val() < 3) {
                self.verdict.d.next = Kind::Counts;
            }
        }
        self.kind.next = self.verdict.q.val();

        self.sum_count.d.next = self.most_sums.val();
        if self.short.val() & (self.header.val().get_bits::<12>(0) < self.most_sums.val()) {
            self.sum_count.d.next = self.header.val().get_bits::<12>(0);
        }
        self.sums.next = self.sum_count.q.val();
    }
}
