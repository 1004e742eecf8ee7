//! Runs benchmarks on this machine, with their affinity, priority and address layout set.
//!
//! Those reach each child alone. [`Governors`] sets the whole machine, and puts it back.
//!
//! ```
//! use platform_desktop::{Desktop, Tuning};
//! use supervise::{CancelToken, Invocation, Platform};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut tuning = Tuning::default();
//! tuning.no_aslr = true;
//! // Settings that cannot be had are refused here, before anything runs.
//! let mut desktop = Desktop::new(tuning).unwrap_or_default();
//!
//! let output = desktop.run(&Invocation::new("echo", ["hello"]), &CancelToken::new())?;
//! assert_eq!(output.stdout, b"hello\n");
//! # Ok(()) }
//! ```

mod boot;
#[cfg(target_os = "linux")]
mod core_use;
mod cpu_list;
mod desktop;
mod governors;
mod machine;
#[cfg(target_os = "linux")]
mod page_cache;
#[cfg(target_os = "linux")]
mod shared_core;
mod tuning;

pub use boot::boot_time;
pub use cpu_list::{BadCpuList, CpuList};
pub use desktop::Desktop;
pub use governors::{GovernorError, Governors, SetGovernors};
pub use machine::{host_name, machine_facts};
pub use tuning::{Tuning, TuningError};
