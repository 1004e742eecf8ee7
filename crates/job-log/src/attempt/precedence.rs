//! Where several ranks failed by themselves, which of them may only have followed another.

use crate::lines::OF_A_PEER;
use crate::{Attempt, Cause, Failure};

/// Each failure comes with whether a launcher had reported another before it.
pub(super) fn settle(failures: Vec<(Failure, bool)>, attempt: &Attempt) -> Vec<Failure> {
    let early = failures.iter().filter(|(it, is_late)| it.is_first && it.is_proven && !is_late);
    let mut early = Vec::from_iter(early.map(|(failure, _)| failure.cause));
    let raised = early
        .iter()
        .filter(|&&cause| matches!(cause, Cause::Exception | Cause::DeviceError))
        .count();
    early.sort_unstable();
    early.dedup();
    let has = |cause: Cause| early.contains(&cause);
    let has_signal = has(Cause::Kill) || has(Cause::Crash);
    // Code can turn the error of a wait into one of its own, and then only the guilty rank is silent.
    let world = attempt.world_size as usize;
    let may_be_victims =
        raised > 1 && 2 * raised > world && failures.len() + waiting(attempt) < world;
    let says = |failure: &Failure, words: &str| {
        failure.quotes.iter().any(|quote| quote.text.to_lowercase().contains(&words.to_lowercase()))
    };
    let has_own_device_error = failures
        .iter()
        .any(|(it, _)| it.cause == Cause::DeviceError && it.is_first && !says(it, OF_A_PEER));

    let settle = |(mut failure, is_late): (Failure, bool)| {
        let (cause, is_of_a_peer) = (failure.cause, says(&failure, OF_A_PEER));
        let follows = match cause {
            Cause::Exit => early.iter().any(|&other| other != Cause::Exit),
            // A process can crash as it tears down, once a peer is gone.
            Cause::Crash if early.iter().any(|&other| other > Cause::Crash) => true,
            // A device that fails makes the accesses of its peers fail.
            Cause::DeviceError if has(Cause::DeviceFault) => true,
            Cause::DeviceError if has_own_device_error && is_of_a_peer => true,
            // After the first failure others may follow in any way, or the same bug may strike again.
            Cause::Kill => is_late && !early.is_empty() && !has(Cause::Kill),
            _ => is_late && !early.is_empty() && !has(cause),
        };
        failure.is_first &= !follows;
        let is_any_error = matches!(cause, Cause::Exception | Cause::DeviceError);
        failure.is_proven &= !(is_any_error && (may_be_victims || (has_signal && raised > 1)));
        // A library that is not known here may have waits of its own.
        let has_waited = raised > 1 && (says(&failure, "timed out") || says(&failure, " timeout"));
        failure.is_proven &= !(is_of_a_peer || (cause == Cause::Exception && has_waited));
        failure
    };
    failures.into_iter().map(settle).collect()
}

fn waiting(attempt: &Attempt) -> usize {
    attempt.ranks.values().filter(|own| own.is_waiting()).count()
}
