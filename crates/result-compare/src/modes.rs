//! A floor for p-values. Noise often has two modes, such as two clock speeds. If by luck most of
//! the candidate's runs fall in one and the baseline's in the other, trimming removes the rest, and
//! a test that goes by their spread is far too sure.

use statrs::distribution::{Binomial, DiscreteCDF};

/// The greatest chance that two modes put so many pairs on the side of `effect`.
pub(crate) fn chance_of_pairs(changes: &[f64], effect: f64) -> f64 {
    let agreeing = changes.iter().filter(|&&change| change / effect >= 0.5).count();
    // A pair has one given side in the slow mode, and the other in the fast, at most a quarter of the time.
    (2.0 * at_least(agreeing, changes.len(), 0.25)).min(1.0)
}

/// Likewise, that they put so many of each side on its own side of the middle.
pub(crate) fn chance_of_sides([old, new]: [&[f64]; 2], old_level: f64, effect: f64) -> f64 {
    let beyond = |values: &[f64]| {
        values.iter().filter(|&&value| (value - old_level) / effect >= 0.5).count()
    };
    let share = (beyond(old) + beyond(new)) as f64 / (old.len() + new.len()) as f64;
    (2.0 * at_least(beyond(new), new.len(), share)
        * at_least(old.len() - beyond(old), old.len(), 1.0 - share))
    .min(1.0)
}

/// The chance of at least `hits` in so many `tries`.
pub(crate) fn at_least(hits: usize, tries: usize, chance: f64) -> f64 {
    let distribution = Binomial::new(chance, tries as u64).ok();
    hits.checked_sub(1)
        .zip(distribution)
        .map_or(1.0, |(fewer, distribution)| distribution.sf(fewer as u64))
}
