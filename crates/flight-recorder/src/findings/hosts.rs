//! The hosts that a verdict points at.

use std::collections::BTreeSet;

use super::{Blame, Finding, Kind};
use crate::model::{Job, Rank};

/// Those of the culprits whose fault may be the hardware's, sorted.
pub(super) fn to_exclude(job: &Job, findings: &[Finding]) -> Vec<String> {
    let is_hardware =
        |finding: &&Finding| finding.blame == Blame::Culprits && finding.kind.may_be_hardware();
    let ranks = findings.iter().filter(is_hardware).flat_map(|finding| &finding.ranks);
    let mut hosts: BTreeSet<&str> = ranks.filter_map(|&rank| job.host(rank)).collect();
    // Slurm names a host that it has lost, even if nothing says which ranks it had.
    if findings.iter().any(|finding| finding.kind == Kind::HostFailure) {
        let lost = job
            .log
            .iter()
            .flat_map(|log| &log.failures)
            .filter(|it| it.cause == job_log::Cause::HostFailure && it.is_first);
        hosts.extend(lost.filter_map(|failure| failure.host.as_deref()));
    }
    hosts.into_iter().map(str::to_owned).collect()
}

impl Job {
    /// The host whose ranks are exactly these, if they are several and the job has other ranks.
    pub fn whole_host(&self, ranks: &[Rank]) -> Option<&str> {
        let host = self.host(*ranks.first()?)?;
        let own = self.hosts.iter().filter(|(_, other)| *other == host).map(|(rank, _)| rank);
        let neighbours = [ranks[0].0.checked_sub(1), Some(ranks[ranks.len() - 1].0 + 1)];
        let mut neighbours =
            neighbours.into_iter().flatten().filter(|&rank| rank < self.world_size());
        let is_whole = own.eq(ranks) && neighbours.all(|rank| self.host(Rank(rank)).is_some());
        (is_whole && ranks.len() > 1 && ranks.len() < self.world_size() as usize).then_some(host)
    }
}
