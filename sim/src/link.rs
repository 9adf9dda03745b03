//! A full-duplex link with a bandwidth and a latency.

use std::time::Duration;

use crate::Error;

/// The link between host and card. Both directions have these figures, and do not share them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// The bandwidth. Infinity leaves only the limit of the circuit's ports.
    pub bytes_per_second: f64,
    /// The time a word takes from one end to the other.
    pub latency: Duration,
}

impl Default for Link {
    /// Gigabit Ethernet's line rate, on a direct cable.
    fn default() -> Self {
        Self { bytes_per_second: 125e6, latency: Duration::from_micros(10) }
    }
}

/// A link's figures in clock cycles.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    byte: f64,
    latency: f64,
}

impl Timing {
    /// Refuses figures that would keep the simulator waiting for hours.
    pub fn new(link: Link, clock_hz: f64) -> Result<Self, Error> {
        let latency = link.latency.as_secs_f64();
        for (name, range, value, allowed) in [
            ("clock", "from 1e6 to 1e9 Hz", clock_hz, 1e6..=1e9),
            ("bandwidth", "at least 1e6 bytes a second", link.bytes_per_second, 1e6..=f64::INFINITY),
            ("latency", "at most 0.01 s", latency, 0.0..=0.01),
        ] {
            if !allowed.contains(&value) {
                return Err(Error::Setting { name, range, value });
            }
        }
        Ok(Self { byte: (clock_hz / link.bytes_per_second).max(1.0 / 8.0), latency: (latency * clock_hz).round() })
    }

    /// Whether word `position` of the input has reached the card, `now` cycles into an exchange.
    /// The host sends without a pause, and the card buffers what the engine has not yet taken.
    pub fn has_arrived(self, position: usize, now: f64) -> bool {
        self.latency + (position + 1) as f64 * 8.0 * self.byte <= now
    }
}

/// One direction of a link. A sender that waits until it is free is stalled by it.
pub(crate) struct Wire {
    timing: Timing,
    /// When the last byte will have been sent.
    sent: f64,
}

impl Wire {
    pub fn new(timing: Timing) -> Self {
        Self { timing, sent: 0.0 }
    }

    /// Whether more bytes can start during this cycle.
    pub fn is_free(&self, now: f64) -> bool {
        self.sent < now + 1.0
    }

    pub fn send(&mut self, bytes: usize, now: f64) {
        self.sent = self.sent.max(now) + bytes as f64 * self.timing.byte;
    }

    /// When the far end has the last byte.
    pub fn delivered(&self) -> f64 {
        self.sent + self.timing.latency
    }
}
