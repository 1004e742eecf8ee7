//! What a bisection needs from its caller.

use result_compare::{Pairing, Row, Settings};
use result_tracker::{Results, Revision};

/// Knows the history, and builds and runs its commits.
pub trait Lab {
    /// What ends a bisection.
    type Error;

    /// The commits from the last that `old` and `new` have in common to `new`, oldest first, each a
    /// parent of the next.
    fn line(&mut self, old: &str, new: &str) -> Result<Vec<Revision>, Self::Error>;

    /// Runs `commits` as the sides of so many rounds. Once a `trace` is chosen, only it is needed.
    fn measure(
        &mut self,
        commits: &[&Revision],
        rounds: u32,
        trace: Option<&[String]>,
    ) -> Result<Measured, Self::Error>;

    /// How to compare the ends. With a gate, they are run until it can decide.
    fn settings(&mut self, _ends: &[Results; 2]) -> Result<Settings, Self::Error> {
        Ok(Settings::new(Pairing::Paired))
    }

    /// Whether each of the ends' rows may be the trace to follow.
    fn choices(&mut self, rows: &[Row]) -> Result<Vec<bool>, Self::Error> {
        Ok(vec![true; rows.len()])
    }

    /// Hears how it goes.
    fn tell(&mut self, _event: Event<'_>) {}
}

/// What came of measuring some commits.
#[derive(Clone, Debug)]
pub enum Measured {
    /// Each one's results, in order.
    Sides(Vec<Results>),
    /// The commit with this hash does not build or run, for this reason.
    Unusable(String, String),
}

/// How long to go on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The pairs that the ends get before they are first compared: 6, unless set.
    pub least_runs: u32,
    /// The most pairs that go into proving that two commits differ: 120, unless set.
    pub max_runs: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self { least_runs: 6, max_runs: 120 }
    }
}

/// A turn that a bisection takes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named for what they hold")]
pub enum Event<'a> {
    /// The ends differ in this row, whose trace is followed from now on.
    Following { row: &'a Row },
    /// A commit is tried, among so many that are likeliest to hold the change.
    Trying { commit: &'a Revision, among: usize },
    /// A commit cannot be measured.
    Skipped { commit: &'a Revision, cause: &'a str },
    /// Two commits get more runs, because those so far leave a doubt.
    Rechecking { old: &'a Revision, new: &'a Revision },
    /// Two neighbours get fresh runs, to confirm the step between them.
    Confirming { old: &'a Revision, new: &'a Revision },
    /// The step is at a merge, whose branch is searched next.
    Entering { merge: &'a Revision },
}
