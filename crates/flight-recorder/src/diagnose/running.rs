//! Signs that the dumps were taken while the job ran. Who waits for whom then means nothing.

use super::blockers::Certainty;
use super::pairing::{self, Counterpart};
use super::waits::Waits;
use super::{Blame, Finding, Kind};
use crate::model::{Direction, GroupId, Role, Track};
use crate::{Dump, Entry, Job, Rank, State};

const NEXT_STEP: &str = "If the job does seem stuck, dump again once it has stood still.";

/// A rank has finished something that, by its partner's dump, was never begun.
pub(super) fn proof(job: &Job) -> Option<Finding<'_>> {
    let laggards = laggards(job);
    let collective = job.dumps.iter().find_map(|dump| {
        dump.tracks.iter().find_map(|track| {
            let (issued, laggard) = laggards[track.group.0 as usize]?;
            let is_hint = is_lone_hint(job, dump, track, issued);
            let has_finished = (track.synchronised > issued && !is_hint)
                || (track.issued > issued && went_on(job, dump, track.group, issued));
            has_finished.then(|| ahead(job, dump.rank, track.group, issued + 1, laggard))
        })
    });
    collective.or_else(|| job.dumps.iter().find_map(|dump| unsent_message(job, dump)))
}

/// Like [`proof`], but it could also be the root of a broadcast, which need not wait.
pub(super) fn hint(job: &Job) -> Option<Finding<'_>> {
    let laggards = laggards(job);
    job.dumps.iter().find_map(|dump| {
        dump.tracks.iter().find_map(|track| {
            let (issued, laggard) = laggards[track.group.0 as usize]
                .filter(|&(issued, _)| track.synchronised > issued)?;
            Some(ahead(job, dump.rank, track.group, issued + 1, laggard))
        })
    })
}

/// A host that is still in what its peers have finished, beside other faults, was probably about to finish.
pub(super) fn finishing<'a>(findings: &[Finding<'a>]) -> Option<Finding<'a>> {
    let behind = findings.iter().filter(|finding| finding.kind == Kind::DeviceFault);
    let entry =
        behind.filter_map(|finding| finding.found).find(|entry| entry.call().is_on_host())?;
    let evidence = format!(
        "Rank {} is still in {entry}, which its peers have finished, as in a job that is running.",
        entry.rank()
    );
    let finding =
        Finding::new(Kind::StillRunning, Blame::Nobody, vec![entry.rank()], evidence, NEXT_STEP);
    (findings.len() > 1).then(|| finding.at(Some(entry), None))
}

/// Whether one rank alone is one collective ahead, and no entry says what that was.
fn is_lone_hint(job: &Job, dump: &Dump, track: &Track, issued: u32) -> bool {
    let is_ahead = |&&rank: &&Rank| {
        job.dump(rank)
            .and_then(|dump| dump.track(track.group))
            .is_some_and(|track| track.synchronised > issued)
    };
    issued.checked_add(1) == Some(track.synchronised)
        && job.collective(dump.rank, track.group, track.synchronised, 0).is_none()
        && job.group(track.group).members.iter().filter(is_ahead).nth(1).is_none()
}

/// With nothing pending, any difference in progress means the same.
pub(super) fn uneven(job: &Job) -> Option<Finding<'_>> {
    let laggards = laggards(job);
    job.dumps.iter().find_map(|dump| {
        let last = job.entries(dump.rank).next_back().filter(|last| last.is_collective())?;
        let (issued, laggard) =
            laggards[last.site().group.0 as usize].filter(|&(issued, _)| issued < last.seq())?;
        Some(ahead(job, dump.rank, last.site().group, issued + 1, laggard))
    })
}

/// Where a failed operation looks like a finished one, a lone witness proves neither.
pub(super) fn doubt<'a>(waits: &Waits<'a>) -> Option<Finding<'a>> {
    let mut witnesses =
        waits.blockers.iter().flatten().filter(|blocker| blocker.certainty >= Certainty::Likely);
    let has_two = witnesses.clone().nth(1).is_some();
    let entry = match witnesses.next() {
        Some(only) if !has_two && only.entry.state() == State::Retired => only.entry,
        Some(_) => return None,
        None => {
            waits
                .blockers
                .iter()
                .flatten()
                .find(|blocker| blocker.entry.state() == State::Retired)?
                .entry
        }
    };
    let evidence = format!(
        "Rank {} is done with {entry}, but this version of PyTorch does not record whether that finished or failed.",
        entry.rank()
    );
    let next = "The ranks' logs show whether it raised an error.";
    Some(
        Finding::new(Kind::TooLittleEvidence, Blame::Nobody, vec![entry.rank()], evidence, next)
            .at(Some(entry), None),
    )
}

/// For each group, the least that a member has issued, and that member.
pub(super) fn laggards(job: &Job) -> Vec<Option<(u32, Rank)>> {
    let mixed = super::numbering::unreliable(job);
    let least = |(id, group): (u32, &crate::Group)| {
        if mixed.contains(&GroupId(id)) {
            return None;
        }
        group.members.iter().filter_map(|&rank| Some((job.issued(rank, GroupId(id))?, rank))).min()
    };
    (0..).zip(&job.groups).map(least).collect()
}

/// Whether the rank got past a retired collective after `issued`, which shows that it did not fail.
fn went_on(job: &Job, dump: &Dump, group: GroupId, issued: u32) -> bool {
    let is_beyond = |entry: &Entry| {
        entry.site().group == group
            && entry.seq() > issued
            && entry.is_collective()
            && entry.call().synchronises
    };
    if !dump.has_retired {
        return false;
    }
    let mut after = job
        .entries(dump.rank)
        .skip_while(|entry| !(is_beyond(entry) && entry.state() == State::Retired));
    // Operations in flight together fail together.
    after.any(|entry| entry.state() != State::Retired || entry.site().group != group)
}

fn ahead(job: &Job, rank: Rank, group: GroupId, seq: u32, laggard: Rank) -> Finding<'_> {
    let evidence = format!(
        "Rank {rank} has got past collective #{seq} of {}, which rank {laggard} had not issued when it was dumped.",
        job.group(group)
    );
    Finding::new(Kind::StillRunning, Blame::Nobody, vec![rank, laggard], evidence, NEXT_STEP)
        .at(job.collective(rank, group, seq, 0), None)
}

fn unsent_message<'a>(job: &'a Job, dump: &'a Dump) -> Option<Finding<'a>> {
    if !dump.is_whole || dump.sites.iter().all(|site| site.role != Role::PointToPoint) {
        return None;
    }
    let mut seen = rustc_hash::FxHashSet::default();
    let received = job.entries(dump.rank).rev().filter(|entry| {
        entry.call().direction == Some(Direction::Receive) && entry.state() == State::Completed
    });
    let entry = received
        .filter(|entry| seen.insert((entry.site().group, entry.peer())))
        .find(|&entry| matches!(pairing::counterpart(job, entry), Counterpart::NotIssued))?;
    let evidence = format!(
        "Rank {} has finished {entry}, whose send had not been issued when its peer was dumped.",
        dump.rank
    );
    Some(
        Finding::new(
            Kind::StillRunning,
            Blame::Nobody,
            [dump.rank].into_iter().chain(entry.peer()).collect(),
            evidence,
            NEXT_STEP,
        )
        .at(Some(entry), None),
    )
}
