//! Replies, read from words. Results of rows and runs are plain `f64::from_bits`.

use super::{DEPTH, Error, MAX_CORES, MAX_LANES, TILE_WIDTH, VERSION};

/// "MR", the first two bytes of a description.
const SIGNATURE: [u8; 2] = *b"MR";

/// What an engine says of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// The version of the command format.
    pub version: u8,
    /// Dot-product lanes.
    pub lanes: usize,
    /// Queries in a lane, and partial sums in an MI core.
    pub depth: usize,
    /// Features in a tile.
    pub tile_width: usize,
    /// MI cores.
    pub cores: usize,
}

impl Description {
    /// Describes an engine of this version.
    ///
    /// # Errors
    /// When no engine can have that many lanes or MI cores.
    pub fn new(lanes: usize, cores: usize) -> Result<Self, Error> {
        if !(1..=MAX_LANES).contains(&lanes) {
            return Err(Error::Lanes(lanes));
        }
        if !cores.is_power_of_two() || cores > MAX_CORES {
            return Err(Error::Cores(cores));
        }
        Ok(Self { version: VERSION, lanes, depth: DEPTH, tile_width: TILE_WIDTH, cores })
    }

    /// Reads the reply to [`identify`](super::identify).
    ///
    /// # Errors
    /// When the word does not come from an engine of this version.
    pub fn decode(word: u64) -> Result<Self, Error> {
        let [m, r, version, cores, _, lanes, ..] = word.to_be_bytes();
        if [m, r] == SIGNATURE && version != VERSION {
            return Err(Error::Version(version));
        }
        Self::new(lanes.into(), cores.into()).ok().filter(|engine| engine.word() == word).ok_or(Error::Signature(word))
    }

    /// The reply to [`identify`](super::identify).
    pub fn word(&self) -> u64 {
        let [m, r] = SIGNATURE;
        let [cores, depth, lanes] = [self.cores, self.depth, self.lanes].map(|size| size as u8);
        u64::from_be_bytes([m, r, self.version, cores, depth, lanes, 0, 0]) | self.tile_width as u64
    }

    /// The most queries the engine holds.
    pub fn batch(&self) -> usize {
        self.lanes * self.depth
    }

    /// The words in the reply to a run of `counts` counts.
    pub fn partial_sums(&self, counts: usize) -> usize {
        counts.min(self.cores * self.depth)
    }
}

/// What an engine has done since its last reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Clock cycles, those spent waiting for the link included.
    pub cycles: u64,
    /// Cycles in which the lanes were multiplying.
    pub busy_cycles: u64,
    /// Non-zeros streamed, each times the queries loaded.
    pub multiply_adds: u64,
    /// Counts streamed.
    pub counts: u64,
}

impl Counters {
    /// The words in the reply to [`read_counters`](super::read_counters).
    pub const WORDS: usize = 4;

    /// Reads the reply to [`read_counters`](super::read_counters).
    pub fn decode([cycles, busy_cycles, multiply_adds, counts]: [u64; Self::WORDS]) -> Self {
        Self { cycles, busy_cycles, multiply_adds, counts }
    }
}

/// `Σ c·log2 c` over a run, from the reply to [`counts`](super::counts).
pub fn total(partial_sums: &[u64]) -> f64 {
    partial_sums.iter().fold(0.0, |sum, &word| sum + f64::from_bits(word))
}
