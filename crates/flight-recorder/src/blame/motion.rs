//! Whether waits are a hang, or moments in a job that still ran.

use rustc_hash::FxHashSet;

use super::scene::Scene;
use super::suspicion::{Case, Doubt, Suspicion};
use crate::graph::{LONGEST_SPREAD, Wait};
use crate::model::{Entry, Job, Rank, State};

/// Whether the same dumps could be from a job that still ran.
pub(super) fn may_be_running(scene: &Scene) -> bool {
    let may_have_moved = is_in_motion(scene) || rests_on_assumed_failures(scene);
    !scene.graph.outdated.is_empty() || (may_have_moved && !scene.job.is_seen_to_stand())
}

/// In a running job, a rank that is waited for may yet come: if it made calls between the two
/// looks, or if the job has often paused for as long.
pub(super) fn doubted_if_moving<'a, 'b>(
    job: &Job,
    suspicion: Suspicion<'a, 'b>,
) -> Suspicion<'a, 'b> {
    const OFTEN: usize = 3;
    let (Some(motion), Some(live)) = (&job.motion, &job.live) else { return suspicion };
    let (Case::Idle(wait) | Case::Stalled(wait)) = suspicion.case else { return suspicion };
    let has_moved = suspicion.ranks.iter().any(|rank| motion.moved.binary_search(rank).is_ok());
    let age = live.taken_at.saturating_sub(wait.entry.created()).max(live.interval);
    let earlier = wait.entry.dump.records
        [wait.entry.dump.inferred.min(wait.entry.index)..=wait.entry.index]
        .windows(2);
    let as_long = earlier
        .filter(|pair| u128::from(pair[1].created.abs_diff(pair[0].created)) >= age.as_nanos());
    let has_timed_out =
        job.log.as_ref().is_some_and(job_log::Attempt::has_trouble) || wait.has_timed_out();
    if (has_moved || as_long.count() >= OFTEN) && !has_timed_out {
        suspicion.doubted(Doubt::UsualPause, [])
    } else {
        suspicion
    }
}

/// Where a retired operation may have finished, the rank that lacks it may only have been dumped
/// first. A time-out is the likelier reading only if several ranks on hosts all stopped that way.
fn rests_on_assumed_failures(scene: &Scene) -> bool {
    let blocked = scene.graph.waits.iter().flat_map(|wait| &wait.blocked);
    let entries = blocked.filter(|(_, blocker)| blocker.is_sure).map(|(entry, _)| *entry);
    let (assumed, recorded): (Vec<Entry>, Vec<Entry>) =
        entries.partition(|entry| entry.is_assumed_unfinished());
    let Some(first) = assumed.first() else { return false };
    let are_several = assumed.iter().any(|entry| entry.rank() != first.rank());
    !(are_several && recorded.is_empty() && first.state() == State::TimedOut)
}

/// Whether some rank had only just finished an operation, and none has timed out.
fn is_in_motion(scene: &Scene) -> bool {
    scene.job.dumps.iter().any(|dump| dump.is_fresh) && !has_timed_out(scene)
}

