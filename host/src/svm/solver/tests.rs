//! The problem forms beyond classification, judged by the optimality conditions.

use ndarray::Array2;

use super::*;
use crate::data::{Frame, Rows};
use crate::device::{Cpu, Kernel};

const ROWS: usize = 1500;
const SETTINGS: Settings =
    Settings { tolerance: 1e-3, shrinking: true, cache_bytes: 1 << 30, most_steps: u64::MAX, monitor: None };

/// Solves the problem whose variables `of_row` makes from a row's number and a noisy target.
/// Returns those variables, the solution, and the scores by the kernel's definition.
fn solved(settings: Settings, of_row: impl Fn(usize, f64) -> Vec<Variable>) -> (Vec<Variable>, Solution, Vec<f64>) {
    let mut rng = fastrand::Rng::with_seed(1);
    let data = Array2::from_shape_simple_fn((ROWS, 3), || rng.f64());
    let variables: Vec<_> =
        (0..ROWS).flat_map(|row| of_row(row, (6.0 * data[[row, 0]]).sin() + rng.f64() - 0.5)).collect();
    let (rows, kernel) = (Rows::Dense64(data.view()), Kernel::Rbf { gamma: 5.0 });
    let frame = Frame::new(&[rows], kernel.origin()).unwrap();
    let problem = Problem { rows: (0..ROWS as u32).collect(), variables: variables.clone() };
    let points = Points::new(rows, &frame).unwrap();
    let solution =
        solve(&Kernels::new(&Cpu::new(), kernel.into(), &points, &points), &points, problem, settings).unwrap();
    let value =
        |a: usize, b: usize| (-5.0 * (0..3).map(|at| (data[[a, at]] - data[[b, at]]).powi(2)).sum::<f64>()).exp();
    let scores = (0..ROWS).map(|a| (0..ROWS).map(|b| solution.coefficients[b] * value(a, b)).sum()).collect();
    (variables, solution, scores)
}

/// Checks that a variable with this value and slope gains nothing from moving.
fn assert_settled(variable: Variable, value: f64, slope: f64) {
    assert!((variable.lower..=variable.upper).contains(&value));
    assert!(value == variable.upper || slope <= 1e-3, "{variable:?} should rise from {value}");
    assert!(value == variable.lower || slope >= -1e-3, "{variable:?} should fall from {value}");
}

#[test]
fn two_variables_on_a_row_solve_regression() {
    let (variables, solution, scores) = solved(SETTINGS, |_, target| {
        let above = Variable { value: 0.0, lower: 0.0, upper: 2.0, target: target - 0.2, group: 0 };
        vec![above, Variable { lower: -2.0, upper: 0.0, target: target + 0.2, ..above }]
    });
    assert!(solution.coefficients.iter().sum::<f64>().abs() < 1e-9);
    for ((pair, &value), score) in variables.chunks(2).zip(&solution.coefficients).zip(scores) {
        for (&variable, value) in pair.iter().zip([value.max(0.0), value.min(0.0)]) {
            assert_settled(variable, value, variable.target - score - solution.slopes[0]);
        }
    }
}

#[test]
fn two_groups_each_keep_their_sum() {
    let (variables, solution, scores) = solved(SETTINGS, |row, target| {
        let (sign, group) = if target > 0.0 { (1.0, 0) } else { (-1.0, 1) };
        let value = if row % 3 == 0 { sign } else { 0.0 };
        vec![Variable { value, lower: f64::min(sign, 0.0), upper: f64::max(sign, 0.0), target: 0.0, group }]
    });
    let mut drift = [0.0; 2];
    for ((&variable, &value), score) in variables.iter().zip(&solution.coefficients).zip(scores) {
        drift[variable.group] += value - variable.value;
        assert_settled(variable, value, -score - solution.slopes[variable.group]);
    }
    assert!(drift.iter().all(|drift| drift.abs() < 1e-9));
}

#[test]
fn a_run_cut_short_reports_its_true_gap_and_objective() {
    let (variables, solution, scores) = solved(Settings { most_steps: 900, ..SETTINGS }, |_, target| {
        vec![Variable { value: 0.0, lower: -9.0, upper: 9.0, target, group: 0 }]
    });
    let rows = || variables.iter().zip(&solution.coefficients).zip(&scores);
    let slopes =
        |stuck: f64| rows().filter(move |row| *row.0.1 != stuck).map(|((variable, _), score)| variable.target - score);
    let gap = slopes(9.0).fold(f64::MIN, f64::max) - slopes(-9.0).fold(f64::MAX, f64::min);
    let objective: f64 = rows().map(|((variable, value), score)| value * (score / 2.0 - variable.target)).sum();
    assert!(solution.steps == 900 && gap > 0.1);
    approx::assert_relative_eq!(
        [gap, objective][..],
        [solution.gap, solution.quadratic / 2.0 - solution.linear][..],
        max_relative = 1e-9
    );
}
