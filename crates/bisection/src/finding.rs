//! What a bisection found.

use result_compare::{Comparison, Row, Ruling};
use result_tracker::{Results, Revision};

/// All that came of a bisection.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bisection {
    /// The answer.
    pub finding: Finding,
    /// The results of the good commit, and of the bad one.
    pub ends: [Results; 2],
    /// Those, compared.
    pub comparison: Comparison,
    /// What any gate makes of that.
    pub ruling: Option<Ruling>,
    /// The place among the comparison's rows of the trace that was followed.
    pub followed: Option<usize>,
    /// The stretches that the commits which were measured cut the history into, oldest first.
    pub stretches: Vec<Stretch>,
    /// If the good commit is no ancestor of the bad one: the last commit that they have in common,
    /// and how much of their difference arose between that and the good one.
    pub on_good_branch: Option<(Revision, f64)>,
    /// The commits that could not be measured, each with the reason.
    pub skipped: Vec<(Revision, String)>,
}

/// The answer of a bisection.
#[derive(Clone, Debug)]
pub enum Finding {
    /// One of the ends cannot be measured, for this reason.
    UnusableEnd(String),
    /// The ends are shown not to differ, or a gate passes them.
    Same,
    /// The ends are not shown to differ, nor to be the same.
    Unproven,
    /// The good commit is no ancestor of the bad one, which is no different from this one, the last
    /// that they have in common.
    NotSince(Box<Revision>),
    /// A step is confirmed.
    Step(Box<Step>),
    /// No commit among these holds a fifth of the change.
    Spread(Vec<Revision>),
    /// The change is likely among these, but noise hides where.
    Unconfirmed(Vec<Revision>),
}

/// A change between two commits, with none between them that can be measured.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The last commit before it.
    pub before: Revision,
    /// The commits after that, oldest first. All but the last cannot be measured, so a lone one
    /// is the culprit.
    pub candidates: Vec<Revision>,
    /// From `before` to the last candidate.
    pub row: Row,
    /// How much of the ends' difference it is.
    pub share: f64,
    /// The merges that brought it in, the outermost first.
    pub merges: Vec<Revision>,
}

/// The commits between two that were measured.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stretch {
    /// The commit before them.
    pub from: Revision,
    /// The last of them.
    pub to: Revision,
    /// How many they are.
    pub commits: usize,
    /// How much of the ends' difference lies there.
    pub share: f64,
    /// The standard error of that.
    pub error: f64,
    /// Whether it is shown to hold a good part of the difference.
    pub has_change: bool,
    /// How many pairs that rests on.
    pub pairs: usize,
}

impl Finding {
    /// The commits that may have made the change, oldest first.
    pub fn candidates(&self) -> &[Revision] {
        match self {
            Self::Step(step) => &step.candidates,
            Self::Spread(commits) | Self::Unconfirmed(commits) => commits,
            Self::UnusableEnd(_) | Self::Same | Self::Unproven | Self::NotSince(_) => &[],
        }
    }

    /// The one that did, if that is confirmed.
    pub fn culprit(&self) -> Option<&Revision> {
        match (self, self.candidates()) {
            (Self::Step(_), [only]) => Some(only),
            _ => None,
        }
    }
}
