//! Kernel blocks: batches of queries go into the lanes, and the loaded rows stream past them.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use super::engine::{Calls, Engine, Words};
use super::panel::{Members, Panel, Visit};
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
    resident: Mutex<Vec<Panel<Words>>>,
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
            let panel =
                Panel::new(&self.card.limits, loaded, start, self.is_rbf(), |words| calls.engine.upload(words))?;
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
        panel: &Panel<Words>,
        queries: Selection,
    ) -> Result<()> {
        panel.visit(&self.card.description, queries, |Visit { batch, chunk, call }| {
            let tag = (batch, chunk.members.clone());
            match call {
                Some((words, held)) => {
                    calls.engine.multiply_adds += (chunk.members.non_zeros * held) as u64;
                    calls.submit(tag, words, &chunk.words, chunk.members.positions.len() * held)?;
                }
                None => calls.skip(tag),
            }
            Ok(())
        })
    }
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
