//! Crashes and time-outs. Retries hide them, which is right only if both sides have them alike.

use result_tracker::Results;

use crate::modes::at_least;

/// The failed attempts of a trace's runnable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failures {
    /// How many of the baseline's attempts failed, and of the candidate's.
    pub failed: [u64; 2],
    /// How many attempts each side made.
    pub attempts: [u64; 2],
}

impl Failures {
    /// Nothing, unless the candidate failed in a greater share of its attempts.
    pub(crate) fn of(sides: [&Results; 2], trace: &[String]) -> Option<Self> {
        let [old, new] = sides.map(|results| counts(results, trace));
        let ((old_failed, old_attempts), (new_failed, new_attempts)) = (old?, new?);
        let is_worse = new_failed * old_attempts > old_failed * new_attempts;
        is_worse.then_some(Self {
            failed: [old_failed, new_failed],
            attempts: [old_attempts, new_attempts],
        })
    }

    /// The chance that so many of the failures are the candidate's, if the sides are alike.
    pub(crate) fn p_value(self) -> f64 {
        let share = self.attempts[1] as f64 / (self.attempts[0] + self.attempts[1]) as f64;
        at_least(self.failed[1] as usize, (self.failed[0] + self.failed[1]) as usize, share)
    }
}

/// Failed attempts, and all attempts.
fn counts(results: &Results, trace: &[String]) -> Option<(u64, u64)> {
    let runnable = results.runnable_of(trace)?;
    let attempts = runnable.durations.len() as u64;
    // A file may give only the sum for all its runnables, which says enough if it has one.
    let retries = if results.runnables().len() == 1 { results.retries() } else { 0 };
    Some((runnable.failures.max(retries).min(attempts), attempts))
}
