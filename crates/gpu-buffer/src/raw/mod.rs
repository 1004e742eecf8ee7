//! All the crate's `unsafe`. What these modules offer to the rest of it is safe to call.

mod copy;
pub(crate) mod halves;
mod lane;
pub(crate) mod layout;
pub(crate) mod plain;
pub(crate) mod process;
pub(crate) mod reader;
pub(crate) mod roster;
mod storage;
#[cfg(not(loom))]
pub(crate) mod system;
#[cfg(all(any(target_os = "linux", target_os = "android"), not(loom)))]
pub(crate) mod thread;
