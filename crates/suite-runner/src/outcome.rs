use platform_desktop::GovernorError;
use result_tracker::{JournalError, Origin, Results, Role};

use crate::{Schedule, Side};

/// What came of running a schedule.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The results of the only side, or of the last, however the runs ended.
    pub primary: Results,
    /// Those of the sides before it, with the baseline first.
    pub earlier: Vec<Results>,
    /// Why the runs could not go on. The results' errors then name what was not run.
    pub stop: Option<Stop>,
}

impl Outcome {
    /// Each side's results, in order.
    pub fn sides(&self) -> impl Iterator<Item = &Results> {
        self.earlier.iter().chain([&self.primary])
    }

    /// The same, to keep.
    pub fn into_sides(self) -> Vec<Results> {
        self.earlier.into_iter().chain([self.primary]).collect()
    }

    /// The first side's results, if there are several sides.
    pub fn baseline(&self) -> Option<&Results> {
        self.earlier.first()
    }

    /// Whether everything ran and gave a value.
    pub fn is_success(&self) -> bool {
        self.stop.is_none() && self.sides().all(|results| results.errors().is_empty())
    }

    /// Records in each side's results the invocations that they come from.
    pub(crate) fn add_origins(&mut self, schedule: &Schedule, origins: &[Origin]) {
        let count = self.earlier.len() + 1;
        let sides = self.earlier.iter_mut().chain([&mut self.primary]);
        for (side, results) in Side::all(count).zip(sides) {
            let role = if side.is_baseline() { Role::Baseline } else { Role::Candidate };
            let line =
                |job: &crate::Job| (job.name(), schedule.masked(&job.commands[side.place()]));
            // Each invocation ran the same commands, so the first speaks for all.
            let mut commands = schedule.jobs().map(line).collect();
            let engine = &schedule.options.sides[side.place()];
            let masked = |(name, value): &(String, String)| {
                let pair = schedule.secrets.mask(&format!("{name}={value}"));
                (name.clone(), pair.split_once('=').unwrap_or_default().1.to_owned())
            };
            for mut origin in origins.iter().cloned() {
                origin.side = engine.name.as_ref().map(|_| schedule.name_of(side));
                origin.parameters = engine.parameters.iter().map(masked).collect();
                origin.revision.clone_from(&engine.revision);
                origin.recipe = schedule.secrets.mask_arguments(&engine.recipe);
                origin.role = (count > 1).then_some(role);
                origin.commands = std::mem::take(&mut commands);
                results.add_origin(origin);
            }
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
    /// The runs are over, but the machine is not as it was.
    #[error("the governors are not back as they were: {0}")]
    Governors(GovernorError),
    /// The tick processor failed, in the way described.
    #[error("the tick processor {0}")]
    TickProcessor(String),
}
