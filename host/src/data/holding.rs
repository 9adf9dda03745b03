//! A data set of which each rank holds one run of the rows.

use std::ops::Range;

use rayon::prelude::*;

use super::{Frame, NonZeros, Origin, Points, Rows, Selection, SparseRows};
use crate::{Result, Team};

/// The non-zeros of other ranks' rows to hold at a time, where there is a choice.
const GUEST_VALUES: f64 = (1 << 20) as f64;

/// The values of a model's vectors that travel at a time.
const PIECE_VALUES: usize = 1 << 16;

/// This rank's points, among those of its team. Rows are numbered through all ranks.
#[derive(Clone, Copy)]
pub struct Holding<'a> {
    /// This rank's own.
    pub points: &'a Points<'a>,
    /// Alone if those are all.
    pub team: &'a Team,
    /// The number of this rank's first row, and that of all rows.
    first: usize,
    pub len: usize,
    /// Whether the rows of other ranks are needed as they were given, besides as the frame shows them.
    pub needs_originals: bool,
}

/// Some rows, brought together from the ranks that hold them.
pub struct Guests<'a> {
    own: &'a Points<'a>,
    /// Their numbers, rising, and their copies. None if the rank holds all rows.
    copies: Option<(Vec<u32>, Points<'a>)>,
}

impl<'a> Holding<'a> {
    /// Gives `work` the holding of which `rows` are this rank's part. Every rank sees the rows through
    /// the same frame, and its points have the extremes and means of all.
    pub fn with<R>(team: &Team, rows: Rows, origin: Origin, work: impl FnOnce(Holding) -> Result<R>) -> Result<R> {
        let (own, len) = team.runs(rows.len())?;
        let frame = Frame::shared(team, rows, &own, len, origin)?;
        let mut points = Points::new(rows, &frame).map_err(|error| error.after(own.start))?;
        points.agree(team, len)?;
        work(Holding { points: &points, team, first: own.start, len, needs_originals: false })
    }

    /// The rows that this rank holds.
    pub fn own(&self) -> Range<u32> {
        self.first as u32..(self.first + self.points.len()) as u32
    }

    /// Where this rank's points have those of `rows` that it holds.
    pub fn places<'r>(&self, rows: impl IntoIterator<Item = &'r u32>) -> Vec<u32> {
        let own = self.own();
        rows.into_iter().filter(|row| own.contains(row)).map(|row| row - own.start).collect()
    }

    /// How many rows to [invite](Self::invite) at a time.
    pub fn room(&self) -> usize {
        if self.team.is_alone() {
            usize::MAX
        } else {
            ((GUEST_VALUES / (8.0 + self.points.mean_row())) as usize).max(256)
        }
    }

    /// Brings `rows` to every rank. Their holder works out how the frame shows them.
    pub fn invite(&self, rows: &[u32]) -> Result<Guests<'a>> {
        if self.team.is_alone() {
            return Ok(Guests { own: self.points, copies: None });
        }
        let mut rows = rows.to_vec();
        rows.sort_unstable();
        rows.dedup();
        let places = self.places(&rows);
        let show = |places: &[u32]| {
            let (mut shown, mut space) = (SparseRows::default(), NonZeros::default());
            shown.reserve((1.1 * self.points.mean_row() * places.len() as f64) as usize);
            places.iter().for_each(|&place| shown.push_slices(self.points.non_zeros(place, &mut space)));
            shown
        };
        let mut parts = places
            .par_chunks(places.len().div_ceil(rayon::current_num_threads()).max(64))
            .map(show)
            .collect::<Vec<_>>()
            .into_iter();
        let mut shown = parts.next().unwrap_or_default();
        parts.for_each(|part| shown.append(&part));
        let originals = || SparseRows::gather(self.points.original(), &places).gathered(self.team);
        let (originals, shown) = (self.needs_originals.then(originals).transpose()?, shown.gathered(self.team)?);
        Ok(Guests { own: self.points, copies: Some((rows, self.points.adopt(shown, originals))) })
    }

    /// The first rank gets `rows` as they were given, in that order and without their zeros. The others
    /// get none.
    pub fn originals(&self, rows: &[u32]) -> Result<SparseRows> {
        let (own, mut all) = (self.points.original(), SparseRows::default());
        if self.team.is_alone() {
            return Ok(SparseRows::gather(own, rows));
        }
        // A few at a time, so that the first rank holds them only once.
        let per_row = self.team.each(own.stored())?.iter().sum::<usize>().div_ceil(self.len.max(1)).max(1);
        all.reserve(if self.team.is_first() { per_row * rows.len() } else { 0 });
        for rows in rows.chunks(PIECE_VALUES.div_ceil(per_row)) {
            let piece = SparseRows::gather(own, &self.places(rows)).collected(self.team)?;
            let places = self.team.collect((0..rows.len()).filter(|&at| self.own().contains(&rows[at])).collect())?;
            let mut order: Vec<usize> = (0..places.len()).collect();
            order.sort_unstable_by_key(|&at| places[at]);
            order.into_iter().for_each(|at| all.push_slices(piece.row(at)));
        }
        Ok(all)
    }
}

impl Guests<'_> {
    /// Gives `work` these `rows`, which must be among the guests.
    pub fn with<R>(&self, rows: &[u32], work: impl FnOnce(Selection) -> R) -> R {
        let Some((known, points)) = &self.copies else { return work(self.own.select(rows)) };
        work(
            points
                .select(&rows.iter().map(|row| known.partition_point(|known| known < row) as u32).collect::<Vec<_>>()),
        )
    }
}

impl SparseRows {
    /// The rows of all ranks, one rank after the other.
    pub(crate) fn gathered(self, team: &Team) -> Result<Self> {
        if team.is_alone() {
            return Ok(self);
        }
        Ok(Self::from_lengths(team.gather(self.lengths())?, team.gather(self.features)?, team.gather(self.values)?))
    }

    /// The same on the first rank only.
    fn collected(self, team: &Team) -> Result<Self> {
        Ok(Self::from_lengths(team.collect(self.lengths())?, team.collect(self.features)?, team.collect(self.values)?))
    }

    fn lengths(&self) -> Vec<u32> {
        self.iter().map(|row| row.0.len() as u32).collect()
    }

    fn from_lengths(lengths: Vec<u32>, features: Vec<u32>, values: Vec<f64>) -> Self {
        let mut starts = vec![0];
        lengths.into_iter().for_each(|length| starts.push(starts[starts.len() - 1] + length as usize));
        Self::from_parts(starts, features, values)
    }
}
