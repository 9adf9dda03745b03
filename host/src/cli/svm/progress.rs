//! The time limit, and a line on the terminal with the gap that is left.

use std::io::{IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// The time between updates, and before the first: a quick run shows nothing.
const TICK: Duration = Duration::from_millis(250);

/// Back to the start of the line, and erase it.
const ERASE: &str = "\r\x1b[K";

pub struct Progress {
    start: Instant,
    limit: Option<Duration>,
    visible: bool,
    /// The tick at which the line was last drawn.
    drawn: AtomicU64,
    rounds: AtomicU64,
}

impl Progress {
    pub fn start(limit: Option<Duration>, quiet: bool) -> Self {
        Self {
            start: Instant::now(),
            limit,
            visible: !quiet && std::io::stderr().is_terminal(),
            drawn: 0.into(),
            rounds: 0.into(),
        }
    }

    pub fn is_out_of_time(&self) -> bool {
        self.limit.is_some_and(|limit| self.start.elapsed() >= limit)
    }

    pub fn round(&self, gap: f64) -> ControlFlow<()> {
        self.rounds.fetch_add(1, Ordering::Relaxed);
        let elapsed = self.start.elapsed();
        let tick = elapsed.div_duration_f64(TICK) as u64;
        if self.visible && self.drawn.fetch_max(tick, Ordering::Relaxed) < tick {
            let _ = write!(std::io::stderr(), "{ERASE}solving: {:.0} s, gap {gap:.2e}", elapsed.as_secs_f64());
        }
        if self.is_out_of_time() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn rounds(&self) -> u64 {
        self.rounds.load(Ordering::Relaxed)
    }

    pub fn clear(&self) {
        if self.drawn.load(Ordering::Relaxed) > 0 {
            let _ = write!(std::io::stderr(), "{ERASE}");
        }
    }
}
