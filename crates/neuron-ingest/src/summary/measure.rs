//! What is known of one program on one rank, from one source.

use super::device::Reading;
use super::executions::Executions;

pub(super) struct Measure<'a> {
    pub(super) subject: Subject,
    pub(super) worker: Option<&'a str>,
    pub(super) rank: Option<u32>,
    pub(super) evidence: Evidence,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Subject {
    /// An index into the run's NEFFs: the first of that program's copies.
    Neff(usize),
    /// A program whose NEFF is not there: its name, and the runtime's id for it.
    Absent(String, String),
}

pub(super) enum Evidence {
    Device {
        readings: Vec<Reading>,
        is_replay: bool,
        is_cold: bool,
    },
    System {
        executions: Executions,
        instance_type: Option<String>,
    },
    /// Its trace cannot be read.
    Lost,
}
