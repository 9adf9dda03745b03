//! The VCD file.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use millrace_hdl::engine::Engine;
use millrace_hdl::rtl::{Clock, Part};
use rust_hdl_core::vcd_probe::{VCDProbe, write_vcd_change, write_vcd_header};

use crate::Error;

/// rust-hdl's recorder keeps its writer and panics if that fails, so it gets this shared buffer.
#[derive(Clone, Default)]
struct Spool(Arc<Mutex<Vec<u8>>>);

impl Spool {
    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Records every signal of one engine, which must stay at one address.
pub(crate) struct Waveform {
    path: PathBuf,
    file: BufWriter<File>,
    spool: Spool,
    /// Absent only while rust-hdl has it.
    recorder: Option<VCDProbe<Spool>>,
    period_ps: f64,
    /// The first failure since the last flush.
    status: io::Result<()>,
}

impl Waveform {
    pub fn create(path: &Path, engine: &Part<Engine>, clock_hz: f64) -> Result<Self, Error> {
        let file = File::create(path).map_err(|cause| Error::Trace { path: path.into(), cause })?;
        let spool = Spool::default();
        Ok(Self {
            path: path.into(),
            file: BufWriter::new(file),
            recorder: Some(write_vcd_header(spool.clone(), engine)),
            spool,
            period_ps: 1e12 / clock_hz,
            status: Ok(()),
        })
    }

    /// Simulates cycle number `cycle`, and records its low half and the edge that ends it.
    pub fn tick(&mut self, engine: &mut Part<Engine>, cycle: u64) {
        for (clock, phase) in [(Clock::Low, 0.0), (Clock::Rising, 0.5)] {
            engine.clock.next = clock;
            engine.tick();
            if self.status.is_ok() {
                self.status = self.record(engine, (cycle as f64 + phase) * self.period_ps);
            }
        }
    }

    fn record(&mut self, engine: &Part<Engine>, picoseconds: f64) -> io::Result<()> {
        if let Some(mut recorder) = self.recorder.take() {
            recorder.timestamp(picoseconds.round() as u64)?;
            self.recorder = Some(write_vcd_change(recorder, engine));
        }
        self.file.write_all(&std::mem::take(&mut *self.spool.bytes()))
    }

    /// Brings the file up to date, or reports why some cycles are missing from it.
    pub fn flush(&mut self) -> Result<(), Error> {
        std::mem::replace(&mut self.status, Ok(()))
            .and_then(|()| self.file.flush())
            .map_err(|cause| Error::Trace { path: self.path.clone(), cause })
    }
}
