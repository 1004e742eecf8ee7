//! The halves, and who may touch which of their bytes. What these modules offer to the rest of the
//! crate is safe to call.

pub(crate) mod chain;
mod copy;
pub(crate) mod halves;
mod lane;
pub(crate) mod latest;
pub(crate) mod layout;
mod memory;
pub(crate) mod payload;
pub(crate) mod plain;
pub(crate) mod process;
pub(crate) mod reader;
pub(crate) mod record;
pub(crate) mod roster;
pub(crate) mod shortcuts;
pub(crate) mod storage;
pub(crate) mod writer;
