//! The fast code against the definitions, written as literally as they can be.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;
use crate::device::{Cpu, Reference};

fn width_codes(values: &[f64], bins: u32) -> Vec<u64> {
    let low = values.iter().copied().fold(f64::INFINITY, f64::min);
    let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let left_edges: Vec<f64> = (0..bins).map(|i| f64::from(i) * ((high - low) / f64::from(bins)) + low).collect();
    values.iter().map(|value| left_edges.partition_point(|edge| edge <= value) as u64 - 1).collect()
}

fn frequency_codes(values: &[f64], bins: u32) -> Vec<u64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let twice_middle = |value| sorted.partition_point(|v| v < value) + sorted.partition_point(|v| v <= value);
    values.iter().map(|value| twice_middle(value) as u64 * u64::from(bins) / (2 * values.len() as u64)).collect()
}

fn entropy<T: Ord>(codes: impl ExactSizeIterator<Item = T>) -> f64 {
    let (n, mut counts) = (codes.len() as f64, BTreeMap::new());
    codes.for_each(|code| *counts.entry(code).or_insert(0.0) += 1.0);
    counts.values().map(|count: &f64| -count / n * (count / n).log2()).sum()
}

fn assert_matches_definition(series: &[Vec<f64>], pairs: &[[usize; 2]], settings: Settings) {
    for (&[x, y], found) in pairs.iter().zip(estimate(series, pairs, settings)) {
        let rows = series[x].iter().zip(&series[y]).filter(|(x, y)| !x.is_nan() && !y.is_nan());
        let (x, y): (Vec<f64>, Vec<f64>) = rows.unzip();
        assert_eq!((found.n, found.value.is_some()), (x.len(), !x.is_empty()));
        let codes = if settings.binning == Binning::Width { width_codes } else { frequency_codes };
        let (x, y) = (codes(&x, found.bins), codes(&y, found.bins));
        let expected = entropy(x.iter()) + entropy(y.iter()) - entropy(x.iter().zip(&y));
        let value = found.value.unwrap_or(0.0);
        assert!(value >= 0.0 && (value - expected).abs() < 1e-9, "{found:?} is not {expected} with {settings:?}");
    }
}

fn estimate(series: &[Vec<f64>], pairs: &[[usize; 2]], settings: Settings) -> Vec<Estimate> {
    let series: Vec<&[f64]> = series.iter().map(Vec::as_slice).collect();
    mutual_information(&Cpu::new(), &series, pairs, settings).unwrap()
}

fn both_binnings(bins: u32) -> [Settings; 2] {
    [Binning::Frequency, Binning::Width].map(|binning| Settings { bins: NonZeroU32::new(bins), binning })
}

/// Series that depend on each other, of the shapes that trouble binning.
fn awkward_series(random: &mut Rng, count: usize, n: usize) -> Vec<Vec<f64>> {
    let common: Vec<f64> = (0..n).map(|_| random.f64()).collect();
    let shapes: [fn(f64) -> f64; 9] = [
        |u| u,
        |u| (u * 100.0).round() / 10.0,
        |u| (u * 4.0).floor(),
        |u| (3.0 * (u - 0.5)).tan().powi(9),
        |u| 1.7e9 + u * 1e-3,
        |u| 1.0 + (u * 40.0).round() * f64::EPSILON,
        |u| if u < 0.9 { 0.0_f64.copysign(u - 0.4) } else { u - 0.95 },
        |u| u * 1e-300,
        |_| -2.5,
    ];
    let one = |_| {
        let (shape, gaps) = (random.choice(shapes).unwrap(), random.choice([0.0, 0.0, 0.0, 0.01, 0.7]).unwrap());
        let value = |u: &f64| if random.f64() < gaps { f64::NAN } else { shape(0.8 * u + 0.2 * random.f64()) };
        common.iter().map(value).collect()
    };
    (0..count).map(one).collect()
}

#[test]
fn short_series_match_the_definition() {
    let mut random = Rng::with_seed(1);
    for _ in 0..500 {
        let (count, longest) = (random.usize(2..5), random.choice([4, 40, 1500]).unwrap());
        let n = random.usize(0..longest);
        let series = awkward_series(&mut random, count, n);
        for settings in both_binnings(random.choice([0, 1, 2, 3, 7, 10, 50, 100, 1000, 40_000]).unwrap()) {
            assert_matches_definition(&series, &all_pairs(count), settings);
        }
    }
}

#[test]
fn long_series_match_the_definition_with_equal_bits_on_any_thread_count() {
    let mut random = Rng::with_seed(2);
    let mut series = awkward_series(&mut random, 2, 200_003);
    series.push((0..200_003).map(|_| random.f64()).collect());
    series.push(series[2].iter().map(|u| (u + 0.01 * random.f64()).powi(3)).collect());
    let pairs = [[0, 2], [1, 2], [2, 3]];
    for settings in [0, 300, 40_000].into_iter().flat_map(both_binnings) {
        assert_matches_definition(&series, &pairs, settings);
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| estimate(&series, &pairs, settings))
        };
        assert_eq!(on(1), on(3));
    }
}

#[test]
fn pairs_keep_their_order_across_batches() {
    let series = awkward_series(&mut Rng::with_seed(3), 330, 12);
    assert_matches_definition(&series, &all_pairs(series.len()), both_binnings(12)[0]);
}

#[test]
fn the_largest_bin_count_and_the_widest_and_narrowest_ranges_work() {
    let steps = [-2.0, -1.0, 1.0, 2.0];
    let series = [1.0, f64::MAX / 2.0, f64::from_bits(1)].map(|unit| steps.map(|step| step * unit).to_vec());
    for settings in both_binnings(u32::MAX) {
        assert!(estimate(&series, &all_pairs(3), settings).iter().all(|found| found.value == Some(2.0)));
    }
}

#[test]
fn default_bins_are_the_whole_cube_root() {
    assert_eq!([0, 26, 27, 999, 1000, 10_000_000].map(|n| Settings::default().bins_for(n)), [2, 2, 3, 9, 10, 215]);
}

#[test]
fn unusable_series_are_refused() {
    let series: [&[f64]; 3] = [&[1.0, 2.0], &[1.0], &[1.0, f64::INFINITY]];
    let refusal = |count: usize, pair| {
        mutual_information(&Reference, &series[..count], &[pair], Settings::default()).unwrap_err().to_string()
    };
    assert_eq!(refusal(3, [0, 2]), "series 2 holds an infinity");
    assert_eq!(refusal(2, [0, 1]), "series 0 has 2 samples, but series 1 has 1");
    assert_eq!(refusal(2, [0, 2]), "there is no series 2 among 2");
}
