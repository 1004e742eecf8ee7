//! Which of a rank's pending entries hold it up. A rank with none is in its own code.

use rustc_hash::FxHashSet;

use super::habit::History;
use super::pairing::{Counterpart, counterpart};
use super::running;
use crate::model::{Direction, Role};
use crate::{Dump, Entry, Group, Job, Rank, State};

#[derive(Clone, Copy)]
pub(super) struct Blocker<'a> {
    pub(super) entry: Entry<'a>,
    pub(super) certainty: Certainty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Certainty {
    /// The rank may just as well be in its own code.
    Unsure,
    Likely,
    Certain,
}

/// What the dumps together say of a group.
pub(super) struct Standing {
    /// As [`running::laggards`] gives it.
    laggard: Option<(u32, Rank)>,
    /// The furthest that a member got, if one may be missing and all others' last entries are in it.
    last_seq: Option<u32>,
}

/// One for each group.
pub(super) fn standings(job: &Job) -> Vec<Standing> {
    let last_seq = |group: &Group| {
        let is_missing = |rank: &Rank| job.missing.binary_search(rank).is_ok();
        if job.missing.is_empty()
            || (group.members_are_known && !group.members.iter().any(is_missing))
        {
            return None;
        }
        let mut lasts = group.members.iter().filter_map(|&rank| job.entries(rank).next_back());
        lasts
            .try_fold(0, |seq, last| std::ptr::eq(last.group(), group).then(|| last.seq().max(seq)))
    };
    let groups = job.groups.iter().zip(running::laggards(job));
    groups.map(|(group, laggard)| Standing { laggard, last_seq: last_seq(group) }).collect()
}

pub(super) fn of<'a>(job: &'a Job, dump: &'a Dump, standings: &[Standing]) -> Vec<Blocker<'a>> {
    let pending = job.pending(dump);
    let (on_host, on_device): (Vec<_>, Vec<_>) =
        pending.partition(|entry| entry.call().is_on_host());
    let mut blockers = host(job, &on_host);
    blockers.extend(
        device(&on_device).iter().map(|&entry| Blocker { entry, certainty: Certainty::Certain }),
    );
    if dump.pending.is_empty() {
        blockers.extend(failed(job, dump, standings));
    }
    if blockers.iter().any(|blocker| blocker.certainty == Certainty::Certain) {
        blockers.retain(|blocker| blocker.certainty == Certainty::Certain);
    }
    blockers
}

/// Whether a later entry has finished, so that this one did not hold its rank up then.
pub(super) fn is_overtaken(entry: Entry) -> bool {
    let later = &entry.dump.records[entry.index..];
    entry.dump.last_finished.is_some_and(|last| last >= entry.index)
        || later[later.len() - 1].id.wrapping_sub(later[0].id) as usize >= later.len()
}

/// The host runs ahead, so only the oldest entries are on the device: up to the first that the
/// stream must wait for, and the rest of its batch.
fn device<'e, 'a>(pending: &'e [Entry<'a>]) -> &'e [Entry<'a>] {
    let first_in_line = pending.partition_point(|&entry| is_overtaken(entry));
    let Some(head) = (first_in_line..pending.len())
        .find(|&index| pending[index].call().direction != Some(Direction::Send))
    else {
        return pending;
    };
    let batch =
        |entry: &Entry| (entry.site().group, entry.seq(), entry.p2p_seq(), entry.is_collective());
    let end = batch_end(pending[head]);
    let is_member =
        |entry: &&Entry| batch(entry) == batch(&pending[head]) || Some(entry.index) < end;
    &pending[..head + pending[head..].iter().take_while(is_member).count()]
}

/// The index of the entry that closes a message's batch, if it is in one.
pub(super) fn batch_end(entry: Entry) -> Option<usize> {
    let (dump, own) = (entry.dump, entry.site());
    let end = (own.role == Role::PointToPoint).then(|| dump.messages().end_of_run(entry.index))?;
    let site = dump.site(dump.records.get(end)?);
    (site.role == Role::BatchEnd && site.group == own.group).then_some(end)
}

/// The oldest collective in each group, and the newest message on each route.
fn host<'a>(job: &'a Job, pending: &[Entry<'a>]) -> Vec<Blocker<'a>> {
    let mut groups = FxHashSet::default();
    let collectives =
        pending.iter().filter(|entry| entry.is_collective() && groups.insert(entry.site().group));
    let mut blockers: Vec<_> =
        collectives.map(|&entry| Blocker { entry, certainty: Certainty::Certain }).collect();

    let mut routes = FxHashSet::default();
    let mut sends_block = None;
    for &entry in pending.iter().rev().filter(|entry| !entry.is_collective()) {
        if !routes.insert((entry.site().group, entry.peer(), entry.call().direction)) {
            continue;
        }
        // Gloo leaves a message pending, even when delivered, until its own rank waits on it.
        let certainty = match (entry.call().direction, counterpart(job, entry)) {
            (Some(Direction::Send), Counterpart::Found(_) | Counterpart::Probably(_)) => continue,
            (Some(Direction::Send), found) => {
                match *sends_block.get_or_insert_with(|| waits_on_sends_here(job, entry.dump)) {
                    Some(false) => continue,
                    _ if matches!(found, Counterpart::NotIssued) => Certainty::Certain,
                    Some(true) => Certainty::Likely,
                    None => Certainty::Unsure,
                }
            }
            (_, Counterpart::Found(_)) => Certainty::Likely,
            _ => Certainty::Certain,
        };
        blockers.push(Blocker { entry, certainty });
    }
    blockers
}

/// Whether the rank sees sends complete at this point of its program, going by now or an earlier step.
fn waits_on_sends_here(job: &Job, dump: &Dump) -> Option<bool> {
    let sends =
        job.entries(dump.rank).filter(|entry| entry.call().direction == Some(Direction::Send));
    // Rounded up: a delay is kept in single precision, and must not seem to end before a call that it outlasted.
    let completion =
        |send: Entry| Some(send.created() + send.completed_after()?.mul_f64(1.0 + 2e-7));
    let completions: Vec<_> = sends.filter_map(completion).collect();
    let latest = *completions.iter().max()?;
    if latest >= job.entries(dump.rank).next_back()?.created() {
        return Some(true);
    }
    // A point since the last wait is only an earlier turn of a loop, and not an earlier step.
    let then = History::of(job, dump)
        .last_time()
        .filter(|&then| job.entry(dump, then).created() <= latest)?;
    let span = job.entry(dump, then).created()..job.entry(dump, then + 1).created();
    Some(completions.iter().any(|time| span.contains(time)))
}

/// Where a failed collective is retired like a finished one: the one that this rank may have died in.
fn failed<'a>(job: &'a Job, dump: &'a Dump, standings: &[Standing]) -> Option<Blocker<'a>> {
    let last = job
        .entries(dump.rank)
        .next_back()
        .filter(|last| last.state() == State::Retired && last.is_collective())?;
    let id = last.site().group;
    let standing = &standings[id.0 as usize];
    if let Some((issued, _)) = standing.laggard.filter(|&(issued, _)| issued < last.seq()) {
        let entry = job.collective(dump.rank, id, issued + 1, 0).unwrap_or(last);
        return last
            .call()
            .synchronises
            .then_some(Blocker { entry, certainty: Certainty::Certain });
    }
    let none_went_on = standing.last_seq.is_some_and(|seq| seq <= last.seq());
    none_went_on.then_some(Blocker { entry: last, certainty: Certainty::Unsure })
}
