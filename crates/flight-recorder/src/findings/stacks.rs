//! Where each rank is, with the ranks that are in the same place folded together.

use rustc_hash::FxHashMap;

use super::SharedStack;
use crate::model::{Frame, Job, Rank};

/// By its traceback, or else by the call that it waits in, or else by its log. The fewest come first.
pub(super) fn fold(job: &Job) -> Vec<SharedStack> {
    let mut alike: FxHashMap<Vec<(&str, &str, i64)>, Vec<Rank>> = FxHashMap::default();
    for rank in (0..job.world_size()).map(Rank) {
        let frames = frames(job, rank);
        if !frames.is_empty() {
            alike.entry(frames).or_default().push(rank);
        }
    }
    let frame = |(name, filename, line): (&str, &str, i64)| Frame {
        name: name.to_owned(),
        filename: filename.to_owned(),
        line,
    };
    let stack = |(frames, ranks): (Vec<_>, _)| SharedStack {
        ranks,
        frames: frames.into_iter().map(frame).collect(),
    };
    let mut stacks = Vec::from_iter(alike.into_iter().map(stack));
    stacks.sort_by_key(|stack| (stack.ranks.len(), stack.ranks[0]));
    stacks
}

fn frames(job: &Job, rank: Rank) -> Vec<(&str, &str, i64)> {
    fn parts(frame: &Frame) -> (&str, &str, i64) {
        (&frame.name, &frame.filename, frame.line)
    }
    if let Some(frames) = job.traceback(rank) {
        return frames.iter().map(parts).collect();
    }
    let waits_in =
        job.dump(rank).and_then(|dump| Some(job.entry(dump, dump.blockers.first()?.index)));
    if let Some(entry) = waits_in.filter(|entry| entry.stack().len() > 0) {
        return entry.stack().map(parts).collect();
    }
    let logged = job.log.as_ref().and_then(|log| log.ranks.get(&rank.0)?.stack.as_deref());
    logged.unwrap_or_default().iter().map(|it| (&*it.name, &*it.filename, it.line.into())).collect()
}
