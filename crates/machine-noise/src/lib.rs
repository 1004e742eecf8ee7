//! Says what makes a Linux machine or an Android device noisy, from its `/sys` and `/proc`.
//!
//! ```
//! use machine_noise::{Cause, Snapshot};
//!
//! let snapshot = Snapshot::parse("/sys/devices/system/cpu/smt/active 1\n");
//! let findings = snapshot.findings();
//! assert!(findings.iter().any(|it| it.cause == Cause::Smt && it.is_noisy == Some(true)));
//! ```
#![forbid(unsafe_code)]

mod findings;
mod heat;
mod snapshot;

pub use findings::{Cause, Finding};
pub use heat::Temperature;
pub use snapshot::{Governor, Snapshot};
