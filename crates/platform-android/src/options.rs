use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use machine_noise::Temperature;

/// Which device to use, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The adb program.
    pub adb: PathBuf,
    /// The device's serial. Without it there must be just one device.
    pub serial: Option<String>,
    /// How long a lost device is waited for, clean-up included: 10 s, unless changed.
    pub patience: Duration,
    /// Where to save each run's logcat.
    pub logcat_folder: Option<PathBuf>,
    /// No run starts while any sensor is above this many degrees Celsius.
    pub max_temperature: Option<f64>,
    /// How long one wait for that may take: 15 minutes, unless changed.
    pub cooling_patience: Duration,
}

impl Options {
    /// The options for the only device.
    pub fn new(adb: impl Into<PathBuf>) -> Self {
        Self {
            adb: adb.into(),
            serial: None,
            patience: Duration::from_secs(10),
            logcat_folder: None,
            max_temperature: None,
            cooling_patience: Duration::from_secs(900),
        }
    }
}

/// Something that the user should know, and that stops nothing. It displays as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// The shell is not root.
    NoRoot,
    /// These CPUs did not take the governor.
    Untuned(String),
    /// An earlier run was killed before it could clean up.
    Recovered,
    /// A call broke off, and the device answers again. Any run that it was in starts again.
    Returned,
    /// A run waits, since the device is this hot.
    Cooling(Temperature),
    /// There is a temperature limit, and nothing to hold it against.
    NoThermometer,
    /// A logcat was not saved, for this reason.
    NoLogcat(String),
}

impl fmt::Display for Notice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoRoot => {
                write!(out, "the device gives no root, so it runs untuned: expect more noise")
            }
            Self::Untuned(cpus) => {
                write!(out, "the device would not set the performance governor on {cpus}")
            }
            Self::Recovered => {
                write!(out, "a killed run left its settings on the device; they will be put back")
            }
            Self::Returned => {
                write!(
                    out,
                    "a call to the device broke off; it answers again, so it is set up afresh for this run"
                )
            }
            Self::Cooling(heat) => write!(out, "waiting for the device to cool from {heat}"),
            Self::NoThermometer => {
                write!(out, "the device reports no temperature, so no run waits for it to cool")
            }
            Self::NoLogcat(reason) => write!(out, "a logcat was not saved: {reason}"),
        }
    }
}
