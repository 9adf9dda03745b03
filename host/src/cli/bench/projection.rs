//! The rows that the performance model adds to the table.

use millrace::Result;
use millrace::device::Cpu;
use millrace::device::model::{Platform, Projection, project};

use super::measure::{COLUMNS, Job};
use crate::cli::format::Cell;

/// A row for each card, with nothing under the columns that only a run can fill.
pub fn rows(job: &dyn Job) -> Result<Vec<[Cell<'static>; COLUMNS.len()]>> {
    let platforms = Platform::all();
    let projections = project(&platforms, &Cpu::new(), |projector| job.project(projector))?;
    let row = |(platform, projection): (&Platform, Projection)| {
        let Projection { cycles, seconds, multiply_adds, limit } = projection;
        let utilisation = multiply_adds as f64 / (platform.engine.lanes as f64 * cycles as f64);
        COLUMNS.map(|column| match column {
            "job" => job.name().into(),
            "device" => format!("projected {}", platform.name).into(),
            "cycles" => cycles.into(),
            "utilisation" if multiply_adds > 0 => Cell::Fixed(utilisation, 3),
            "projected_seconds" => seconds.into(),
            "limit" if cycles > 0 => limit.to_string().into(),
            _ => Cell::Empty,
        })
    };
    Ok(platforms.iter().zip(projections).map(row).collect())
}

/// What those rows assume.
pub fn legend() -> String {
    let line = |card: Platform| format!("\n  {}: {card}; its block has {} queries.", card.name, card.engine.batch());
    let cards = Platform::all().map(line).concat();
    format!("projected: from a model, not from a run; the link is counted, and the host's work is not.{cards}")
}
