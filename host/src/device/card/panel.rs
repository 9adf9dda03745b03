//! Rows, encoded for the engine.
//!
//! The engine holds one feature tile of its queries at a time, so rows must travel tile by tile,
//! though they are stored row by row. A *panel* is a stretch of rows that is read once and sorted
//! into tiles. A *chunk* is the part of a panel's tile that one call carries.

use std::collections::BTreeMap;
use std::sync::Arc;

use millrace_hdl::command::{self, TILE_WIDTH};

use super::Limits;
use super::engine::{Engine, Words};
use super::tiling::{Space, Tiling};
use crate::Result;
use crate::data::Selection;

/// What a chunk costs in memory beyond its rows, in words.
const CHUNK_OVERHEAD: usize = 64;

/// The tile that holds `column`.
pub fn tile_of(column: u32) -> u32 {
    column / TILE_WIDTH as u32
}

/// Non-zeros of one tile as the engine takes them.
pub fn entries<'a>(columns: &'a [u32], values: &'a [f64]) -> impl Iterator<Item = (u8, f64)> + 'a {
    columns.iter().map(|&column| (column % TILE_WIDTH as u32) as u8).zip(values.iter().copied())
}

/// The rows of a chunk.
#[derive(Default)]
pub struct Members {
    /// Where each stands among the loaded rows.
    pub positions: Vec<usize>,
    /// The tile's share of each one's `x·x`, if the engine is asked for RBF partials.
    pub norms: Vec<f64>,
}

pub struct Chunk {
    pub tile: u32,
    pub members: Arc<Members>,
    pub words: Words,
}

pub struct Panel {
    /// By rising tile. A row is in none for a tile in which it has no non-zeros.
    pub chunks: Vec<Chunk>,
    /// The position after its last row.
    pub end: usize,
    /// The memory that it takes, on the device and on the host, in words.
    pub size: usize,
    pub tiling: Tiling,
}

impl Panel {
    /// Encodes and uploads `loaded` from position `start` on, until a panel is full.
    pub fn new(engine: &Engine, limits: &Limits, loaded: Selection, start: usize, with_norms: bool) -> Result<Self> {
        let full = limits.panel_words(loaded.points.frame().width().div_ceil(TILE_WIDTH));
        let mut tiles: BTreeMap<u32, Vec<(Members, Vec<u64>)>> = BTreeMap::new();
        let tiling = Tiling::new(loaded);
        let (mut end, mut size, mut space) = (start, 0, Space::default());
        while end < loaded.rows.len() && size < full {
            let (row_columns, mut row_values) = tiling.non_zeros(loaded.points, loaded.rows[end], &mut space);
            for columns in row_columns.chunk_by(|&a, &b| tile_of(a) == tile_of(b)) {
                let values;
                (values, row_values) = row_values.split_at(columns.len());
                let chunks = tiles.entry(tile_of(columns[0])).or_default();
                if chunks.last().is_none_or(|(members, words)| limits.is_full(members.positions.len(), words.len())) {
                    chunks.push(Default::default());
                    size += CHUNK_OVERHEAD;
                }
                let last = chunks.len() - 1;
                let (members, words) = &mut chunks[last];
                let before = words.len();
                let norm = with_norms.then(|| values.iter().map(|value| value * value).sum());
                command::row(words, norm, entries(columns, values));
                members.positions.push(end);
                members.norms.extend(norm);
                size += words.len() - before + 2;
            }
            end += 1;
        }
        let mut chunks = Vec::new();
        for (tile, parts) in tiles {
            for (members, words) in parts {
                chunks.push(Chunk { tile, members: Arc::new(members), words: engine.upload(&words)? });
            }
        }
        Ok(Self { chunks, end, size: size + tiling.size(), tiling })
    }
}
