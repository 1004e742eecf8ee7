use std::io;
use std::path::PathBuf;
use std::time::Duration;

use machine_noise::Temperature;

/// Why nothing more can be run on a device.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum Error {
    /// adb lists none.
    #[error("adb sees no device; connect one, turn on USB debugging, and check `adb devices`")]
    NoDevice,
    /// adb lists more than one, and none was named.
    #[error("adb sees several devices: {}; choose one with --device or ANDROID_SERIAL", serials.join(", "))]
    SeveralDevices { serials: Vec<String> },
    /// adb does not list the one that was named.
    #[error("adb sees no device {serial}, only {}; check --device or ANDROID_SERIAL", serials.join(", "))]
    UnknownDevice { serial: String, serials: Vec<String> },
    /// It has not accepted this computer's key.
    #[error(
        "the device {serial} is unauthorised; unlock it, and accept its prompt to allow USB debugging"
    )]
    Unauthorised { serial: String },
    /// It is offline, or in another mode.
    #[error(
        "the device {serial} is not ready: adb says {state:?}; let it boot, plug it in again, or try `adb reconnect`"
    )]
    NotReady { serial: String, state: String },
    /// It went away, and did not come back in time.
    #[error("lost the device {serial}, which was not back to stay within {}s", patience.as_secs_f64())]
    Lost { serial: String, patience: Duration },
    /// Another run has it.
    #[error("another run-perf is using the device {serial}")]
    Busy { serial: String },
    /// A call of adb failed, or what it ran did.
    #[error("cannot {action}: {reason}")]
    Failed { action: &'static str, reason: String },
    /// A file of this machine's cannot be used.
    #[error("cannot {action} {}: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: io::Error },
    /// It did not cool in time.
    #[error("the device is still {heat} after {}s, above the limit of {limit} °C", waited.as_secs())]
    TooHot { heat: Temperature, limit: f64, waited: Duration },
    /// adb would not start.
    #[error(transparent)]
    Adb(#[from] supervise::Error),
    /// The token was cancelled.
    #[error("interrupted")]
    Cancelled,
}

pub(crate) fn file_error(
    action: &'static str,
    path: impl Into<PathBuf>,
) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::File { action, path: path.into(), cause }
}

impl From<Error> for supervise::Error {
    fn from(error: Error) -> Self {
        Self::Platform(error.into())
    }
}
