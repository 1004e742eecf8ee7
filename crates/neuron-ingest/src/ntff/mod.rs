//! Device traces. AWS does not document them, so what does not look as expected is not trusted.

mod coverage;
mod header;
mod layout;
mod opcodes;
mod packets;
mod profile;
mod proto;
mod records;
mod restarts;
mod span;

pub(crate) use header::Header;
pub(crate) use layout::{ENGINES, Layout, Unreadable, unknown};
pub(crate) use opcodes::{WAIT, name_of};
pub(crate) use profile::{DMA, Profile, profile_of};
pub(crate) use records::Records;
pub(crate) use span::Span;
