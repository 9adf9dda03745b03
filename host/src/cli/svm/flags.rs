//! LIBSVM's training flags.

use std::ffi::OsString;

use clap::{ArgAction, Args, value_parser};
use millrace::device::Kernel;
use millrace::svm::Parameters;

#[derive(Args)]
pub struct TrainingFlags {
    /// Type of SVM: 0 C-SVC
    #[arg(short = 's', value_name = "TYPE", default_value = "0", value_parser = ["0"], hide_possible_values = true)]
    _kind: String,
    /// Kernel: 0 linear, 1 polynomial, 2 RBF, 3 sigmoid
    #[arg(short = 't', value_name = "KERNEL", default_value_t = 2, value_parser = value_parser!(u8).range(0..=3))]
    kernel: u8,
    /// Degree of the polynomial kernel
    #[arg(short = 'd', value_name = "DEGREE", default_value_t = 3)]
    degree: u32,
    /// Gamma; 0 means 1 / the largest feature index
    #[arg(short = 'g', value_name = "GAMMA", default_value_t = 0.0, value_parser = not_negative)]
    gamma: f64,
    /// Constant term of the polynomial and sigmoid kernels
    #[arg(short = 'r', value_name = "COEF0", default_value_t = 0.0, value_parser = finite, allow_hyphen_values = true)]
    coef0: f64,
    /// C, the cost of a row on the wrong side of its margin
    #[arg(short = 'c', value_name = "COST", default_value_t = 1.0, value_parser = positive)]
    cost: f64,
    /// Multiply the cost of one class; also spelled -w<LABEL> WEIGHT
    #[arg(short = 'w', value_name = "LABEL=WEIGHT", value_parser = weight, allow_hyphen_values = true)]
    weights: Vec<(i32, f64)>,
    /// Megabytes for kernel values [default: 2048]
    #[arg(short = 'm', value_name = "MB", value_parser = positive)]
    cache: Option<f64>,
    /// Tolerance of the stopping rule
    #[arg(short = 'e', value_name = "EPSILON", default_value_t = 0.001, value_parser = positive)]
    tolerance: f64,
    /// Shrinking: 0 off, 1 on
    #[arg(short = 'h', value_name = "0|1", default_value_t = 1, value_parser = value_parser!(u8).range(0..=1))]
    shrinking: u8,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
}

impl TrainingFlags {
    /// The parameters for data whose largest feature index is `last_feature`.
    pub fn parameters(&self, last_feature: usize) -> Parameters {
        let gamma = if self.gamma == 0.0 && last_feature > 0 { 1.0 / last_feature as f64 } else { self.gamma };
        let defaults = Parameters::new(match self.kernel {
            0 => Kernel::Linear,
            1 => Kernel::Polynomial { degree: self.degree, gamma, coef0: self.coef0 },
            2 => Kernel::Rbf { gamma },
            _ => Kernel::Sigmoid { gamma, coef0: self.coef0 },
        });
        Parameters {
            cost: self.cost,
            weights: self.weights.clone(),
            tolerance: self.tolerance,
            shrinking: self.shrinking == 1,
            cache_bytes: self.cache.map_or(defaults.cache_bytes, |megabytes| (megabytes * f64::from(1 << 20)) as usize),
            ..defaults
        }
    }
}

/// Rewrites LIBSVM's `-w<LABEL> WEIGHT`, a flag with a value in its name, as `-w LABEL=WEIGHT`.
pub fn join_weights(arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let (mut arguments, mut joined) = (arguments.into_iter(), Vec::new());
    while let Some(argument) = arguments.next() {
        let label =
            argument.to_str().and_then(|text| text.strip_prefix("-w")).filter(|label| label.parse::<f64>().is_ok());
        if let Some(label) = label {
            let mut value = OsString::from(format!("{label}="));
            value.extend(arguments.next());
            joined.extend(["-w".into(), value]);
        } else if argument == "--" {
            joined.push(argument);
            joined.extend(arguments.by_ref());
        } else {
            joined.push(argument);
        }
    }
    joined
}

fn number(text: &str, allowed: impl Fn(f64) -> bool, wanted: &str) -> Result<f64, String> {
    let value = text.parse().ok().filter(|&value: &f64| value.is_finite() && allowed(value));
    value.ok_or_else(|| format!("expected {wanted}, written like 0.25 or 1e-3"))
}

fn finite(text: &str) -> Result<f64, String> {
    number(text, |_| true, "a number")
}

fn positive(text: &str) -> Result<f64, String> {
    number(text, |value| value > 0.0, "a number above 0")
}

fn not_negative(text: &str) -> Result<f64, String> {
    number(text, |value| value >= 0.0, "a number from 0 up")
}

fn weight(text: &str) -> Result<(i32, f64), String> {
    let (label, weight) = text.split_once('=').ok_or("expected a class and its weight, as in -w1 2.5")?;
    Ok((label.parse().map_err(|_| "the class must be a whole number")?, positive(weight)?))
}
