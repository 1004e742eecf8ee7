//! Runs a child process under a time-out, captures its output, and leaves nothing behind.
//!
//! On Unix each child leads a process group. A run ends when the child does, and what is left of
//! its group is killed. A time-out or a [`CancelToken`] sends TERM, and KILL two seconds later.
//! On Linux the group also dies if this process is killed. On Windows the child is in a job
//! object, which ends its descendants.
//!
//! ```
//! use std::time::Duration;
//! use supervise::{CancelToken, Ending, Invocation};
//!
//! # fn main() -> Result<(), supervise::Error> {
//! let mut invocation = Invocation::new("echo", ["$HOME stays as written"]);
//! invocation.timeout = Some(Duration::from_secs(30));
//!
//! let output = supervise::run(&invocation, &CancelToken::new())?;
//! assert_eq!(output.ending, Ending::Exited(0));
//! assert_eq!(output.stdout, b"$HOME stays as written\n");
//! # Ok(()) }
//! ```

mod cancel;
mod capture;
mod child;
mod error;
mod find;
mod invocation;
#[cfg(windows)]
mod job;
mod lines;
mod output;
mod platform;
mod server;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod system;

pub use cancel::{CancelToken, StopSignal};
pub use child::{Child, run, run_watched, run_with_input};
pub use error::Error;
pub use find::{find_tool, is_executable};
pub use invocation::Invocation;
pub use lines::run_by_lines;
pub use output::{Activity, Ending, Member, Output};
pub use platform::{CoreUse, Platform, RunName, SharedCore, Staging};
pub use server::{Ready, Server, ServerError, Stop, free_port};
#[cfg(unix)]
pub use system::is_signal_ignored;