/// One sign of progress explains the waits of that rank and for that rank, and no others.
pub(super) fn is_running(scene: &Scene, of_waits: &[Suspicion]) -> bool {
    let (job, outdated) = (scene.job, &scene.graph.outdated);
    if let Some(motion) = &job.motion {
        return !motion.moved.is_empty() && !motion.has_standing_wait && job.missing.is_empty();
    }
    let shows_progress =
        !outdated.is_empty() || (is_in_motion(scene) && !scene.graph.waits.is_empty());
    let is_no_moment = outdated.iter().any(|early| early.is_far || early.is_blank);
    let is_contradicted = has_timed_out(scene) || has_old_wait(scene) || is_no_moment;
    if !shows_progress || is_contradicted || !job.missing.is_empty() {
        return false;
    }

    let last_call = |rank: Rank| {
        job.entries(rank).next_back().map(|last| (last.site().group, last.record().number))
    };
    let are_spread =
        outdated.iter().any(|early| last_call(early.rank) != last_call(outdated[0].rank));
    // If all but one stand at the same call, it is that one's dump which is out of place.
    if outdated.len() > 2 && outdated.len() + 1 == job.dumps.len() && !are_spread {
        return false;
    }
    let is_fresh = |rank: Rank| job.dump(rank).is_some_and(|dump| dump.is_fresh);
    let is_outdated = |rank: Rank| outdated.binary_search_by_key(&rank, |early| early.rank).is_ok();
    // Beside an early dump, a host that is still in what its peer has left is another such moment.
    let mut caught_in_passing = FxHashSet::default();
    for wait in &scene.graph.waits {
        if !outdated.is_empty()
            && wait.entry.site().call.is_on_host()
            && wait.entry.site().call.synchronises
            && !wait.finished.is_empty()
        {
            caught_in_passing.extend(wait.waiters.iter().chain(&wait.finished).copied());
        }
    }
    let is_moving =
        |rank: Rank| is_fresh(rank) || is_outdated(rank) || caught_in_passing.contains(&rank);
    let moving = job.dumps.iter().filter(|dump| is_moving(dump.rank)).count();
    let are_most_moving = moving > 1 && 2 * moving >= job.dumps.len();

    let has_just_begun = |wait: &Wait| wait.waiters.iter().all(|&rank| is_fresh(rank));
    let is_explained = |suspicion: &Suspicion| match &suspicion.case {
        Case::Undumped(_) => true,
        Case::Idle(wait)
        | Case::Unanswered(wait)
        | Case::Stalled(wait)
        | Case::Unfinished(wait) => has_just_begun(wait),
        _ => false,
    };
    are_spread || are_most_moving || of_waits.iter().all(is_explained)
}

/// Whether the ranks take turns to keep the others waiting at this call, for most of each step.
/// A look at such a job finds this very wait more often than not.
pub(super) fn is_usual_wait(scene: &Scene, wait: &Wait) -> bool {
    const STEPS: usize = 8;
    let (job, entry) = (scene.job, wait.entry);
    if !entry.is_collective() || has_timed_out(scene) {
        return false;
    }
    let earlier = (0..entry.index).rev().map(|index| job.entry(entry.dump, index));
    let same_call: Vec<Entry> =
        earlier.filter(|other| other.record().site == entry.record().site).take(STEPS).collect();
    if same_call.len() < STEPS {
        return false;
    }
    let mut latecomers = FxHashSet::default();
    let step = entry.created().saturating_sub(same_call[STEPS - 1].created()) / STEPS as u32;
    for call in &same_call {
        let mut members = call.same_operation();
        members.sort_by_key(|member| member.created());
        let [.., second_last, last] = members[..] else { return false };
        if last.created() - second_last.created() <= step / 2 {
            return false;
        }
        latecomers.insert(last.rank());
    }
    // One rank that is always last may only have a clock that is ahead.
    latecomers.len() > 1
}

fn has_timed_out(scene: &Scene) -> bool {
    let mut entries = scene.graph.waits.iter().flat_map(Wait::entries);
    scene.job.is_seen_to_stand() || entries.any(|entry| entry.state() == State::TimedOut)
}

/// Whether some rank has stood for long, while others have gone on.
fn has_old_wait(scene: &Scene) -> bool {
    let last_call = |rank: Rank| scene.job.entries(rank).next_back().map(Entry::created);
    let Some(newest) = scene.job.dumps.iter().filter_map(|dump| last_call(dump.rank)).max() else {
        return false;
    };
    let mut waiters = scene.graph.waits.iter().flat_map(|wait| &wait.waiters);
    waiters.any(|&rank| last_call(rank).is_some_and(|last| newest - last > LONGEST_SPREAD))
}
