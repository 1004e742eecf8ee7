use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::estimate::ALPHA;
use crate::rare::{Evidence, Family};
use crate::{Caveat, Change, Comparison, Note, Row, SLACK, Verdict};

/// What a candidate must show to be merged.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gate {
    /// How much worse a trace may get, as a fraction of its baseline.
    pub allowance: f64,
    /// Other allowances, by trace name. A trace that has `None` is left out of the gate.
    pub exceptions: HashMap<String, Option<f64>>,
    /// Whether each interval must rule out anything worse.
    pub strict: bool,
}

/// What a [`Gate`] holds against a comparison. The lists are indexes into its rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ruling {
    /// The gate that ruled.
    pub gate: Gate,
    /// Traces that are shown to be worse than their allowance.
    pub regressed: Vec<usize>,
    /// Those that seem to be, without proof.
    pub suspected: Vec<usize>,
    /// Those that do not seem to be, though their interval allows it. They fail a strict gate.
    pub unproven: Vec<usize>,
    /// Those that no number of runs would decide: their values are in doubt, or they moved
    /// beyond the allowance and have no direction.
    pub unjudged: Vec<usize>,
    /// Those with nothing to compare.
    pub missing: Vec<usize>,
    /// How many traces it compared.
    pub compared: usize,
    /// What makes the results unfit to judge by: errors, lacking shards, or swapped sides.
    pub unfit: Vec<Caveat>,
    /// About how many runs would settle the open traces, if their estimates stay as they are.
    pub runs_to_decide: Option<usize>,
}

/// What a [`Ruling`] comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Decision {
    /// It holds nothing against the candidate.
    Passes,
    /// The evidence cannot decide.
    Undecided,
    /// A trace is shown to be worse than its allowance.
    Regressed,
    /// A trace is missing, the results are unfit, or nothing was compared.
    Incomplete,
}

/// Where one trace stands against its allowance.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Standing {
    Regressed,
    Suspected,
    Unproven,
    Cleared,
    Unjudged,
    Missing,
}

impl Gate {
    /// A gate that is not strict, and has one allowance for all traces.
    pub fn new(allowance: f64) -> Self {
        Self { allowance, exceptions: HashMap::new(), strict: false }
    }

    /// The allowance of the trace with this name, unless it is left out.
    pub fn allowance_for(&self, name: &str) -> Option<f64> {
        self.exceptions.get(name).copied().unwrap_or(Some(self.allowance))
    }

    /// Looks at each trace. The overall mean has no say.
    pub fn judge(&self, comparison: &Comparison) -> Ruling {
        let is_unfit = |caveat: &&Caveat| {
            matches!(caveat, Caveat::Errors(_) | Caveat::SomeShards | Caveat::Swapped)
        };
        let mut ruling = Ruling {
            gate: self.clone(),
            regressed: Vec::new(),
            suspected: Vec::new(),
            unproven: Vec::new(),
            unjudged: Vec::new(),
            missing: Vec::new(),
            compared: 0,
            unfit: comparison.caveats.iter().filter(is_unfit).cloned().collect(),
            runs_to_decide: None,
        };
        for (place, row) in comparison.rows.iter().enumerate() {
            let Some(allowance) = self.allowance_for(&row.name()) else { continue };
            if row.change.verdict == Verdict::New {
                ruling
                    .missing
                    .extend(self.loses_sight_of_parts(row, &comparison.rows).then_some(place));
                continue;
            }
            ruling.compared += 1;
            let standing = standing(row, allowance, comparison.family);
            match standing {
                Standing::Regressed => ruling.regressed.push(place),
                Standing::Suspected => ruling.suspected.push(place),
                Standing::Unproven => ruling.unproven.push(place),
                Standing::Unjudged => ruling.unjudged.push(place),
                Standing::Missing => ruling.missing.push(place),
                Standing::Cleared => {}
            }
            if standing == Standing::Suspected || (standing == Standing::Unproven && self.strict) {
                let runs = runs_to_decide(row, allowance, comparison.family);
                ruling.runs_to_decide = ruling.runs_to_decide.max(runs);
            }
        }
        ruling
    }

