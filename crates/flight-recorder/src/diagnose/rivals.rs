//! Ranks with a dump that could be the cause, where a missing rank seems to be.

use rayon::prelude::*;

use super::blockers::{Blocker, Certainty};
use super::device::is_next_in_line;
use super::habit;
use super::twins::{Conduct, Twins, with_id};
use super::waits::{Wait, Waits};
use crate::model::Direction;
use crate::{Dump, Entry, Job, Rank, State};

/// `open` are the waits that lack only missing ranks.
pub(super) fn find(job: &Job, waits: &Waits, open: &[&Wait], twins: &Twins) -> Vec<Rank> {
    let is_awaited =
        |rank: &Rank| waits.list.iter().any(|wait| wait.absent.binary_search(rank).is_ok());
    let unsure = open.iter().filter(|wait| !wait.is_sure()).flat_map(|wait| &wait.waiters);
    (unsure.copied().filter(is_awaited))
        .chain(out_of_line(open, twins))
        .chain(deviants(waits))
        .chain(at_odds(job, waits, twins))
        .chain(idle_senders(job, waits))
        .chain(stalled_together(waits))
        .chain(left_out(job, open, twins))
        .chain(open.iter().flat_map(|wait| never_started(wait)))
        .collect()
}

/// Waiters that are alone in lacking a message, where a twin has had its own from another missing rank.
fn left_out(job: &Job, open: &[&Wait], twins: &Twins) -> Vec<Rank> {
    // Nothing, if the twin's peer has a dump or its own does not say.
    let has_finished = |own: &Entry, twin: Rank| {
        job.missing.binary_search(&twins.partner(*own, twin)?).ok()?;
        match with_id(job, twin, own.record_id()) {
            Some(theirs) => theirs.peer().map(|_| theirs.state() == State::Completed),
            // A dump of only the pending entries has dropped it.
            None => Some(job.entries(twin).next()?.record_id() > own.record_id()),
        }
    };
    let is_left_out = |own: &Entry| {
        let others = twins.ranks_like(own.rank()).filter(|&twin| twin != own.rank());
        let mut finished = others.filter_map(|twin| has_finished(own, twin)).peekable();
        finished.peek().is_some() && finished.all(|has_finished| has_finished)
    };
    let messages = open.iter().map(|wait| wait.entry).filter(|entry| {
        // A receiving host may merely be behind its twins. A send's delivery does not depend on it.
        entry.call().direction == Some(Direction::Send)
            || (!entry.is_collective() && !entry.call().is_on_host())
    });
    messages.filter(is_left_out).map(|entry| entry.rank()).collect()
}

/// Waiters that may have made a call which the missing rank answered with another.
fn out_of_line(open: &[&Wait], twins: &Twins) -> Vec<Rank> {
    let is_odd = |wait: &Wait, entry: Entry| match twins.conduct(entry.rank()) {
        Conduct::Deviates => true,
        _ if wait.waiters.len() > 1 => false,
        Conduct::Conforms => twins.is_out_of_line(entry),
        Conduct::Unknown => habit::has_left_routine(entry),
    };
    let entries =
        open.iter().flat_map(|wait| wait.entries.iter().filter(|&&entry| is_odd(wait, entry)));
    entries.map(|entry| entry.rank()).collect()
}

/// A waiter or two that left their routine may be in a cycle that runs through the missing rank.
fn deviants(waits: &Waits) -> Vec<Rank> {
    let mut waiters: Vec<Entry> =
        waits.list.iter().flat_map(|wait| wait.entries.iter().copied()).collect();
    waiters.sort_by_key(|entry| entry.rank());
    waiters.dedup_by_key(|entry| entry.rank());
    let odd: Vec<Rank> = waiters
        .par_iter()
        .filter(|&&entry| habit::has_left_routine(entry))
        .map(|entry| entry.rank())
        .collect();
    if odd.len() <= 2 && odd.len() < waiters.len() { odd } else { Vec::new() }
}

/// Waiters whose device has not begun the operation, in a job that records such starts.
fn never_started(wait: &Wait) -> Vec<Rank> {
    let is_timed = |dump: &Dump| {
        let mut pending = dump.pending.iter().map(|&index| dump.records[index].state);
        pending.any(|state| state == State::Started)
    };
    let late = wait
        .entries
        .iter()
        .filter(|entry| entry.state() == State::Scheduled && is_next_in_line(entry));
    let late: Vec<Rank> = late.map(|entry| entry.rank()).collect();
    if late.len() == 1 && wait.entry.job.dumps.iter().any(is_timed) { late } else { Vec::new() }
}

/// A rank that waits for a twin which made another call at that point, and that twin. If just one
/// of the two calls is routine, its rank is cleared.
fn at_odds(job: &Job, waits: &Waits, twins: &Twins) -> Vec<Rank> {
    let pairs = waits.list.iter().filter_map(|wait| {
        let [twin] = wait.absent[..] else { return None };
        let own = *wait.entries.iter().find(|own| twins.stage(own.rank()) == twins.stage(twin))?;
        // A dump of only the pending entries may start beyond that point.
        let beyond =
            || job.entries(twin).next().filter(|first| first.record_id() > own.record_id());
        let theirs = with_id(job, twin, own.record_id()).or_else(beyond)?;
        (own.is_collective() && theirs.site().group != own.site().group).then_some([own, theirs])
    });
    let suspects = pairs.flat_map(|pair| {
        let are_routine = pair.map(habit::is_routine);
        let is_cleared = move |side: usize| are_routine[side] && !are_routine[1 - side];
        (0..2).filter(move |&side| !is_cleared(side)).map(move |side| pair[side].rank())
    });
    suspects.collect()
}

/// Hosts that may be in their own code, with nothing pending but sends, one to a missing rank: they do
/// not wait for sends at that point, or that rank has answered since.
fn idle_senders(job: &Job, waits: &Waits) -> Vec<Rank> {
    let is_idle = |&(dump, blockers): &(&Dump, &Vec<Blocker>)| {
        let mut pending = job.pending(dump);
        let is_to_missing = |own: &Entry| own.peer().is_some_and(|peer| job.dump(peer).is_none());
        let Some(last) = pending.clone().rfind(is_to_missing) else { return false };
        let is_answer =
            |later: Entry| later.peer() == last.peer() && later.state() == State::Completed;
        pending.all(|own| own.call().is_on_host() && own.call().direction == Some(Direction::Send))
            && (blockers.iter().all(|blocker| blocker.certainty == Certainty::Unsure)
                || job.entries(dump.rank).skip(last.index + 1).any(is_answer))
    };
    job.dumps.iter().zip(&waits.blockers).filter(is_idle).map(|(dump, _)| dump.rank).collect()
}

/// Devices that have all joined an operation and do not finish it, which no other rank can explain.
fn stalled_together(waits: &Waits) -> Vec<Rank> {
    let is_full = |wait: &&Wait| {
        wait.absent.is_empty()
            && wait.undumped.is_empty()
            && wait.waiters.len() > 1
            && !wait.entry.call().is_on_host()
    };
    waits.list.iter().filter(is_full).flat_map(|wait| wait.waiters.iter().copied()).collect()
}
