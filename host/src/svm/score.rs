//! How well predictions match their targets.

/// Running figures, in constant memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    /// The rows seen.
    pub rows: usize,
    /// The rows predicted exactly.
    pub right: usize,
    squared_error: f64,
    /// Of the predictions and of the targets: their means, and their summed squares about those.
    means: [f64; 2],
    squares: [f64; 2],
    products: f64,
}

impl Score {
    /// Takes in more rows. Sums are kept about the running means, so an offset cannot cancel them.
    pub fn add(&mut self, predictions: &[f64], targets: &[f64]) {
        for (&prediction, &target) in predictions.iter().zip(targets) {
            self.rows += 1;
            self.right += usize::from(prediction == target);
            self.squared_error += (prediction - target).powi(2);
            let (steps, rows) = ([prediction - self.means[0], target - self.means[1]], self.rows as f64);
            self.products += steps[0] * steps[1] * (rows - 1.0) / rows;
            for ((mean, squares), step) in self.means.iter_mut().zip(&mut self.squares).zip(steps) {
                *mean += step / rows;
                *squares += step * step * (rows - 1.0) / rows;
            }
        }
    }

    /// The percentage of rows predicted exactly.
    pub fn accuracy(&self) -> f64 {
        100.0 * self.right as f64 / self.rows as f64
    }

    /// The mean squared error.
    pub fn mean_squared_error(&self) -> f64 {
        self.squared_error / self.rows as f64
    }

    /// The square of the correlation between predictions and targets; NaN if either is constant.
    pub fn squared_correlation(&self) -> f64 {
        (self.products / self.squares[0]) * (self.products / self.squares[1])
    }
}