    /// A total with a new part cannot be compared, which matters if its old parts are not gated.
    fn loses_sight_of_parts(&self, row: &Row, rows: &[Row]) -> bool {
        let Some(group) = row.total_of() else { return false };
        let mut old_parts = rows
            .iter()
            .filter(|part| part.side == row.side && part.graphs.starts_with(group))
            .filter(|part| part.change.verdict != Verdict::New)
            .peekable();
        old_parts.peek().is_some()
            && old_parts.all(|part| self.allowance_for(&part.name()).is_none())
    }
}

impl Ruling {
    /// What it comes to.
    pub fn decision(&self) -> Decision {
        let is_unproven = self.gate.strict && !self.unproven.is_empty();
        if !self.missing.is_empty() || !self.unfit.is_empty() || self.compared == 0 {
            Decision::Incomplete
        } else if !self.regressed.is_empty() {
            Decision::Regressed
        } else if !self.suspected.is_empty() || !self.unjudged.is_empty() || is_unproven {
            Decision::Undecided
        } else {
            Decision::Passes
        }
    }

    /// Whether it holds nothing against the candidate.
    pub fn passes(&self) -> bool {
        self.decision() == Decision::Passes
    }
}

pub(crate) fn standing(row: &Row, allowance: f64, family: Family) -> Standing {
    let usual = &row.usual;
    if row.change.verdict == Verdict::Missing {
        return Standing::Missing;
    } else if row.flakiness == Evidence::Proven {
        return Standing::Regressed;
    }
    let Some(relative) = usual.relative else { return Standing::Unjudged };
    let is_beyond = |relative| is_beyond(usual, relative, allowance);

    let of_usual_run = match usual.test {
        _ if !is_beyond(relative) => Evidence::None,
        Some((test, scale)) => {
            let bound = scale.of_relative(allowance.copysign(relative));
            let is_shown = test.cautious_p_value_against(bound) * family.chances() < ALPHA;
            if is_shown { Evidence::Proven } else { Evidence::Suspected }
        }
        None => Evidence::Suspected,
    };
    let is_mean_beyond = row.far_runs.as_ref().is_some_and(|far| is_beyond(far.relative));
    let of_slow_path = if is_mean_beyond { row.slow_path } else { Evidence::None };
    let is_ruled_out =
        usual.relative_interval.is_some_and(|ends| !is_beyond(ends.low) && !is_beyond(ends.high));

    match of_usual_run.max(of_slow_path).max(row.flakiness) {
        Evidence::Proven if usual.direction.is_none() => Standing::Unjudged,
        Evidence::Proven => Standing::Regressed,
        _ if matches!(row.note, Some(Note::InDoubt(_))) => Standing::Unjudged,
        Evidence::Suspected => Standing::Suspected,
        Evidence::None if is_ruled_out => Standing::Cleared,
        Evidence::None => Standing::Unproven,
    }
}

/// With no direction, either way may be the bad one.
pub(crate) fn is_beyond(change: &Change, relative: f64, allowance: f64) -> bool {
    let harm = change.direction.map_or(relative.abs(), |direction| direction.harm(relative));
    harm > allowance + SLACK
}

/// A standard error shrinks with the root of the runs.
fn runs_to_decide(row: &Row, allowance: f64, family: Family) -> Option<usize> {
    let (usual, runs) = (&row.usual, row.candidate?.runs);
    let ((test, scale), relative) = (usual.test?, usual.relative?);
    let harmful = usual.direction.map_or(relative, |direction| direction.harm(1.0));
    let errors = test.errors_from(scale.of_relative(allowance.copysign(harmful)));
    let needed = if is_beyond(usual, relative, allowance) {
        (2.0 * (family.chances() / ALPHA).ln()).sqrt()
    } else {
        2.0
    };
    let estimate = runs as f64 * (needed / errors).powi(2);
    // Few runs prove nothing, however small their spread, and rare events need more of them.
    Some((estimate.min(1e9) as usize).max(2 * runs))
}
