//! A job to a diagnosis. Each rule has a file, and this one says which outranks which.

mod alibi;
mod blockers;
mod cycles;
mod dead;
mod device;
mod finding;
mod gaps;
mod habit;
mod knots;
mod lateness;
mod mismatch;
mod numbering;
mod order;
mod pairing;
mod repeats;
mod rivals;
mod running;
mod skip;
mod straggler;
mod stuck;
mod tie;
mod twins;
mod waits;

use std::collections::BTreeSet;

pub use self::finding::{Blame, Diagnosis, Finding, Kind, Verdict};
use self::twins::Twins;
pub use self::waits::Wait;
use self::waits::Waits;
use crate::{Job, Rank, name_ranks};

/// Finds what is wrong with a job. The result depends on the dumps' contents and ranks alone.
pub fn diagnose(job: &Job) -> Diagnosis<'_> {
    let twins = Twins::of(job);
    let mismatches = mismatch::find(job, &twins);
    let progress = running::proof(job);
    let waits = if progress.is_some() { Waits::default() } else { Waits::of(job, &mismatches) };

    let mut findings = mismatches;
    findings.extend(device::find(&waits, &twins));
    findings.extend(stuck::find(job, &waits, &twins));
    findings.extend(cycles::find(job, &waits, &twins, &findings));
    findings.extend(dead::find(job, &waits, &twins, &findings));
    let hint = running::hint(job)
        .or_else(|| running::finishing(&findings))
        .filter(|_| !findings.is_empty());
    let doubt = hint.or_else(|| running::doubt(&waits)).or_else(|| numbering::doubt(job, &waits));
    if let Some(doubt) = doubt.filter(|_| !findings.iter().any(Finding::is_mismatch)) {
        findings
            .iter_mut()
            .for_each(|finding| finding.blame = finding.blame.max(Blame::Candidates));
        findings.insert(0, doubt);
        return conclude(Verdict::Inconclusive, findings, waits);
    }
    findings.iter_mut().for_each(|finding| skip::trace_back(job, finding));
    let skips = skip::find(job, &twins, &findings);
    if !skips.is_empty() {
        // A rank with no dump may be waiting for what was skipped.
        let dead = findings.iter_mut().filter(|finding| finding.kind == Kind::DeadRank);
        dead.for_each(|finding| finding.blame = Blame::Candidates);
    }
    findings.extend(skips);
    findings.sort_by_key(|finding| (finding.blame, finding.kind, finding.ranks.first().copied()));

    let verdict = if findings.iter().any(Finding::is_mismatch) {
        Verdict::Mismatch
    } else if !findings.is_empty() {
        Verdict::Hang
    } else if let Some(finding) = too_little_evidence(job, &waits) {
        findings.push(finding);
        Verdict::Inconclusive
    } else {
        findings = straggler::find(job);
        let verdict = if findings.is_empty() { Verdict::Healthy } else { Verdict::Straggler };
        findings.extend(progress.or_else(|| running::uneven(job)).or_else(|| running::hint(job)));
        if verdict.is_fine() && !findings.is_empty() { Verdict::Running } else { verdict }
    };
    conclude(verdict, findings, waits)
}

fn too_little_evidence<'a>(job: &'a Job, waits: &Waits<'a>) -> Option<Finding<'a>> {
    if let Some(wait) = waits.list.iter().find(|wait| wait.is_sure()) {
        let evidence =
            format!("Waiting in {}: {}. No rule says why.", wait.entry, name_ranks(&wait.waiters));
        let ranks = [&wait.waiters[..], &wait.absent, &wait.undumped].concat();
        let next = "Take a second set of dumps a minute later, and the stacks of these ranks.";
        return Some(
            Finding::new(Kind::TooLittleEvidence, Blame::Candidates, ranks, evidence, next)
                .at(Some(wait.entry), None),
        );
    }
    job.dumps.iter().all(|dump| dump.records.is_empty() && !dump.has_worked).then(|| {
        let next = "Set TORCH_FR_BUFFER_SIZE above 0 before the job starts. If it was set, the job stopped before its first collective.";
        Finding::new(Kind::TooLittleEvidence, Blame::Nobody, Vec::new(), "No dump records any operation.".to_owned(), next)
    })
}

fn conclude<'a>(verdict: Verdict, findings: Vec<Finding<'a>>, waits: Waits<'a>) -> Diagnosis<'a> {
    let with = |blame| -> BTreeSet<Rank> {
        findings
            .iter()
            .filter(|finding| finding.blame == blame)
            .flat_map(|finding| finding.ranks.iter().copied())
            .collect()
    };
    let (culprits, candidates) = (with(Blame::Culprits), with(Blame::Candidates));
    let waits = if verdict.is_fine() { Vec::new() } else { waits.list };
    let shown = waits.iter().filter(|wait| wait.is_sure() || verdict != Verdict::Inconclusive);
    let waiting: BTreeSet<Rank> = shown.flat_map(|wait| wait.waiters.iter().copied()).collect();
    Diagnosis {
        verdict,
        waiting: waiting
            .into_iter()
            .filter(|rank| !culprits.contains(rank) && !candidates.contains(rank))
            .collect(),
        candidates: candidates.difference(&culprits).copied().collect(),
        culprits: culprits.into_iter().collect(),
        findings,
        waits,
    }
}
