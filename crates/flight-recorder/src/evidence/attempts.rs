//! Dumps are overwritten and never removed, so a folder can hold several attempts of a job.
//!
//! Only contents separate them. File times do not, since copying changes those.

use std::cmp::Reverse;
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::LoadError;
use super::files::Loaded;
use super::summary::Summary;
use crate::model::{Attempt, Rank};

pub(super) struct SetAside {
    pub(super) attempt: Attempt,
    world_size: Option<u32>,
}

/// Dumps that belong together.
struct Cluster {
    summary: Summary,
    files: Vec<Loaded>,
}

/// The files of the attempt with this number, where 1 is the newest, and the other attempts.
pub(super) fn choose(
    files: Vec<Loaded>,
    number: usize,
) -> Result<(Vec<Loaded>, Vec<SetAside>), LoadError> {
    let attempts = separate(files);
    if number > attempts.len() {
        return Err(LoadError::NoSuchAttempt { wanted: number, found: attempts.len() });
    }
    let mut chosen = Vec::new();
    let mut others = Vec::new();
    for (own_number, Cluster { summary, mut files }) in (1..).zip(attempts) {
        files.sort_by(|a, b| (a.rank, &a.path).cmp(&(b.rank, &b.path)));
        if own_number == number {
            chosen = files;
            continue;
        }
        let attempt = Attempt {
            number: own_number,
            ranks: files.iter().map(|file| file.rank).collect(),
            last_call: summary.span.map(|(_, last)| Duration::from_nanos(last.unsigned_abs())),
            paths: files.into_iter().map(|file| file.path).collect(),
            is_from_logs: false,
        };
        others.push(SetAside { attempt, world_size: summary.world_size });
    }
    if let Some([first, second]) = chosen.windows(2).find(|pair| pair[0].rank == pair[1].rank) {
        return Err(LoadError::TwoRuns {
            rank: first.rank,
            first: first.path.clone(),
            second: second.path.clone(),
        });
    }
    Ok((chosen, others))
}

/// Ranks that only another attempt shows, where the chosen one says that its world is as large.
pub(super) fn ranks_of_same_world(chosen: &[Loaded], others: &[SetAside]) -> Vec<Rank> {
    let least_size = chosen.iter().filter_map(|file| file.raw.latest_group_size()).max();
    let world_size = chosen.iter().find_map(|file| file.raw.world_size());
    // A smaller world is believed where its last group has every rank that wrote a dump.
    let is_smaller = least_size > chosen.last().map(|file| file.rank.0);
    let same = others.iter().filter(|other| other.world_size == world_size && !is_smaller);
    same.flat_map(|other| other.attempt.ranks.iter().copied()).collect()
}

/// Newest first.
fn separate(files: Vec<Loaded>) -> Vec<Cluster> {
    let mut clusters = overlapping(files);
    if clusters.len() == 1 {
        return clusters;
    }
    for Cluster { summary, files } in &mut clusters {
        for file in files {
            let mut own = Summary::of(file);
            own.add_counters(file);
            summary.add(&own);
        }
    }
    // A later and larger world would have overwritten a smaller one's dumps, which have no times here.
    let largest = clusters.iter().filter_map(|cluster| cluster.summary.world_size).max();
    clusters.sort_by_key(|Cluster { summary, .. }| {
        summary.span.is_some() || summary.world_size == largest
    });
    // Times alone prove nothing: a clock may be off, and a dump may hold only its last moments.
    let mut attempts: Vec<Cluster> = Vec::new();
    for cluster in clusters {
        match attempts.iter_mut().find(|attempt| can_join(attempt, &cluster)) {
            Some(attempt) => {
                attempt.summary.add(&cluster.summary);
                attempt.files.extend(cluster.files);
            }
            None => attempts.push(cluster),
        }
    }
    attempts
}

fn can_join(attempt: &Cluster, earlier: &Cluster) -> bool {
    let ranks: FxHashSet<Rank> = attempt.files.iter().map(|file| file.rank).collect();
    let repeats_a_rank = earlier.files.iter().any(|file| ranks.contains(&file.rank));
    let is_before = attempt.summary.gap_after(&earlier.summary).is_some();
    !(attempt.summary.has_other_world(&earlier.summary)
        || attempt.summary.contradicts(&earlier.summary)
        || (repeats_a_rank && is_before))
}

/// Clusters of one world size whose times overlap, newest first. Dumps with no times come last.
fn overlapping(files: Vec<Loaded>) -> Vec<Cluster> {
    let mut dumps: Vec<(Summary, Loaded)> =
        files.into_iter().map(|file| (Summary::of(&file), file)).collect();
    dumps.sort_by_key(|(summary, _)| Reverse(summary.span.map(|(_, last)| last)));
    let mut clusters: Vec<Cluster> = Vec::new();
    for (summary, file) in dumps {
        let overlaps = |cluster: &&mut Cluster| {
            cluster.summary.gap_after(&summary).is_none()
                && !cluster.summary.has_other_world(&summary)
        };
        match clusters.iter_mut().find(overlaps) {
            Some(cluster) => {
                cluster.summary.add(&summary);
                cluster.files.push(file);
            }
            None => clusters.push(Cluster { summary, files: vec![file] }),
        }
    }
    clusters
}
