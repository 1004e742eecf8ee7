//! The last stage: a ruling in words and plain data.

mod advice;
mod diagnosis;
mod evidence;
mod hosts;
mod logged;
mod mismatches;
mod running;
mod stacks;
mod times;
mod words;

pub use self::diagnosis::{Blame, Diagnosis, Finding, Kind, SharedStack, Stop, Verdict};
pub use self::words::span;
use crate::blame::{self, Case, Facts, Ruling, Suspicion};
use crate::graph::{Graph, Wait};
use crate::model::{Job, Rank};
use crate::program;

/// Gives the one verdict on a job.
pub fn diagnose(job: &Job) -> Diagnosis<'_> {
    let graph = Graph::of(job);
    let is_fresh = job.dumps.iter().any(|dump| dump.is_fresh);
    let has_stopped = !graph.waits.is_empty() && graph.outdated.is_empty() && !is_fresh;
    let facts = Facts {
        disagreements: program::disagreements(job),
        late: program::late_arrivals(job),
        slow: if has_stopped { Vec::new() } else { program::slow_ranks(job) },
        graph,
    };
    let Ruling { suspicions, culprits, candidates, is_running } = blame::rule(job, &facts);

    let verdict = verdict(job, &suspicions, is_running);
    let mut findings: Vec<Finding> =
        suspicions.iter().map(|suspicion| finding(job, suspicion)).collect();
    if is_running {
        findings.push(running::still_running(job, &facts.graph.outdated));
    }
    let waits = if is_running { Vec::new() } else { facts.graph.waits };
    let waits: Vec<Wait> = waits.into_iter().filter_map(Wait::without_queued).collect();
    let sure_waits = waits.iter().filter(|wait| wait.is_sure());
    let mut waiting: Vec<Rank> = sure_waits.flat_map(|wait| wait.waiters.clone()).collect();
    let logged = job.log.iter().flat_map(|log| &log.ranks).filter(|(_, own)| own.is_waiting());
    waiting.extend(logged.map(|(&rank, _)| Rank(rank)));
    waiting.sort_unstable();
    waiting.dedup();
    let mut suspects = [&culprits[..], &candidates].concat();
    suspects.sort_unstable();
    waiting.retain(|rank| suspects.binary_search(rank).is_err());

    let stop = times::stop(job, &waits, &facts.late);
    Diagnosis {
        verdict,
        culprits,
        candidates,
        waiting,
        hosts_to_exclude: hosts::to_exclude(job, &findings),
        stacks: if verdict.is_fine() { Vec::new() } else { stacks::fold(job) },
        findings,
        waits,
        stop,
        last_call: job.last_call(),
    }
}

fn verdict(job: &Job, suspicions: &[Suspicion], is_running: bool) -> Verdict {
    let of_one = |suspicion: &Suspicion| match suspicion.case {
        Case::Disagreement { .. } => Verdict::Mismatch,
        Case::Slow(_) => Verdict::Straggler,
        Case::Late(_) => Verdict::Hang,

        Case::Undumped(wait) | Case::Idle(wait) if !wait.is_sure() => Verdict::Inconclusive,
        Case::TooFewDumps | Case::NothingRecorded | Case::Standstill => Verdict::Inconclusive,

        Case::Logged(ref case) => {
            job.log.as_ref().map_or(Verdict::Inconclusive, |log| logged::verdict(log, case))
        }
        _ => Verdict::Hang,
    };
    let may_be_running = suspicions.iter().any(|suspicion| suspicion.may_be_running);
    match suspicions.first().map(of_one) {
        Some(Verdict::Hang) if may_be_running && suspicions[0].doubt.is_some() => {
            Verdict::Inconclusive
        }
        Some(verdict) => verdict,
        None if is_running => Verdict::Running,
        None => Verdict::Healthy,
    }
}

fn finding<'a>(job: &'a Job, suspicion: &Suspicion<'a, '_>) -> Finding<'a> {
    let evidence::Account { kind, expected, found, evidence } = evidence::account(job, suspicion);
    let blame = match suspicion.doubt {
        None => Blame::Culprits,
        Some(_) if suspicion.ranks.is_empty() => Blame::Nobody,
        Some(_) => Blame::Candidates,
    };
    let mut finding = Finding {
        kind,
        blame,
        ranks: suspicion.ranks.clone(),
        expected,
        found,
        evidence,
        quotes: Vec::new(),
        next_step: String::new(),
        place: None,
    };
    let mut next_time = None;
    if let (Case::Logged(case), Some(log)) = (&suspicion.case, &job.log) {
        logged::describe(job, log, case, &mut finding);
        next_time = logged::next_time(log, suspicion).filter(|_| job.dumps.is_empty());
    }
    let advice = [Some(advice::next_step(job, finding.kind, suspicion)), next_time];
    finding.next_step = Vec::from_iter(advice.into_iter().flatten()).join(" ").trim().to_owned();
    finding
}
