//! How much each workload has to say in a profile.

use std::num::NonZeroU64;

use supervise::CancelToken;

use crate::merge::files;
use crate::{Input, MergeError, MergeOptions, Merged, merge};

/// With this share, one input all but decides which code is hot.
const SWAMPING: f64 = 0.85;

/// A merged profile, and where its counts came from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mix {
    /// The profile.
    pub merged: Merged,
    /// One for each input. There are none for a single input, or for a format that we do not read.
    pub shares: Vec<Share>,
}

/// One input's part in a profile.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Share {
    /// The sum of its own counts.
    pub counts: u128,
    /// What they were multiplied by.
    pub weight: NonZeroU64,
    /// Its fraction of the merged counts.
    pub fraction: f64,
}

impl Mix {
    /// The place of an input that has nearly all the counts.
    pub fn swamping(&self) -> Option<usize> {
        self.shares.iter().position(|share| share.fraction >= SWAMPING)
    }
}

/// Merges, and works out each input's share. With `balance`, the shares follow the weights alone,
/// however long each input ran. Several inputs are read twice.
pub fn mix(
    inputs: &[Input],
    balance: bool,
    options: &MergeOptions,
    cancel: &CancelToken,
    mut on_progress: impl FnMut(usize),
) -> Result<Mix, MergeError> {
    let count = |inputs: &[Input]| files(inputs, None).flatten().count();
    if inputs.len() > 1 && inputs.chunks(1).map(count).sum::<usize>() > count(inputs) {
        return Err(MergeError::Overlap);
    }
    let mut totals = Vec::new();
    let mut inputs = inputs.to_vec();
    for input in inputs.iter().filter(|_| inputs.len() > 1) {
        match merge(&[Input::new(&input.path)], options, cancel, &mut on_progress) {
            Ok(merged) => match (merged.profile(), merged.format()) {
                (Some(profile), _) => totals.push(profile.total()),
                (None, Some(format)) if balance => {
                    return Err(MergeError::Opaque { path: input.path.clone(), format });
                }
                (None, _) => break,
            },
            // The merge of all decides whether these are errors.
            Err(MergeError::NoCounts | MergeError::Damaged(_)) => totals.push(0),
            Err(error) => return Err(error),
        }
    }
    if totals.len() != inputs.len() {
        totals.clear();
    }
    if balance && !totals.is_empty() {
        let weights = equalising(&Vec::from_iter(
            inputs.iter().zip(&totals).map(|(input, &total)| (total, input.weight)),
        ));
        inputs.iter_mut().zip(weights).for_each(|(input, weight)| input.weight = weight);
    }
    let weighted = || {
        inputs.iter().zip(&totals).map(|(input, &counts)| {
            (counts, input.weight, counts as f64 * input.weight.get() as f64)
        })
    };
    let all: f64 = weighted().map(|(.., counts)| counts).sum();
    let shares = weighted()
        .map(|(counts, weight, weighted)| Share { counts, weight, fraction: weighted / all })
        .collect();
    Ok(Mix { merged: merge(&inputs, options, cancel, on_progress)?, shares })
}

/// The least whole weights that bring each total within 1% of its wanted share.
fn equalising(inputs: &[(u128, NonZeroU64)]) -> Vec<NonZeroU64> {
    let levels =
        Vec::from_iter(inputs.iter().map(|&(total, wanted)| total as f64 / wanted.get() as f64));
    let highest = levels.iter().copied().fold(0.0, f64::max);
    let ideal = |scale: u32| {
        levels
            .iter()
            .map(move |&level| if level > 0.0 { f64::from(scale) * highest / level } else { 1.0 })
    };
    // From 50 up, rounding cannot be off by more.
    let scale = (1..50)
        .find(|&scale| ideal(scale).all(|weight| (weight.round() / weight - 1.0).abs() <= 0.01));
    ideal(scale.unwrap_or(50))
        .map(|weight| NonZeroU64::new(weight.round() as u64).unwrap_or(NonZeroU64::MIN))
        .collect()
}

#[cfg(test)]
#[test]
fn weights_are_small_and_give_the_wanted_shares() {
    let weights = |inputs: &[(u128, u64)]| {
        let inputs = Vec::from_iter(
            inputs.iter().map(|&(total, wanted)| (total, NonZeroU64::new(wanted).unwrap())),
        );
        Vec::from_iter(equalising(&inputs).into_iter().map(NonZeroU64::get))
    };
    assert_eq!(weights(&[(1000, 1), (10, 1), (0, 1)]), [1, 100, 1]);
    assert_eq!(weights(&[(300, 1), (200, 1)]), [2, 3]);
    assert_eq!(weights(&[(100, 3), (100, 1)]), [3, 1]);
}
