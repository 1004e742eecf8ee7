//! Lets slow paths and failed attempts overrule the verdict on the usual run.

use crate::estimate::{ALPHA, RARE_ALPHA};
use crate::slow_path::FarRuns;
use crate::{Note, Row, Verdict};

/// How strong the evidence is that something rare is the candidate's doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Evidence {
    /// Chance explains it.
    #[default]
    None,
    /// It is unlikely to be chance, or nothing like it ever happened to the baseline.
    Suspected,
    Proven,
}

impl Evidence {
    fn of(p_value: f64, family: Family, is_without_precedent: bool) -> Self {
        if p_value * family.chances() < RARE_ALPHA {
            Self::Proven
        } else if p_value * (family.traces as f64) < ALPHA || is_without_precedent {
            Self::Suspected
        } else {
            Self::None
        }
    }
}

/// All the tests that share one chance of a false alarm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Family {
    pub(crate) traces: usize,
    pub(crate) looks: u32,
}

impl Family {
    pub(crate) fn chances(self) -> f64 {
        self.traces as f64 * f64::from(self.looks)
    }
}

pub(crate) fn weigh(rows: &mut [Row], family: Family, has_baseline_failed: bool) {
    let worst_for_baseline = rows.iter().map(farthest_for_the_baseline).fold(0.0, f64::max);
    for row in rows {
        if let Some(far_runs) = row.far_runs.clone() {
            weigh_far_runs(row, &far_runs, family, worst_for_baseline);
        }
        weigh_failures(row, family, has_baseline_failed);
    }
}

/// How badly the baseline was disturbed at worst, which shows what this machine can do to a run.
fn farthest_for_the_baseline(row: &Row) -> f64 {
    let (Some(far_runs), Some(direction), Some(_)) =
        (&row.far_runs, row.change.direction, row.change.ratio)
    else {
        return 0.0;
    };
    far_runs.toward(-direction.harm(1.0)).first().copied().unwrap_or(0.0)
}

fn weigh_far_runs(row: &mut Row, far_runs: &FarRuns, family: Family, worst_for_baseline: f64) {
    let sign = far_runs.sign();
    let (leaning, others) = (far_runs.toward(sign), far_runs.toward(-sign));
    let are_higher = sign > 0.0;
    if far_runs.are_lopsided() && row.note.is_none() {
        row.note = Some(Note::Lopsided { runs: leaning.len(), are_higher });
    }
    let usual = row.usual.relative.unwrap_or(0.0);
    let moves_the_mean = sign * far_runs.relative > row.tolerance.max(sign * usual);
    if !moves_the_mean {
        return;
    }

    let is_harmful = row.change.direction.is_none_or(|direction| direction.harm(sign) > 0.0);
    let precedent = worst_for_baseline.max(others.first().copied().unwrap_or(0.0));
    let is_without_precedent = leaning.get(1).is_some_and(|&second| second > 2.0 * precedent);
    let evidence = Evidence::of(far_runs.p_value(), family, is_without_precedent);
    let is_usual_run_worse = matches!(row.change.verdict, Verdict::Regressed | Verdict::Changed);
    row.change.verdict = match (evidence, is_harmful) {
        (Evidence::Proven, true) if row.change.direction.is_none() => Verdict::Changed,
        (Evidence::Proven, true) => Verdict::Regressed,
        (Evidence::Suspected, true) if is_usual_run_worse => row.change.verdict,
        (Evidence::Suspected, true) => Verdict::Inconclusive,
        (Evidence::Proven, false) if !is_usual_run_worse => Verdict::Improved,
        _ => return,
    };
    if is_harmful {
        row.slow_path = evidence;
    }
    if evidence == Evidence::Proven {
        row.note = Some(Note::ByMean { runs: leaning.len(), are_higher });
        row.go_by_means(far_runs);
    } else {
        row.note = Some(Note::Lopsided { runs: leaning.len(), are_higher });
    }
}

fn weigh_failures(row: &mut Row, family: Family, has_baseline_failed: bool) {
    let Some(failures) = row.failures else { return };
    let is_without_precedent = failures.failed[1] >= 2 && !has_baseline_failed;
    row.flakiness = Evidence::of(failures.p_value(), family, is_without_precedent);
    let verdict = &mut row.change.verdict;
    match (row.flakiness, *verdict) {
        (Evidence::None, _) | (_, Verdict::Missing | Verdict::New) => return,
        (Evidence::Proven, _) => *verdict = Verdict::Regressed,
        (_, Verdict::Improved | Verdict::Unchanged) => *verdict = Verdict::Inconclusive,
        _ => {}
    }
    row.note = Some(Note::Fails(failures));
}
