//! Everything that holds state. All of it powers on as zero unless told otherwise, and none of it
//! has a reset input.

use super::*;

/// A register.
#[derive(Default, LogicBlock)]
pub struct Reg<T: Synth> {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The value to load at the next edge.
    pub d: Signal<In, T>,
    /// The value held.
    pub q: Signal<Out, T>,
}

impl<T: Synth> Logic for Reg<T> {
    fn update(&mut self) {
        if self.clock.val() == Clock::Rising {
            self.q.next = self.d.val();
        }
    }

    fn connect(&mut self) {
        self.q.connect();
    }

    fn hdl(&self) -> Verilog {
        Verilog::Custom("initial q = 0;\nalways @(posedge clock) q <= d;".into())
    }
}

/// `N` registers in a row.
#[derive(LogicBlock)]
pub struct Delay<T: Synth, const N: usize> {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The value that enters.
    pub d: Signal<In, T>,
    /// The value that entered `N` cycles ago.
    pub q: Signal<Out, T>,
    /// A ring, so that a simulated cycle costs the same whatever `N` is.
    _ring: [T; N],
    _oldest: usize,
}

impl<T: Synth, const N: usize> Default for Delay<T, N> {
    fn default() -> Self {
        let (clock, d, q) = Default::default();
        Self { clock, d, q, _ring: [T::default(); N], _oldest: 0 }
    }
}

impl<T: Synth, const N: usize> Logic for Delay<T, N> {
    fn update(&mut self) {
        if self.clock.val() == Clock::Rising {
            self._ring[self._oldest] = self.d.val();
            self._oldest = if self._oldest + 1 == N { 0 } else { self._oldest + 1 };
            self.q.next = self._ring[self._oldest];
        }
    }

    fn connect(&mut self) {
        self.q.connect();
    }

    fn hdl(&self) -> Verilog {
        const { assert!(N > 1, "one cycle of delay is a Reg") };
        Verilog::Custom(format!(
            "reg [{}:0] line = 0;\ninitial q = 0;\nalways @(posedge clock) {{q, line}} <= {{line, d}};",
            (N - 1) * T::BITS - 1
        ))
    }
}

/// A memory of `W`-bit words with `A` address bits, one write port and one read port.
///
/// A read takes one cycle. Synthesis is told that nobody uses a word read in the cycle that writes
/// it, which saves the logic that would order the two.
#[derive(Default, LogicBlock)]
pub struct Ram<const W: usize, const A: usize> {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Where to read. It must be inside the memory.
    pub read_address: Signal<In, Bits<A>>,
    /// The word at the last cycle's `read_address`.
    pub read_data: Signal<Out, Bits<W>>,
    /// Whether to write.
    pub write: Signal<In, bool>,
    /// Where to write. It must be inside the memory.
    pub write_address: Signal<In, Bits<A>>,
    /// What to write.
    pub write_data: Signal<In, Bits<W>>,
    _words: Vec<Bits<W>>,
    /// The Verilog that sets the words that do not power on as zero.
    _preset: String,
}

impl<const W: usize, const A: usize> Ram<W, A> {
    /// A memory of `depth` zeros.
    pub fn zeros(depth: usize) -> Self {
        Self { _words: vec![Bits::default(); depth], ..Self::default() }
    }

    /// A memory that powers on with these words.
    pub fn preset(words: Vec<Bits<W>>) -> Self {
        let assign = |(address, word): (_, &Bits<W>)| format!("words[{address}] = {};\n", word.verilog());
        Self { _preset: words.iter().enumerate().map(assign).collect(), _words: words, ..Self::default() }
    }
}

impl<const W: usize, const A: usize> Logic for Ram<W, A> {
    fn update(&mut self) {
        if self.clock.val() == Clock::Rising {
            self.read_data.next = self._words[self.read_address.val().index()];
            if self.write.val() {
                self._words[self.write_address.val().index()] = self.write_data.val();
            }
        }
    }

    fn connect(&mut self) {
        self.read_data.connect();
    }

    fn hdl(&self) -> Verilog {
        let (top, depth, preset) = (W - 1, self._words.len(), &self._preset);
        Verilog::Custom(format!(
            "(* no_rw_check *) reg [{top}:0] words [0:{depth} - 1];
integer i;
initial begin
read_data = 0;
for (i = 0; i < {depth}; i = i + 1) words[i] = 0;
{preset}end
always @(posedge clock) begin
read_data <= words[read_address];
if (write) words[write_address] <= write_data;
end"
        ))
    }
}
