//! The file that a buffer can live in.

pub(crate) mod create;
pub(crate) mod header;
pub(crate) mod recover;
