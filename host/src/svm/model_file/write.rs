//! Writing a model with every digit.

use std::io::{self, Write};
use std::path::Path;

use super::{KIND_NAMES, SCALED, notes};
use crate::Result;
use crate::data::libsvm::{push_number, write_lines};
use crate::data::output;
use crate::device::Kernel;
use crate::svm::probability::Calibration;
use crate::svm::{Gram, Model};

impl Model {
    /// Writes the model so that the file appears whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        output::write(path, |out| self.write(out))
    }

    /// Writes the content of a model file.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let machine = &self.machine;
        let (kernel, settings) = match self.gram {
            Gram::Precomputed => ("precomputed", vec![]),
            Gram::Kernel(Kernel::Linear) => ("linear", vec![]),
            Gram::Kernel(Kernel::Polynomial { degree, gamma, coef0 }) => {
                ("polynomial", vec![("degree", degree.into()), ("gamma", gamma), ("coef0", coef0)])
            }
            Gram::Kernel(Kernel::Rbf { gamma }) => ("rbf", vec![("gamma", gamma)]),
            Gram::Kernel(Kernel::Sigmoid { gamma, coef0 }) => ("sigmoid", vec![("gamma", gamma), ("coef0", coef0)]),
        };
        let mut header = format!("svm_type {}\nkernel_type {kernel}\n", KIND_NAMES[machine.kind as usize]).into_bytes();
        let mut field = |name: &str, values: Vec<f64>| {
            header.extend_from_slice(name.as_bytes());
            for value in values {
                header.push(b' ');
                push_number(&mut header, value);
            }
            header.push(b'\n');
        };
        if self.notes.ranges.is_some() {
            field(SCALED, vec![1.0]);
        }
        settings.into_iter().for_each(|(name, value)| field(name, vec![value]));
        field("nr_class", vec![machine.coefficients.ncols() as f64 + 1.0]);
        field("total_sv", vec![machine.coefficients.nrows() as f64]);
        field("rho", machine.rho.clone());
        if machine.kind.classifies() {
            field("label", machine.labels.iter().map(|&label| label.into()).collect());
        }
        match &machine.calibration {
            Some(Calibration::Sigmoids(sigmoids)) => {
                field("probA", sigmoids.iter().map(|sigmoid| sigmoid.slope).collect());
                field("probB", sigmoids.iter().map(|sigmoid| sigmoid.offset).collect());
            }
            Some(Calibration::Laplace(scale)) => field("probA", vec![*scale]),
            Some(Calibration::Marks(marks)) => field("prob_density_marks", marks.clone()),
            None => {}
        }
        if machine.kind.classifies() {
            field("nr_sv", machine.counts.iter().map(|&count| count as f64).collect());
        }
        field("SV", Vec::new());
        out.write_all(&header)?;
        write_lines(out, machine.coefficients.view(), &self.vectors)?;
        notes::write(out, &self.notes)
    }
}
