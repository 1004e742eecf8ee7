//! What changed between two runs, and why.

mod causes;
mod matching;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::causes::{EngineChange, OpcodeChange};
use crate::{Program, Summary};

/// A program in two runs. Its ranks are not independent samples, so a change is a plain ratio, with
/// no claim that it is more than noise.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Change<'a> {
    /// The program's name in the first run, or else in the second.
    pub name: &'a str,
    /// The program in the first run, if it is there.
    pub baseline: Option<&'a Program>,
    /// Likewise in the second.
    pub candidate: Option<&'a Program>,
    /// Why the two are taken for one program.
    pub matched_by: Option<Match>,
    has_other_signature: bool,
}

/// How a program was found in the other run. They are tried in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Match {
    /// It is the same NEFF.
    Content,
    /// Its inputs and outputs have the same types and shapes, and no other program's do. If several
    /// do, it also has the same name.
    Signature,
    /// It has the same name, and that is no compiler's default.
    Name,
    /// Each run has only one program.
    Alone,
}

impl Match {
    /// In a word or two.
    pub fn label(self) -> &'static str {
        match self {
            Self::Content => "content",
            Self::Signature => "signature",
            Self::Name => "name",
            Self::Alone => "being alone",
        }
    }
}

/// Matches the programs of two runs, in the order of their names. It reads the NEFFs that differ.
pub fn diff<'a>(baseline: &'a Summary, candidate: &'a Summary) -> Vec<Change<'a>> {
    let mut changes = matching::match_all(&baseline.programs, &candidate.programs);
    changes.sort_by_key(|change| change.name);
    changes
}

impl Change<'_> {
    /// The candidate's time over the baseline's.
    pub fn time_ratio(&self) -> Option<f64> {
        Some(self.candidate?.figures.seconds / self.baseline?.figures.seconds)
    }

    /// Whether it has a [`failure`](Self::failure).
    pub fn fails(&self, percent: f64) -> bool {
        self.failure(percent).is_some()
    }

    /// A phrase, if it takes more than `percent` longer, or cannot be said not to.
    pub fn failure(&self, percent: f64) -> Option<String> {
        let Some(candidate) = self.candidate else { return Some("is missing".to_owned()) };
        // The margin keeps exactly `percent` from failing by a rounding error.
        if self.time_ratio().is_some_and(|ratio| ratio > 1.0 + percent / 100.0 + 1e-12) {
            return Some(format!("is more than {percent}% slower"));
        }
        let baseline = self.baseline?;
        let doubt = if has_lost_a_rank(baseline, candidate) {
            "is missing on some rank"
        } else if candidate.has_unended_execution && !baseline.has_unended_execution {
            "has an execution that never ended"
        } else if baseline.is_cold && !candidate.is_cold {
            "has only a cold baseline, which could hide a slowdown"
        } else {
            return None;
        };
        Some(doubt.to_owned())
    }

    /// How the two sides were not measured alike, or may not be one program, each as a phrase.
    pub fn caveats(&self) -> Vec<String> {
        let Some(sides @ [baseline, candidate]) = self.sides() else { return Vec::new() };
        let mut caveats = Vec::new();
        if self.has_other_signature {
            caveats.push(
                "their inputs or outputs differ, so they may not do the same work".to_owned(),
            );
        }
        if baseline.is_replay != candidate.is_replay {
            caveats.push("only one side is a replay".to_owned());
        }
        if baseline.is_cold != candidate.is_cold {
            caveats.push("only one side is a cold first execution".to_owned());
        }
        let [first, second] = sides.map(|side| side.ranks.len());
        if first != second {
            caveats.push(format!("the sides have {first} and {second} ranks"));
        }
        let [first, second] =
            sides.map(|it| Vec::from_iter(it.instance_types.iter().cloned()).join(", "));
        if first != second && !first.is_empty() && !second.is_empty() {
            caveats.push(format!("the sides ran on {first} and on {second}"));
        }
        caveats
    }

    /// How each engine's busy time changed, and the time when all were `idle`, largest change first.
    pub fn engines(&self) -> Vec<EngineChange> {
        self.sides().map(causes::engines).unwrap_or_default()
    }

    /// How the time of each engine's opcodes changed, largest change first.
    pub fn opcodes(&self) -> Vec<OpcodeChange> {
        self.sides().map(causes::opcodes).unwrap_or_default()
    }

    fn sides(&self) -> Option<[&Program; 2]> {
        Some([self.baseline?, self.candidate?])
    }
}

/// The slowest may be among those that the candidate lacks. A job may get other cores, but a capture's
/// ranks keep their numbers.
fn has_lost_a_rank(baseline: &Program, candidate: &Program) -> bool {
    let [before, after] = [baseline, candidate]
        .map(|side| BTreeSet::from_iter(side.ranks.iter().map(|it| it.rank.unwrap_or(0))));
    let are_replays = baseline.is_replay && candidate.is_replay;
    candidate.ranks.len() < baseline.ranks.len() || are_replays && !before.is_subset(&after)
}
