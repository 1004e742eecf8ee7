//! What the operating system does for us. Nothing here knows of buffers.

mod fence;
#[cfg_attr(any(target_os = "linux", target_os = "android"), path = "linux.rs")]
#[cfg_attr(not(any(target_os = "linux", target_os = "android")), path = "portable.rs")]
mod threads;

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "no_signals.rs")]
mod host;
mod thread_state;

pub(crate) use fence::{heavy_fence, light_fence, prepare_heavy_fence};
pub use host::uncancellable;
pub(crate) use host::{BlockedSignals, at_exit, at_fork, complain, longest_file, page_size};
pub(crate) use thread_state::with_own;
pub(crate) use threads::{
    JoinHandle, Sleeper, advise, free_at_thread_exit, has_ended, nap, spawn, thread_id,
};
