//! A rank that is slow between the same two operations, again and again, while its peers are not.

use rustc_hash::FxHashMap;

use super::gaps::{self, Gap, MOST_ALIKE};
use super::{Blame, Finding, Kind};
use crate::{Dump, Job, Rank};

/// Its gap must be this many times its peers', and longer by this many nanoseconds.
const LEAST_RATIO: f64 = 1.5;
const LEAST_EXCESS: f64 = 5e6;
/// The excess must add up to this share of the time that the dump covers.
const LEAST_SHARE: f64 = 0.15;

pub(super) fn find(job: &Job) -> Vec<Finding<'_>> {
    let has_completions =
        job.dumps.iter().any(|dump| dump.records.iter().any(|record| !record.completed.is_nan()));
    let gaps = gaps::of_each_dump(job, has_completions);
    let mut medians: FxHashMap<u64, Vec<f64>> = FxHashMap::default();
    gaps.iter()
        .flatten()
        .for_each(|(&step, gap)| medians.entry(step).or_default().push(gap.median));
    medians.values_mut().for_each(|medians| medians.sort_by(f64::total_cmp));

    let judge =
        |(dump, gaps): (&'_ Dump, &FxHashMap<u64, Gap>)| {
            let mut slow: Vec<(f64, Gap, f64)> =
                (gaps.iter())
                    .filter_map(|(step, &gap)| {
                        let all = Some(&medians[step]).filter(|all| all.len() > 1)?;
                        let usual = all[(all.len() - 1) / 2];
                        (gap.low >= LEAST_RATIO * usual && gap.low - usual >= LEAST_EXCESS)
                            .then_some(((gap.low - usual) * gap.count as f64, gap, usual))
                    })
                    .collect();
            slow.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.index.cmp(&b.1.index)));
            let span =
                dump.records.last()?.created.saturating_sub(dump.records.first()?.created) as f64;
            let lost = |sieve| {
                slow.iter().filter(|slow| slow.1.sieve == sieve).map(|slow| slow.0).sum::<f64>()
            };
            let share = (0..=MOST_ALIKE).map(lost).fold(0.0, f64::max) / span;
            slow.first()
                .filter(|_| share >= LEAST_SHARE)
                .map(|&(_, gap, usual)| (dump.rank, gap, usual, share))
        };
    let found = job.dumps.iter().zip(&gaps).filter_map(judge);
    found
        .filter_map(|(rank, gap, usual, share)| {
            describe(job, rank, gap, usual, share, has_completions)
        })
        .collect()
}

fn describe(
    job: &Job,
    rank: Rank,
    gap: Gap,
    usual: f64,
    share: f64,
    has_completions: bool,
) -> Option<Finding<'_>> {
    let (before, entry) =
        (job.entries(rank).nth(gap.index - 1)?, job.entries(rank).nth(gap.index)?);
    let (own, usual, count, percent) =
        (gap.median / 1e6, usual / 1e6, gap.count, (100.0 * share).min(100.0));
    let what = if has_completions {
        format!("spends {own:.0} ms before {}, where its peers spend {usual:.0} ms", entry.call())
    } else {
        format!("comes {own:.0} ms later than its peers to {}", entry.call())
    };
    let evidence = format!(
        "Rank {rank} {what}, {count} times over. Such delays are {percent:.0}% of the time that its dump covers."
    );
    // Lateness may be handed on from a group, or a message, that we cannot see into.
    let is_own = has_completions
        || (before.site().group == entry.site().group && !entry.dump.has_unrecorded);
    let (blame, next) = match is_own {
        true => (
            Blame::Culprits,
            "Profile what it does before that call: its data loading, its share of the work, and its device's clocks and heat.",
        ),
        false => (
            Blame::Candidates,
            "It may be waiting for another rank just before. Dumps with completion times would decide.",
        ),
    };
    Some(Finding::new(Kind::Straggler, blame, vec![rank], evidence, next).at(None, Some(entry)))
}
