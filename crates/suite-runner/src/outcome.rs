use result_tracker::{JournalError, Results};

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
