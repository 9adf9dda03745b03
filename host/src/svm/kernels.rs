//! The kernel values of one job, in each precision that is on offer.

use super::Gram;
use super::precomputed::Lookup;
use crate::data::{Origin, Points};
use crate::device::{Device, Exact, Kernel, KernelBlocks, Narrow};

pub(super) struct Kernels<'a> {
    pub exact: Box<dyn KernelBlocks<f64> + 'a>,
    pub narrow: Option<Narrow<'a>>,
    /// What the blocks are asked for. Those that only look values up ignore it.
    pub kernel: Kernel,
}

impl<'a> Kernels<'a> {
    pub fn new(device: &'a dyn Device, gram: Gram, queries: &Points, rows: &Points) -> Self {
        match gram {
            Gram::Kernel(kernel) => {
                Self { exact: Box::new(Exact(device)), narrow: Narrow::of(device, kernel, queries, rows), kernel }
            }
            Gram::Precomputed => Self { exact: Box::new(Lookup), narrow: None, kernel: Kernel::Linear },
        }
    }

    /// All that the solver's decisions take from the device.
    pub fn traits(&self, points: &Points) -> [f64; 6] {
        let exact =
            [self.exact.batch() as f64, self.exact.cost(points), u8::from(self.exact.collapses_linear_sums()).into()];
        let narrow =
            self.narrow.map_or([0.0; 3], |own| [own.blocks.batch() as f64, own.blocks.cost(points), own.error]);
        bytemuck::cast([exact, narrow])
    }
}

impl Gram {
    pub(super) fn origin(self) -> Origin {
        match self {
            Self::Kernel(kernel) => kernel.origin(),
            Self::Precomputed => Origin::Zero,
        }
    }
}
