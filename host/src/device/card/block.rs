//! Kernel blocks: batches of queries go into the lanes, and the loaded rows stream past them.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use millrace_hdl::command;

use super::engine::{Calls, Engine};
use super::panel::{Members, Panel, entries, tile_of};
use super::tiling::Space;
use super::{Card, lock};
use crate::Result;
use crate::data::{Points, Selection};
use crate::device::{Kernel, Loaded};

/// Rows that a card holds. They are encoded during the first block.
pub struct CardRows<'a> {
    card: &'a Card,
    points: &'a Points<'a>,
    rows: Vec<u32>,
    kernel: Kernel,
    /// The leading panels, as many as the card had room for. The others are encoded for each block.
    resident: Mutex<Vec<Panel>>,
}

/// What a reply belongs to: the number of a batch of queries, and the rows that met it.
type Tag = (usize, Arc<Members>);

impl<'a> CardRows<'a> {
    pub fn new(card: &'a Card, points: &'a Points<'a>, rows: &[u32], kernel: Kernel) -> Self {
        Self { card, points, rows: rows.to_vec(), kernel, resident: Mutex::default() }
    }

    fn is_rbf(&self) -> bool {
        matches!(self.kernel, Kernel::Rbf { .. })
    }

    /// Adds `q·x`, or `x·x − 2 q·x` for RBF, to `out`. Tiles are added in rising order, so the bits of
    /// a value depend on neither the batch nor the calls.
    fn accumulate(&self, engine: &mut Engine, queries: Selection, out: &mut [&mut [f64]]) -> Result<()> {
        let batch = self.batch();
        let mut calls = Calls::new(engine, |(number, members): Tag, reply: Option<&[u64]>| {
            let held = (out.len() - number * batch).min(batch);
            for (query, out) in out[number * batch..][..held].iter_mut().enumerate() {
                let mut add = |(&position, partial): (&usize, f64)| out[position] += partial;
                match reply {
                    Some(reply) => {
                        let partials = reply[query..].iter().step_by(held).map(|&word| f64::from_bits(word));
                        members.positions.iter().zip(partials).for_each(add);
                    }
                    // Every `q·x` of a skipped tile is zero, which leaves its share of `x·x`.
                    None => members.positions.iter().zip(members.norms.iter().copied()).for_each(&mut add),
                }
            }
        });
        let mut resident = lock(&self.resident);
        for panel in resident.iter() {
            self.stream(&mut calls, panel, queries)?;
        }
        let (mut start, mut keeping) = (resident.last().map_or(0, |panel| panel.end), true);
        while start < self.rows.len() {
            let loaded = self.points.select(&self.rows);
            let panel = Panel::new(calls.engine, &self.card.limits, loaded, start, self.is_rbf())?;
            self.stream(&mut calls, &panel, queries)?;
            start = panel.end;
            let take_room = |room: usize| room.checked_sub(panel.size);
            keeping = keeping && self.card.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take_room).is_ok();
            if keeping {
                resident.push(panel);
            }
        }
        calls.drain()
    }

    /// Streams one panel past every batch of `queries`.
    fn stream(
        &self,
        calls: &mut Calls<Tag, impl FnMut(Tag, Option<&[u64]>)>,
        panel: &Panel,
        queries: Selection,
    ) -> Result<()> {
        let mut spaces: Vec<_> = queries.rows.iter().take(self.batch()).map(|_| Space::default()).collect();
        let mut words = Vec::new();
        for (number, rows) in queries.rows.chunks(self.batch()).enumerate() {
            let batch: Vec<_> = rows
                .iter()
                .zip(&mut spaces)
                .map(|(&row, space)| panel.tiling.non_zeros(queries.points, row, space))
                .collect();
            for chunks in panel.chunks.chunk_by(|a, b| a.tile == b.tile) {
                let held: Vec<_> = batch.iter().map(|&query| within(query, chunks[0].tile)).collect();
                if held.iter().all(|(columns, _)| columns.is_empty()) {
                    chunks.iter().for_each(|chunk| calls.skip((number, chunk.members.clone())));
                    continue;
                }
                let held = held.iter().map(|(columns, values)| entries(columns, values));
                command::load_queries(&mut words, &self.card.description, held)
                    .map_err(|error| calls.engine.session.fault(error))?;
                for chunk in chunks {
                    let reply_words = chunk.members.positions.len() * batch.len();
                    calls.submit((number, chunk.members.clone()), &words, &chunk.words, reply_words)?;
                    // The engine keeps the queries for the tile's other chunks.
                    words.clear();
                }
            }
        }
        Ok(())
    }
}

/// The non-zeros of a row that lie in `tile`.
fn within<'r>((columns, values): (&'r [u32], &'r [f64]), tile: u32) -> (&'r [u32], &'r [f64]) {
    let start = columns.partition_point(|&column| tile_of(column) < tile);
    let end = columns.partition_point(|&column| tile_of(column) <= tile);
    (&columns[start..end], &values[start..end])
}

impl Loaded<f64> for CardRows<'_> {
    fn block(&self, queries: Selection, out: &mut [&mut [f64]]) -> Result<()> {
        if queries.rows.is_empty() {
            return Ok(());
        }
        out.iter_mut().for_each(|values| values.fill(0.0));
        self.accumulate(&mut lock(&self.card.engine), queries, out)?;
        for (&query, values) in queries.rows.iter().zip(out) {
            let norm = if self.is_rbf() { queries.points.norm(query) } else { 0.0 };
            values.iter_mut().for_each(|value| *value = self.kernel.value(*value + norm));
        }
        Ok(())
    }

    fn batch(&self) -> usize {
        self.card.description.batch()
    }
}

impl Drop for CardRows<'_> {
    fn drop(&mut self) {
        let size = lock(&self.resident).drain(..).map(|panel| panel.size).sum();
        self.card.room.fetch_add(size, Ordering::Relaxed);
    }
}
