//! What may be wrong with a job in which nothing is pending.

use super::scene::Scene;
use super::suspicion::{Case, Doubt, Suspicion};
use crate::model::Rank;

pub(super) fn suspect<'a, 'b>(scene: &Scene<'a, 'b>) -> Vec<Suspicion<'a, 'b>> {
    let job = scene.job;
    let mut suspicions = Vec::new();
    suspicions.extend(by_tracebacks(scene));
    for end in &scene.graph.loose_ends {
        let suspicion = Suspicion::new(Case::LooseEnd(end), end.absent.iter().copied());
        suspicions.push(suspicion.doubted(Doubt::EarlyDump, [end.entry.rank()]));
    }
    let has_worked = job
        .dumps
        .iter()
        .any(|dump| dump.len() > 0 || dump.tracks.iter().any(|track| track.issued > 0));
    if !has_worked {
        suspicions.push(Suspicion::new(Case::NothingRecorded, []).doubted(Doubt::UnseenWait, []));
    } else if !job.missing.is_empty() {
        let suspicion = Suspicion::new(Case::TooFewDumps, job.missing.iter().copied());
        suspicions.push(suspicion.doubted(Doubt::MissingDumps, []));
    } else if suspicions.is_empty() && job.motion.as_ref().is_some_and(|it| it.moved.is_empty()) {
        suspicions.push(Suspicion::new(Case::Standstill, []).doubted(Doubt::UnseenWait, []));
    }
    suspicions
}

fn by_tracebacks<'a, 'b>(scene: &Scene<'a, 'b>) -> Option<Suspicion<'a, 'b>> {
    let ranks = scene.job.dumps.iter().map(|dump| dump.rank);
    let (waiting, others): (Vec<Rank>, Vec<Rank>) =
        ranks.partition(|&rank| scene.is_communicating(rank) == Some(true));
    if waiting.is_empty() {
        return None;
    }
    let suspects = if others.is_empty() { waiting.clone() } else { others };
    // One look at the stacks cannot tell a hang from a moment of waiting.
    let is_still = scene.job.motion.as_ref().is_some_and(|it| {
        it.moved.is_empty() && !waiting.iter().any(|rank| it.busy.binary_search(rank).is_ok())
    });
    let doubt = if is_still { Doubt::UnknownPeer } else { Doubt::EarlyDump };
    Some(
        Suspicion::new(Case::Unrecorded { waiting }, suspects)
            .doubted(doubt, scene.job.missing.iter().copied()),
    )
}
