//! Two looks at a running job, to who has moved and which waits have stood.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::evidence::files::Loaded;
use crate::model::{Frame, Job, Motion, Rank, is_communicating};

/// What the first look showed of one rank.
pub(crate) struct Earlier {
    digest: u64,
    /// The ids of its entries that were pending.
    pending: FxHashSet<u32>,
}

impl Earlier {
    pub(crate) fn of(file: &Loaded) -> (Rank, Self) {
        let pending = file.raw.records.iter().filter(|record| record.state.is_pending());
        (
            file.rank,
            Self { digest: file.digest, pending: pending.map(|record| record.id).collect() },
        )
    }
}

/// `None` if a rank answered only the second look. The dumps must then speak for themselves.
pub(crate) fn compare(
    job: &mut Job,
    dumps: &BTreeMap<Rank, Earlier>,
    tracebacks: &BTreeMap<Rank, Vec<Frame>>,
) -> Option<Motion> {
    if !job.dumps.iter().all(|dump| dumps.contains_key(&dump.rank)) {
        return None;
    }
    let mut motion = Motion::default();
    for dump in &mut job.dumps {
        let earlier = &dumps[&dump.rank];
        dump.is_fresh = false;
        if earlier.digest != dump.digest {
            motion.moved.push(dump.rank);
            // One thread or group can go on while another hangs.
            let (records, inferred) = (&dump.records, dump.inferred);
            dump.blockers.retain(|it| {
                it.index >= inferred && earlier.pending.contains(&records[it.index].id)
            });
        }
        // A rank that is seen in its own code is not in a call that it only may have stopped in.
        if job.tracebacks.get(&dump.rank).is_some_and(|stack| !is_communicating(stack)) {
            dump.blockers.retain(|blocker| blocker.is_sure);
        }
        motion.has_standing_wait |= dump.blockers.iter().any(|blocker| blocker.is_sure);
    }
    let is_elsewhere =
        |(rank, now): &(&Rank, &Vec<Frame>)| tracebacks.get(rank).is_some_and(|then| then != *now);
    motion.busy = job.tracebacks.iter().filter(is_elsewhere).map(|(rank, _)| *rank).collect();
    Some(motion)
}
