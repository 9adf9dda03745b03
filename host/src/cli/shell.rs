//! What a shell needs to know of the command: completions and man pages.

use std::path::PathBuf;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use millrace::{Error, Result};

use super::{Cli, Run};

#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, run: &mut Run) -> Result<()> {
        // `generate` panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "millrace", &mut script);
        run.print(|out| out.write_all(&script))
    }
}

#[derive(Args)]
pub struct Manual {
    /// The folder for the pages, such as ~/.local/share/man/man1
    folder: PathBuf,
}

impl Manual {
    pub fn run(self, run: &mut Run) -> Result<()> {
        let write = || {
            std::fs::create_dir_all(&self.folder).and_then(|()| clap_mangen::generate_to(Cli::command(), &self.folder))
        };
        run.write(|| write().map_err(Error::io(&self.folder)))
    }
}
