//! The second stage: each writer's quirks, to one state for each entry and each rank.
//!
//! No quirk goes further. Writers are told apart by what a dump holds, and not by its version.

mod batches;
mod blockers;
mod counters;
pub(crate) mod looks;
mod numbering;
mod outcomes;
mod sites;
mod states;
mod unseen;

use rayon::prelude::*;

use self::counters::Counters;
use crate::evidence::files::Loaded;
use crate::evidence::{Evidence, Resolved, View};
use crate::model::{Dump, GroupId, Job, Rank, Role, State, Track, Unseen};
use crate::read::Pools;

pub(crate) fn interpret(evidence: Evidence, pools: &Pools) -> Job {
    let Evidence { files, resolved, unreadable, mut damaged, set_aside } = evidence;
    let drafts = files.into_par_iter().zip(&resolved.views);
    let (dumps, counters): (Vec<Dump>, Vec<Counters>) =
        drafts.map(|(file, view)| draft(file, view, &resolved)).unzip();
    let mut job = Job { dumps, groups: resolved.groups, unreadable, set_aside, ..Job::empty() };
    let world = (0..resolved.world_size).map(Rank);
    job.missing = world.filter(|&rank| job.dump(rank).is_none()).collect();
    damaged.retain(|rank| job.missing.binary_search(rank).is_ok());
    job.damaged = damaged;

    numbering::make_comparable(&mut job, &counters);
    job.dumps.par_iter_mut().for_each(follow_tracks);
    counters::fill_in(&mut job, &counters, pools);
    outcomes::settle(&mut job);
    let captured: Vec<_> =
        job.dumps.par_iter().map(|dump| blockers::captured_messages(&job, dump)).collect();
    for (dump, indexes) in job.dumps.iter_mut().zip(captured) {
        indexes.into_iter().for_each(|index| dump.records[index].state = State::Captured);
    }
    let blockers = blockers::of(&job);
    for (dump, blockers) in job.dumps.iter_mut().zip(blockers) {
        dump.blockers = blockers;
    }
    job
}

/// All that one dump shows by itself.
fn draft(file: Loaded, view: &View, resolved: &Resolved) -> (Dump, Counters) {
    let sites = sites::of(&file, view, resolved);
    let counters = Counters::of(&file.raw, view);
    let unseen = unseen::signs(&file.raw, view, resolved);
    let Loaded { rank, path, raw, digest, .. } = file;
    let is_unbroken = raw.records.windows(2).all(|pair| pair[1].id.wrapping_sub(pair[0].id) <= 1);
    // A reset restarts `record_id`, and not the sequence numbers.
    let is_from_start = match raw.records.first() {
        Some(first) => first.id == 0 && first.seq <= 1 && first.p2p_seq <= 1,
        None => raw.statuses.iter().all(|status| status.enqueued < 0),
    };
    let mut dump = Dump {
        rank,
        path,
        digest,
        version: raw.version,
        records: raw.records,
        inferred: 0,
        sites,
        sizes: raw.sizes,
        tracks: Vec::new(),
        blockers: Vec::new(),
        unseen,
        is_fresh: false,
        is_whole: is_unbroken && is_from_start,
        is_unbroken,
        messages: Default::default(),
    };
    sites::assign_roles(&mut dump, &raw.sites);
    states::mark_timed_out(&mut dump);
    dump.is_fresh |= states::has_just_finished(&dump);
    batches::share_states(&mut dump);
    batches::finish_orphans(&mut dump, &counters);
    states::mark_captured(&mut dump);
    if states::retires_at_enqueue(&dump) {
        dump.unseen = dump.unseen.max(Unseen::Possible);
    }
    (dump, counters)
}

fn follow_tracks(dump: &mut Dump) {
    let mut groups: Vec<GroupId> = dump.sites.iter().map(|site| site.group).collect();
    groups.sort_unstable();
    groups.dedup();
    let new = |&group| Track { group, issued: 0, synchronised: 0, collectives: Vec::new() };
    let mut tracks: Vec<Track> = groups.iter().map(new).collect();
    let track_of_site: Vec<usize> =
        dump.sites.iter().map(|site| groups.partition_point(|&group| group < site.group)).collect();

    for (index, record) in (0..).zip(&dump.records) {
        let track = &mut tracks[track_of_site[record.site as usize]];
        if record.role == Role::Duplicate {
            continue;
        }
        // A message carries the number of the collective before it.
        track.issued = track.issued.max(record.number);
        if record.role == Role::Collective {
            track.collectives.push(index);
            if record.state == State::Completed && dump.site(record).call.synchronises {
                track.synchronised = track.synchronised.max(record.number);
            }
        }
    }
    // Two threads may record in another order than they count.
    for track in &mut tracks {
        track.collectives.sort_by_key(|&index| dump.records[index as usize].number);
    }
    dump.tracks = tracks;
}
