//! Devices by name.
//!
//! ```
//! use millrace::device::{Choice, Simulation};
//!
//! let device = "sim".parse::<Choice>()?.open(&Simulation::default())?;
//! assert_eq!(device.entropy_sums(&[&[2, 4]])?, [10.0]);
//! # Ok::<(), millrace::Error>(())
//! ```

use std::fmt;
use std::str::FromStr;

use super::{Card, Cpu, Device, Simulation, opencl};
use crate::{Error, Result};

/// A device, as `--device` names it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Choice {
    /// `cpu`: this processor.
    #[default]
    Cpu,
    /// `sim`: the simulated card.
    Sim,
    /// `opencl:N`: the device at that place, from 0, among all that the system's OpenCL loader
    /// lists. Plain `opencl` is the first of them that is a card.
    OpenCl(Option<usize>),
}

impl FromStr for Choice {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown =
            || Error::Invalid(format!("there is no device {name:?}; the devices are cpu, sim and opencl[:N]"));
        match name.to_ascii_lowercase().as_str() {
            "cpu" => Ok(Self::Cpu),
            "sim" => Ok(Self::Sim),
            "opencl" => Ok(Self::OpenCl(None)),
            other => {
                let place = other.strip_prefix("opencl:").and_then(|place| place.parse().ok());
                Ok(Self::OpenCl(Some(place.ok_or_else(unknown)?)))
            }
        }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cpu => write!(out, "cpu"),
            Self::Sim => write!(out, "sim"),
            Self::OpenCl(None) => write!(out, "opencl"),
            Self::OpenCl(Some(place)) => write!(out, "opencl:{place}"),
        }
    }
}

impl Choice {
    /// Opens this device and no other. Only `sim` heeds `simulation`.
    pub fn open(&self, simulation: &Simulation) -> Result<Box<dyn Device>> {
        Ok(match *self {
            Self::Cpu => Box::new(Cpu::new()),
            Self::Sim => Box::new(Card::simulated(simulation)?),
            Self::OpenCl(place) => Box::new(self.listed_card(place)?),
        })
    }

    /// Every device of this machine: what it is, or why it cannot be used.
    pub fn survey(simulation: &Simulation) -> Vec<(Self, Result<String>)> {
        let cpu = format!("this processor: {} threads, {}", rayon::current_num_threads(), Cpu::new().instructions());
        let sim = Card::simulated(simulation).map(|card| card.to_string());
        let mut found = vec![(Self::Cpu, Ok(cpu)), (Self::Sim, sim)];
        match opencl::listed() {
            Ok(devices) => found.extend((0..devices.len()).map(|place| {
                let choice = Self::OpenCl(Some(place));
                let card = choice.listed_card(Some(place));
                (choice, card.map(|card| card.to_string()))
            })),
            Err(error) => found.push((Self::OpenCl(None), Err(Self::OpenCl(None).fault(opencl::explain(error))))),
        }
        found
    }

    fn listed_card(&self, place: Option<usize>) -> Result<Card> {
        let devices = opencl::listed().map_err(|error| self.fault(opencl::explain(error)))?;
        let missing = |what: &str| self.fault(format!("the OpenCL loader lists {what}; see `millrace devices`"));
        let place =
            place.or_else(|| devices.iter().position(Card::is_card)).ok_or_else(|| missing("no millrace card"))?;
        let device = *devices.get(place).ok_or_else(|| missing("no device with that number"))?;
        if !Card::is_card(&device) {
            return Err(self.fault(format!("{} is not a millrace card", device.name().unwrap_or_default())));
        }
        Card::open(Self::OpenCl(Some(place)).to_string(), device)
    }

    fn fault(&self, cause: String) -> Error {
        Error::Device { device: self.to_string(), cause }
    }
}
