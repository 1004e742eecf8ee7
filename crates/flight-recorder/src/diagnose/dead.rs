//! Ranks with no dump, where an operation lacks nobody else.
//!
//! Such a rank may itself be waiting where no dump can show it. So it is blamed only when nothing
//! else could be the cause.

use std::collections::BTreeSet;

use super::twins::Twins;
use super::waits::{Wait, Waits};
use super::{Blame, Finding, Kind, alibi, rivals};
use crate::{Job, Rank, name_ranks};

const NEXT_STEP: &str = "Check whether the process and its host are alive: its log, dmesg for the OOM killer, and the scheduler's record of the node.";

pub(super) fn find<'a>(
    job: &'a Job,
    waits: &Waits<'a>,
    twins: &Twins,
    earlier: &[Finding],
) -> Vec<Finding<'a>> {
    let is_named =
        |rank: &Rank| earlier.iter().any(|finding| finding.ranks.binary_search(rank).is_ok());
    let is_open = |wait: &&Wait| {
        !wait.is_explained
            && wait.absent.is_empty()
            && !wait.undumped.is_empty()
            && !wait.waiters.iter().all(is_named)
    };
    let open: Vec<&Wait> = waits.list.iter().filter(is_open).collect();
    let Some(first) = open.iter().min_by_key(|wait| {
        (!wait.is_sure(), wait.undumped.len(), wait.entry.group().members.len())
    }) else {
        return Vec::new();
    };
    let finding = |blame, ranks, wait: &Wait<'a>, more: &str, next| {
        let (entry, lacking) = (wait.entry, name_ranks(&wait.undumped));
        let evidence = format!("{entry} lacks only {lacking}, which left no dump.{more}");
        Finding::new(Kind::DeadRank, blame, ranks, evidence, next).at(Some(entry), None)
    };
    let rivals = rivals::find(job, waits, &open, twins);
    if earlier.is_empty() && first.is_sure() && rivals.is_empty() && is_one_loss(job, waits) {
        return vec![finding(Blame::Culprits, job.missing.clone(), first, "", NEXT_STEP)];
    }

    let (mut candidates, more, next) = match earlier {
        [] => (
            [&job.missing[..], &rivals].concat(),
            " The dumps do not show who waits for whom among the candidates.",
            "The missing dumps would decide, or the logs of those ranks.",
        ),
        _ => (
            Vec::from_iter(undumped(open.iter().copied())),
            " That may be a mere wait for the fault above.",
            "Deal with the other finding first. Then check that these processes were alive.",
        ),
    };
    let mut findings = Vec::new();
    for wait in open.iter().filter(|_| rivals.is_empty()) {
        if let [rank] = wait.undumped[..]
            && candidates.contains(&rank)
            && alibi::is_lacking(waits, twins, wait, &is_named)
        {
            candidates.retain(|&other| other != rank);
            let more =
                " Its other groups are past that point, so it is not waiting in one of them.";
            findings.push(finding(Blame::Culprits, vec![rank], wait, more, NEXT_STEP));
        }
    }
    if !candidates.is_empty() {
        findings.push(finding(Blame::Candidates, candidates, first, more, next));
    }
    findings
}

fn undumped<'w>(waits: impl Iterator<Item = &'w Wait<'w>>) -> BTreeSet<Rank> {
    waits.flat_map(|wait| wait.undumped.iter().copied()).collect()
}

/// Whether the missing ranks could have died as one, and each is waited for.
fn is_one_loss(job: &Job, waits: &Waits) -> bool {
    job.missing.windows(2).all(|pair| pair[1].0 == pair[0].0 + 1)
        && is_host_like(&job.missing)
        && undumped(waits.list.iter()).len() == job.missing.len()
}

/// Whether consecutive ranks are one rank, or whole hosts that each have the same number of them.
fn is_host_like(ranks: &[Rank]) -> bool {
    let (first, count) = (ranks[0].0 as usize, ranks.len());
    first.is_multiple_of(count)
        || [8, 4].iter().any(|&size| first.is_multiple_of(size) && count.is_multiple_of(size))
}
