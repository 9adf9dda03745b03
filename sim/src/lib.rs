//! The millrace card, simulated cycle by cycle.
//!
//! A [`Card`] steps the engine's own circuit, one clock at a time, behind a model of its [`Link`].
//!
//! ```
//! use millrace_hdl::command;
//! use millrace_sim::{Card, Settings};
//!
//! let mut card = Card::new(&Settings::default())?;
//! let mut words = Vec::new();
//! command::load_queries(&mut words, &card.description(), [[(3, 2.0)]])?;
//! command::row(&mut words, None, [(3, 21.0)]);
//! let mut reply = [0];
//! card.exchange(&[&words], &mut reply)?;
//! assert_eq!(f64::from_bits(reply[0]), 42.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod card;
mod link;
mod waveform;

use std::path::PathBuf;

pub use card::Card;
pub use link::Link;

/// What to simulate. The default is the ECPIX-5 board on a gigabit cable.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Dot-product lanes, from 1 to 240.
    pub lanes: usize,
    /// MI cores: 1, 2, 4 or 8.
    pub cores: usize,
    /// The engine's clock, which turns the link's speed and latency into cycles.
    pub clock_hz: f64,
    /// The link between host and card.
    pub link: Link,
    /// Where to write a VCD waveform.
    pub trace: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { lanes: 12, cores: 1, clock_hz: 120e6, link: Link::default(), trace: None }
    }
}

/// Why a card could not be made, or an exchange failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No engine has the size asked for.
    #[error(transparent)]
    Size(#[from] millrace_hdl::command::Error),
    /// A clock or link that cannot be simulated.
    #[error("the simulated {name} must be {range}, not {value}")]
    Setting {
        /// The setting.
        name: &'static str,
        /// The values it may have.
        range: &'static str,
        /// The value it has.
        value: f64,
    },
    /// The waveform could not be written.
    #[error("cannot write the waveform {}: {cause}", path.display())]
    Trace {
        /// The waveform's file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The engine raised its fault output.
    #[error("the engine refused the command {header:#018x} at word {position}")]
    Malformed {
        /// The header's place in the input, from 0.
        position: usize,
        /// The header.
        header: u64,
    },
    /// The input ended inside a command.
    #[error("the words end in the middle of the command that starts at word {position}")]
    CutOff {
        /// The header's place in the input, from 0.
        position: usize,
    },
    /// The reply does not fit its buffer exactly.
    #[error("the commands gave a reply of {actual} words, but {expected} were expected")]
    ReplyLength {
        /// The length of the buffer.
        expected: usize,
        /// The length of the reply.
        actual: usize,
    },
}
