//! Runs benchmarks on an Android device over adb, and leaves it as it was.
//!
//! ```no_run
//! use platform_android::{Android, Options};
//! use supervise::{CancelToken, Invocation, Platform, Staging};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let cancel = CancelToken::new();
//! let mut device = Android::connect(Options::new("adb"), &cancel, |_notice| {})?;
//! let mut run = Invocation::new("/out/d8", ["run.js"]);
//! run.folder = Some("/suite".into());
//!
//! let needs = [Staging::new("/out/d8".into(), "/suite".into(), vec!["/suite/*".into()])];
//! let output = device.stage(&needs, &cancel).and_then(|()| device.run(&run, &cancel));
//! device.restore()?;
//! assert!(!output?.stdout.is_empty());
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod adb;
mod android;
mod benchmark;
mod choose;
mod claim;
mod cooling;
mod error;
mod layout;
mod logcat;
mod options;
mod shell;
mod survey;

pub use android::Android;
pub use error::Error;
pub use options::{Notice, Options};

/// All that we put on a device is in here.
const FOLDER: &str = "/data/local/tmp/v8";
