use result_tracker::{JournalError, Origin, Results, Role};

use crate::{Schedule, Side};

/// What came of running a schedule.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The primary side's results, however the runs ended.
    pub primary: Results,
    /// The secondary side's, if there is one.
    pub secondary: Option<Results>,
    /// Why the runs could not go on. The results' errors then name what was not run.
    pub stop: Option<Stop>,
}

impl Outcome {
    /// Whether everything ran and gave a value.
    pub fn is_success(&self) -> bool {
        let mut sides = std::iter::once(&self.primary).chain(&self.secondary);
        self.stop.is_none() && sides.all(|results| results.errors().is_empty())
    }

    /// Records in each side's results the sittings that they come from, with that side's role and
    /// its commands in `schedule`.
    pub fn add_origins(&mut self, schedule: &Schedule, origins: &[Origin]) {
        let record = |results: &mut Results, side: Side, role: Option<Role>| {
            let commands = schedule.jobs().flat_map(|job| {
                let own = job.commands.iter().filter(move |(own, _)| *own == side);
                own.map(move |(_, command)| (job.runnable.name(), command.to_string()))
            });
            // Each sitting ran the same commands, so the first speaks for all.
            let mut commands = commands.collect();
            for mut origin in origins.iter().cloned() {
                (origin.role, origin.commands) = (role, std::mem::take(&mut commands));
                results.add_origin(origin);
            }
        };
        record(
            &mut self.primary,
            Side::Primary,
            self.secondary.is_some().then_some(Role::Candidate),
        );
        if let Some(results) = &mut self.secondary {
            record(results, Side::Secondary, Some(Role::Baseline));
        }
    }
}

/// A fault of the surroundings, as opposed to a benchmark's.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// The token was cancelled.
    #[error("interrupted")]
    Interrupted,
    /// The platform could not stage, run or restore.
    #[error(transparent)]
    Platform(#[from] supervise::Error),
    /// A finished run could not be added to the journal.
    #[error(transparent)]
    Journal(#[from] JournalError),
    /// The tick processor failed, in the way described.
    #[error("the tick processor {0}")]
    TickProcessor(String),
}
