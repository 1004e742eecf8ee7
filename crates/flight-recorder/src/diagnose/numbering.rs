//! The oldest schema numbers messages and collectives together. Once such a buffer has wrapped,
//! the same collective may have another number on each rank.

use rustc_hash::FxHashSet;

use super::waits::Waits;
use super::{Blame, Finding, Kind};
use crate::Job;
use crate::model::{GroupId, Role};

/// The groups whose numbers cannot be compared between ranks.
pub(super) fn unreliable(job: &Job) -> FxHashSet<GroupId> {
    let sites = job.dumps.iter().filter(|dump| dump.counts_messages).flat_map(|dump| &dump.sites);
    sites.filter(|site| site.role == Role::PointToPoint).map(|site| site.group).collect()
}

/// A collective in such a group seems to lack ranks that may well be in it.
pub(super) fn doubt<'a>(job: &Job, waits: &Waits<'a>) -> Option<Finding<'a>> {
    let groups = unreliable(job);
    let entry = waits.list.iter().find_map(|wait| {
        let is_disputed = !wait.absent.is_empty() || !wait.finished.is_empty();
        let entry = wait.entry;
        (is_disputed && entry.is_collective() && groups.contains(&entry.site().group))
            .then_some(entry)
    })?;
    let evidence = format!(
        "Rank {} is in {entry}, but this version of PyTorch counts messages in that number, so it differs between ranks.",
        entry.rank()
    );
    let next = "A buffer that holds the whole run would decide, or PyTorch 2.4 or later.";
    let finding =
        Finding::new(Kind::TooLittleEvidence, Blame::Nobody, vec![entry.rank()], evidence, next);
    Some(finding.at(Some(entry), None))
}
