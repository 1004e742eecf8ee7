//! Waiting and locking, on the system's primitives or on loom's.

mod bell;
mod deadline;
mod event;
mod lock;
#[cfg_attr(loom, path = "model.rs")]
#[cfg_attr(not(loom), path = "real.rs")]
mod primitives;

pub(crate) use bell::Bell;
pub(crate) use deadline::Deadline;
pub(crate) use event::Event;
pub(crate) use lock::{Holding, lock, try_lock};
#[cfg(loom)]
pub use primitives::end_thread;
pub(crate) use primitives::*;
