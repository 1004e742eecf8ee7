use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use cli_support::tool::{Format, seconds};

use super::finite;

/// How to reach a device.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub(crate) struct DeviceFlags {
    /// The device's serial [default: $ANDROID_SERIAL, or the only one]
    #[arg(short, long, value_name = "SERIAL", help_heading = "Android")]
    pub(crate) device: Option<OsString>,
    /// The adb to use [default: the one on PATH]
    #[arg(long, value_name = "PATH", help_heading = "Android")]
    pub(crate) adb: Option<PathBuf>,
    /// How long to wait for a lost device, clean-up included
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds, help_heading = "Android")]
    pub(crate) device_wait: Duration,
}

/// What a run on a device takes besides.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub(crate) struct AndroidFlags {
    #[command(flatten)]
    pub(crate) device: DeviceFlags,
    /// Save each run's logcat here
    #[arg(long, value_name = "DIR", help_heading = "Android")]
    pub(crate) dump_logcats_to: Option<OsString>,
    /// Before each run, wait until no sensor of the device is above this
    #[arg(long, value_name = "CELSIUS", value_parser = finite, help_heading = "Android")]
    pub(crate) max_temperature: Option<f64>,
}

/// This machine, or a device.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub(crate) struct TargetFlags {
    /// Where this machine's sys, proc and run are
    #[arg(long, value_name = "DIR", default_value = "/")]
    pub(crate) system_root: PathBuf,
    /// Take a device, and not this machine. --device and --adb imply it
    #[arg(long, help_heading = "Android")]
    android: bool,
    #[command(flatten)]
    device: DeviceFlags,
}

#[derive(Args)]
pub(crate) struct DoctorFlags {
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(crate) format: Format,
    #[command(flatten)]
    pub(crate) target: TargetFlags,
}

impl TargetFlags {
    pub(crate) fn device(&self) -> Option<&DeviceFlags> {
        Some(&self.device).filter(|it| self.android || it.device.is_some() || it.adb.is_some())
    }
}
