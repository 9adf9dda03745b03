//! `millrace devices`: what `--device` can name on this machine.

use millrace::device::Choice;
use millrace::{Error, Result};

use super::format::Cell;
use super::run::Run;

pub fn list(run: &mut Run) -> Result<()> {
    // A device that is named must exist, here as in every command.
    if run.options.device.choice.is_some() {
        run.compute(|_| Ok(()))?;
    }
    let row = |(choice, found): (Choice, Result<String>)| -> [Cell; 3] {
        let (usable, description) = match found {
            Ok(description) => ("yes", description),
            Err(Error::Device { cause, .. }) => ("no", cause),
            Err(other) => ("no", other.to_string()),
        };
        [choice.to_string().into(), usable.into(), description.into()]
    };
    let rows: Vec<_> = Choice::survey(&run.options.device.simulation()?).into_iter().map(row).collect();
    let format = run.options.format;
    run.print(|out| format.write(out, ["device", "usable", "description"], &rows))
}
