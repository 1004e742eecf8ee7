//! How far one rank's clock is from another's, judged by the collectives that they share.

use rustc_hash::FxHashMap;

use crate::model::Record;

/// How late a device's completion may be discovered, in nanoseconds.
const POLLING: f64 = 100e6;
/// Clocks that agree to within this are taken to be synchronised.
const SYNCHRONISED: f64 = 3e6;
/// A call site with fewer collectives says nothing of clocks.
const LEAST_SAMPLES: usize = 3;
/// No more collectives than this are needed.
const MOST_SAMPLES: usize = 256;

/// The nanoseconds by which `own`'s clock is ahead of `other`'s. Both have the same collectives.
///
/// A rank that is always late looks like one whose clock is ahead. So where nothing tells the two
/// apart, the clock is blamed.
pub(super) fn offset(own: &[&Record], other: &[&Record], is_on_host: bool) -> f64 {
    let from = own.len().saturating_sub(MOST_SAMPLES);
    let mut by_site: FxHashMap<u32, Samples> = FxHashMap::default();
    let mut completions = Vec::new();
    for index in from.max(1)..own.len() {
        let (ours, theirs) = (own[index], other[index]);
        let apart = ours.created.saturating_sub(theirs.created) as f64;
        let our_span = ours.created.saturating_sub(own[index - 1].created);
        let their_span = theirs.created.saturating_sub(other[index - 1].created);
        let samples = by_site.entry(theirs.site).or_default();
        samples.apart.push(apart);
        samples.shorter_spans.push(our_span.min(their_span) as f64);
        let ends_apart = apart + f64::from(ours.completed - theirs.completed);
        completions.extend((!ends_apart.is_nan()).then_some(ends_apart));
    }

    let mut sites: Vec<(f64, f64)> = Vec::new();
    let mut all = Vec::new();
    for mut samples in by_site.into_values() {
        all.extend(&samples.apart);
        if samples.apart.len() >= LEAST_SAMPLES {
            sites.push((median(&mut samples.shorter_spans), median(&mut samples.apart)));
        }
    }
    // A call that closely follows another is reached by all at once.
    sites.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let simultaneous = sites.first().map_or_else(|| median(&mut all), |site| site.1);
    let least = sites.iter().map(|site| site.1).fold(simultaneous, f64::min) - SYNCHRONISED;
    let most = sites.iter().map(|site| site.1).fold(simultaneous, f64::max) + SYNCHRONISED;
    let may_be_synchronised = (least..=most).contains(&0.0);

    if completions.len() < LEAST_SAMPLES {
        return if may_be_synchronised { 0.0 } else { simultaneous };
    }
    // All members leave a collective together.
    let by_completions = median(&mut completions);
    if is_on_host {
        by_completions
    } else if may_be_synchronised && by_completions.abs() <= POLLING {
        0.0
    } else {
        simultaneous.clamp(by_completions - POLLING, by_completions + POLLING)
    }
}

#[derive(Default)]
struct Samples {
    apart: Vec<f64>,
    shorter_spans: Vec<f64>,
}

/// The lower of the middle two, and zero for no values.
pub(super) fn median(values: &mut [f64]) -> f64 {
    match values.len() {
        0 => 0.0,
        count => *values.select_nth_unstable_by((count - 1) / 2, f64::total_cmp).1,
    }
}
