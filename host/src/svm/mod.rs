//! Support vector machines: training, prediction and LIBSVM's model files.
//!
//! ```
//! use millrace::data::Rows;
//! use millrace::device::{Cpu, Kernel};
//! use millrace::svm::{self, Parameters};
//!
//! let points = ndarray::array![[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]];
//! let (rows, labels, cpu) = (Rows::Dense64(points.view()), [7, 7, 9, 9], Cpu::new());
//! let parameters = Parameters { cost: 10.0, ..Parameters::new(Kernel::Rbf { gamma: 1.0 }) };
//! let training = svm::train(&cpu, rows, &labels, &parameters)?;
//! assert!(training.converged());
//! assert_eq!(svm::Predictor::new(&training.model)?.labels(&cpu, rows)?, labels);
//! # Ok::<(), millrace::Error>(())
//! ```

mod linear;
mod model;
mod model_file;
mod parameters;
mod predict;
mod solver;
mod train;

pub use model::Model;
pub use parameters::Parameters;
pub use predict::Predictor;
pub use train::{PairSummary, Training, train};
