//! The one problem form that serves every type of SVM.

/// Minimise `½ Σ c_r c_s K(r, s) − Σ target · value` over the variables, where a row's coefficient
/// `c_r` is the sum of its variables, each variable stays within its bounds, and the sum of each
/// group stays what it is at the start.
///
/// A value is LIBSVM's `y·α`, so signs appear nowhere. A variable's *slope* is `target − score`,
/// with a row's *score* `Σ_s c_s K(r, s)`: raising a variable pays while its slope is above that of
/// one in its group that can fall.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The rows of the data set that take part. Everywhere else, a row is a position in this list.
    pub rows: Vec<u32>,
    /// The same number of variables for each row, row after row, at feasible values.
    pub variables: Vec<Variable>,
}

/// One unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variable {
    pub value: f64,
    pub lower: f64,
    pub upper: f64,
    pub target: f64,
    /// Its equality constraint, counted from 0.
    pub group: usize,
}

impl Variable {
    pub fn is_free(&self) -> bool {
        self.lower < self.value && self.value < self.upper
    }
}

impl Problem {
    pub fn per_row(&self) -> usize {
        self.variables.len() / self.rows.len()
    }

    pub fn groups(&self) -> usize {
        self.variables.iter().map(|variable| variable.group + 1).max().unwrap_or(1)
    }

    pub fn of_row(&self, row: u32) -> &[Variable] {
        &self.variables[row as usize * self.per_row()..][..self.per_row()]
    }
}

/// The coefficient of the row with these variables.
pub fn coefficient(variables: &[Variable]) -> f64 {
    variables.iter().map(|variable| variable.value).sum()
}

/// The variable of a row that gains most from rising, and its target; −∞ if none in `group` can.
#[inline]
pub fn riser(variables: &[Variable], group: usize) -> (usize, f64) {
    let able = variables.iter().enumerate().filter(|(_, v)| v.group == group && v.value < v.upper);
    able.fold((0, f64::NEG_INFINITY), |best, (at, v)| if v.target > best.1 { (at, v.target) } else { best })
}

/// The variable of a row that gains most from falling, and its target; +∞ if none in `group` can.
#[inline]
pub fn faller(variables: &[Variable], group: usize) -> (usize, f64) {
    let able = variables.iter().enumerate().filter(|(_, v)| v.group == group && v.value > v.lower);
    able.fold((0, f64::INFINITY), |best, (at, v)| if v.target < best.1 { (at, v.target) } else { best })
}
