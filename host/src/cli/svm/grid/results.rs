//! The rates found so far: grid.py's lines about them, its file of them, and the best.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use millrace::{Error, Result};

use super::points::{Axis, Point, python, visiting_order};
use crate::cli::svm::flags::finite;

const NAMES: [&str; 2] = ["log2c", "log2g"];

pub struct Results {
    pub axes: [Axis; 2],
    /// Whether rates are errors, of which the lowest is best.
    errors: bool,
    /// The points of an earlier run, in its order.
    resumed: Vec<Point>,
    rates: HashMap<[Option<u64>; 2], f64>,
}

fn key(point: Point) -> [Option<u64>; 2] {
    point.map(|value| value.map(|value| (value + 0.0).to_bits()))
}

impl Results {
    pub fn new(axes: [Axis; 2], errors: bool) -> Self {
        Self { axes, errors, resumed: Vec::new(), rates: HashMap::new() }
    }

    /// Takes over the rates in an earlier run's file.
    pub fn resume(&mut self, path: &Path) -> Result<()> {
        let text = std::fs::read_to_string(path).map_err(Error::io(path))?;
        for (text, line) in text.lines().zip(1..).filter(|(text, _)| text.contains("rate=")) {
            let field = |name: &str| {
                let value = text.split_whitespace().find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
                value.map(finite).transpose().map_err(|cause| Error::input(path, line, format!("{name}: {cause}")))
            };
            let point = [field(NAMES[0])?, field(NAMES[1])?];
            let fits = point.iter().zip(&self.axes).all(|(value, axis)| value.is_some() == axis.values[0].is_some());
            let rate = field("rate")?
                .filter(|_| fits)
                .ok_or_else(|| Error::input(path, line, "the line is not of a grid over the same settings"))?;
            if self.rates.insert(key(point), rate).is_none() {
                self.resumed.push(point);
            }
        }
        Ok(())
    }

    pub fn rate(&self, point: Point) -> Option<f64> {
        self.rates.get(&key(point)).copied()
    }

    /// Keeps the six digits that `svm train -v` prints, since those decide ties.
    pub fn set(&mut self, point: Point, rate: f64) {
        self.rates.insert(key(point), format!("{rate:.5e}").parse().unwrap_or(rate));
    }

    /// Each point with a rate, whether it is new, and the best point up to it. A tie goes to the
    /// earlier point, unless the later one has the same gamma and a smaller C.
    fn walk(&self) -> impl Iterator<Item = (Point, bool, Point)> {
        let earlier: std::collections::HashSet<_> = self.resumed.iter().copied().map(key).collect();
        let new = visiting_order(&self.axes)
            .into_iter()
            .filter(move |&point| self.rate(point).is_some() && !earlier.contains(&key(point)));
        let points = self.resumed.iter().map(|&point| (point, false)).chain(new.map(|point| (point, true)));
        points.scan(None, move |best: &mut Option<Point>, (point, is_new)| {
            let merit = |point: Point| self.rate(point).map(|rate| if self.errors { -rate } else { rate });
            let beats = |best: Point| {
                merit(point) > merit(best) || merit(point) == merit(best) && point[1] == best[1] && point[0] < best[0]
            };
            *best = best.filter(|&best| !beats(best)).or(Some(point));
            Some((point, is_new, (*best)?))
        })
    }

    pub fn best(&self) -> Option<Point> {
        self.walk().last().map(|step| step.2)
    }

    fn spelled_rate(&self, point: Point) -> String {
        self.rate(point).map(python).unwrap_or_default()
    }

    /// The lines of standard output. The last has the best C, gamma and rate.
    pub fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        for (point, is_new, best) in self.walk() {
            write!(out, "[{}] ", if is_new { "local" } else { "resumed" })?;
            for (value, axis) in point.iter().zip(&self.axes) {
                value.iter().try_for_each(|&value| {
                    write!(out, "{} ", if is_new { axis.spell(value) } else { python(value) })
                })?;
            }
            write!(out, "{} (best ", self.spelled_rate(point))?;
            for (value, name) in best.iter().zip(["c", "g"]) {
                value.iter().try_for_each(|value| write!(out, "{name}={}, ", python(value.exp2())))?;
            }
            writeln!(out, "rate={})", self.spelled_rate(best))?;
        }
        let Some(best) = self.best() else { return Ok(()) };
        best.iter().flatten().try_for_each(|value| write!(out, "{} ", python(value.exp2())))?;
        writeln!(out, "{}", self.spelled_rate(best))
    }

    /// The content of the file that `-resume` reads.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for (point, ..) in self.walk() {
            for ((value, axis), name) in point.iter().zip(&self.axes).zip(NAMES) {
                value.iter().try_for_each(|&value| write!(out, "{name}={} ", axis.spell(value)))?;
            }
            writeln!(out, "rate={}", self.spelled_rate(point))?;
        }
        Ok(())
    }
}
