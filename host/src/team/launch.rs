//! Finding out whether a launcher has started this process as one of several.

use super::Team;
use crate::Result;

/// The variables in which a launcher gives the rank and their number: Open MPI's, that of MPICH and
/// of `srun --mpi=pmi2`, and that of `srun --mpi=pmix`.
const VARIABLES: [[&str; 2]; 3] =
    [["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"], ["PMI_RANK", "PMI_SIZE"], ["PMIX_RANK", "SLURM_STEP_NUM_TASKS"]];

impl Team {
    /// The rank that a launcher has given this process, and the number of ranks.
    pub fn announced() -> [usize; 2] {
        let number = |name| std::env::var(name).ok()?.parse().ok();
        VARIABLES.iter().find_map(|[rank, size]| Some([number(rank)?, number(size)?])).unwrap_or([0, 1])
    }

    /// Joins the other ranks, if a launcher has started any. It may be called once, and a team of
    /// several must be [closed](Self::close).
    pub fn launched() -> Result<Self> {
        match Self::announced()[1] {
            0 | 1 => Ok(Self::default()),
            #[cfg(feature = "mpi")]
            size => super::mpi::join(size),
            #[cfg(not(feature = "mpi"))]
            size => Err(crate::Error::Invalid(format!(
                "this millrace was built without its mpi feature, so {size} ranks would each do the whole job; build it with --features mpi"
            ))),
        }
    }
}
