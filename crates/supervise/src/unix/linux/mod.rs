//! What only Linux needs, or offers.

mod apart;
mod family;
mod lifeline;
mod strays;
mod survey;

pub(super) use self::apart::{launch_failure, spawn_apart};
pub(super) use self::family::{kill_members, members};
pub(super) use self::lifeline::Lifeline;
pub(super) use self::strays::{Strays, kill_writers};
pub(super) use self::survey::Survey;
