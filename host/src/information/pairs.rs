//! Mutual information of many pairs of series: `H(X) + H(Y) − H(X, Y)`, from entropy sums.

use rayon::prelude::*;

use super::bins::Binned;
use super::chance::chance;
use super::count::Counts;
use super::series::Series;
use super::{Estimate, MOST_SAMPLES, Settings};
use crate::device::Device;
use crate::{Error, Result};

/// The most counts held for one call of the device, unless a single pair has more.
const BATCH_COUNTS: usize = 1 << 22;

/// What a pair holds besides its counts, in their unit.
const PAIR_OVERHEAD: usize = 64;

/// Every pair of `count` series, once: `[0, 1]`, `[0, 2]`, … `[1, 2]`, …
pub fn all_pairs(count: usize) -> Vec<[usize; 2]> {
    (0..count).flat_map(|x| (x + 1..count).map(move |y| [x, y])).collect()
}

/// An estimate for each of `pairs`, which are indices into `series`. NaN is a gap: a pair is binned
/// and counted on the rows where both of its series have a value. For a lag, pass shifted slices.
///
/// Fails if a pair's series differ in length, or on an infinity.
pub fn mutual_information(
    device: &dyn Device,
    series: &[&[f64]],
    pairs: &[[usize; 2]],
    settings: Settings,
) -> Result<Vec<Estimate>> {
    let series: Vec<Series> = series.par_iter().map(|&values| Series::new(values)).collect();
    let uses = check(&series, pairs)?;
    let bin_alone = |(series, uses): (&Series, usize)| {
        (uses > 1 && series.present > 0).then(|| bin(series, series, series.present, settings).stored())
    };
    let alone: Vec<Option<Binned>> = series.par_iter().zip(uses).map(bin_alone).collect();

    let count = |&[x, y]: &[usize; 2]| {
        let n = series[x].shared(&series[y]);
        if n == 0 {
            return (n, None);
        }
        // A series keeps its own bins unless the other's gaps take some of its samples away.
        let kept = |own: usize| alone[own].as_ref().filter(|_| series[own].present == n);
        let (mut new_x, mut new_y) = (None, None);
        let (x_codes, y_codes) = rayon::join(
            || kept(x).unwrap_or_else(|| new_x.insert(bin(&series[x], &series[y], n, settings))),
            || kept(y).unwrap_or_else(|| new_y.insert(bin(&series[y], &series[x], n, settings))),
        );
        let counts = Counts::new(x_codes, y_codes);
        let chance = chance(&counts.x, &counts.y, n);
        (n, Some((counts, chance)))
    };

    let longest = series.iter().map(|series| series.present).max().unwrap_or(0);
    let levels = longest.min(settings.bins_for(longest) as usize);
    let most_counts = levels.saturating_mul(levels).min(longest) + 2 * levels + PAIR_OVERHEAD;
    let mut estimates = Vec::with_capacity(pairs.len());
    for batch in pairs.chunks(BATCH_COUNTS.div_ceil(most_counts)) {
        let counted: Vec<_> = batch.par_iter().map(count).collect();
        let tables = counted.iter().filter_map(|(_, table)| table.as_ref());
        let runs: Vec<&[u32]> = tables.flat_map(|(counts, _)| [&*counts.x, &*counts.y, &*counts.joint]).collect();
        let sums = device.entropy_sums(&runs)?;
        let mut sums = sums.as_chunks().0.iter();
        estimates.extend(counted.iter().map(|(n, table)| Estimate {
            value: table.as_ref().and_then(|(counts, _)| Some(bits(counts, sums.next()?, *n))),
            chance: table.as_ref().map(|&(_, chance)| chance),
            n: *n,
            bins: settings.bins_for(*n),
        }));
    }
    Ok(estimates)
}

/// Bins `series` on the `n` rows that it shares with `other`.
fn bin<'a>(series: &'a Series, other: &Series, n: usize, settings: Settings) -> Binned<'a> {
    Binned::new(series.beside(other), settings.bins_for(n), settings.binning)
}

/// Each entropy is `log2 n − sum / n`.
fn bits(counts: &Counts, [x, y, joint]: &[f64; 3], n: usize) -> f64 {
    let is_constant = counts.x.len() == 1 || counts.y.len() == 1;
    if is_constant { 0.0 } else { ((n as f64).log2() + (joint - x - y) / n as f64).max(0.0) }
}

/// The number of pairs that each series is in.
fn check(series: &[Series], pairs: &[[usize; 2]]) -> Result<Vec<usize>> {
    let refuse = |cause: String| Err(Error::Invalid(cause));
    for (index, series) in series.iter().enumerate() {
        if series.low == f64::NEG_INFINITY || series.high == f64::INFINITY {
            return refuse(format!("series {index} holds an infinity"));
        }
        if series.values.len() > MOST_SAMPLES {
            return refuse(format!("series {index} has more than {MOST_SAMPLES} samples"));
        }
    }
    let mut uses = vec![0; series.len()];
    for &[x, y] in pairs {
        match [x, y].map(|index| series.get(index).map(|series| series.values.len())) {
            [Some(a), Some(b)] if a == b => [x, y].into_iter().for_each(|index| uses[index] += 1),
            [Some(a), Some(b)] => return refuse(format!("series {x} has {a} samples, but series {y} has {b}")),
            _ => return refuse(format!("there is no series {} among {}", x.max(y), series.len())),
        }
    }
    Ok(uses)
}
