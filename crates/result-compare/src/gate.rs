use crate::{Caveat, Change, Comparison, SLACK, Verdict};

/// What a candidate must show to be merged.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gate {
    /// How much worse a trace may get, as a fraction of its baseline.
    pub allowance: f64,
    /// Whether each interval must rule out anything worse.
    pub strict: bool,
}

/// What a [`Gate`] holds against a comparison. The lists are indexes into its rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ruling {
    /// The gate that ruled.
    pub gate: Gate,
    /// Traces that regressed by more than the allowance.
    pub regressed: Vec<usize>,
    /// Others that might have. Only a strict gate lists them.
    pub unproven: Vec<usize>,
    /// Those whose estimate is beyond the allowance, though their verdict is not `regressed`.
    pub suspected: Vec<usize>,
    /// Traces with nothing to compare.
    pub missing: Vec<usize>,
    /// What makes the results unfit to judge by: errors, lacking shards, or if strict, swapped sides.
    pub unfit: Vec<Caveat>,
    /// Whether a trace is missing, the results are unfit, or there are no traces at all.
    pub is_incomplete: bool,
}

impl Gate {
    /// A gate that is not strict.
    pub fn new(allowance: f64) -> Self {
        Self { allowance, strict: false }
    }

    /// Looks at each trace. The overall mean has no say.
    pub fn judge(self, comparison: &Comparison) -> Ruling {
        let rows = &comparison.rows;
        let those = |holds: &dyn Fn(&Change) -> bool| -> Vec<usize> {
            (0..rows.len()).filter(|&row| holds(&rows[row].change)).collect()
        };
        let is_missing = |change: &Change| change.verdict == Verdict::Missing;
        let seems_worse = |change: &Change| {
            change.relative.is_some_and(|relative| self.forbids(change, relative))
        };
        let is_regressed =
            |change: &Change| change.verdict == Verdict::Regressed && seems_worse(change);
        let is_cleared = |change: &Change| {
            change.relative_interval.is_some_and(|ends| {
                !self.forbids(change, ends.low) && !self.forbids(change, ends.high)
            })
        };
        let missing = those(&is_missing);
        let is_unfit = |caveat: &&Caveat| {
            matches!(caveat, Caveat::Errors(_) | Caveat::SomeShards)
                || (self.strict && **caveat == Caveat::Swapped)
        };
        let unfit = Vec::from_iter(comparison.caveats.iter().filter(is_unfit).cloned());
        Ruling {
            gate: self,
            regressed: those(&is_regressed),
            unproven: those(&|change| {
                self.strict && !is_missing(change) && !is_regressed(change) && !is_cleared(change)
            }),
            is_incomplete: !missing.is_empty() || !unfit.is_empty() || rows.is_empty(),
            suspected: those(&|change| seems_worse(change) && !is_regressed(change)),
            missing,
            unfit,
        }
    }

    /// With no direction, either way may be the bad one.
    fn forbids(self, change: &Change, relative: f64) -> bool {
        change.direction.map_or(relative.abs(), |direction| direction.harm(relative))
            > self.allowance + SLACK
    }
}

impl Ruling {
    /// Whether it holds nothing against the candidate.
    pub fn passes(&self) -> bool {
        !self.is_incomplete && self.regressed.is_empty() && self.unproven.is_empty()
    }
}
