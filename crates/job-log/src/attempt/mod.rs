//! The events of one start of a job, from all its files, to facts about each rank.

mod failures;
mod grouping;
mod hosts;
mod places;
mod precedence;

use std::collections::BTreeSet;

use self::grouping::Part;
use crate::event::{Class, Event, Fact};
use crate::{Attempt, Counters, Log, Timeout};

/// Each start of the job that the logs show, the newest first. There is one if there is any log.
pub fn attempts(logs: Vec<Log>) -> Vec<Attempt> {
    grouping::group(logs).into_iter().map(attempt).collect()
}

fn attempt(mut parts: Vec<Part>) -> Attempt {
    parts.sort_by(|a, b| a.path.cmp(&b.path));
    let mut attempt = Attempt::default();
    let are_ranks_guessed = places::settle(&mut parts, &mut attempt);
    for part in &parts {
        let ranks: BTreeSet<u32> = part.events.iter().filter_map(|event| event.rank).collect();
        attempt.files.push((part.path.to_path_buf(), ranks.into_iter().collect()));
        // Once a sound job is cancelled, its ranks lose each other in any order.
        let mut has_failed = false;
        let mut is_cancelled_sound = false;
        for event in &part.events {
            is_cancelled_sound |= matches!(event.fact, Fact::Cancelled(..)) && !has_failed;
            has_failed |= event.fact.is_fatal() || event.fact.is_end();
            if !is_cancelled_sound || !matches!(event.fact, Fact::Error { .. }) {
                add(&mut attempt, event);
            }
        }
    }
    attempt.failures = failures::find(&parts, &attempt);
    attempt.failures.iter_mut().for_each(|failure| failure.is_proven &= !are_ranks_guessed);
    attempt
}

fn add(attempt: &mut Attempt, event: &Event) {
    let quote = || event.quote.clone();
    if let Some(time) = event.time
        && attempt.end.is_none_or(|end| time.seconds_after(end) > 0)
    {
        attempt.end = Some(time);
    }
    attempt.has_ended |= event.fact.is_end() || matches!(event.fact, Fact::Stopping { .. });
    match (&event.fact, event.rank) {
        (Fact::Folded, _) => attempt.is_folded = true,
        (Fact::Cancelled(..), _) => _ = attempt.cancellation.get_or_insert_with(quote),
        (Fact::Error { class: Class::Stopped, .. }, _)
            if event.quote.text.ends_with("KeyboardInterrupt") =>
        {
            attempt.cancellation.get_or_insert_with(quote);
        }
        (&Fact::Signalled(other), own) => {
            if let Some(rank) = other.or(own) {
                attempt.ranks.entry(rank).or_default().signalled.get_or_insert_with(quote);
            }
        }
        (Fact::Absent(ranks), _) => {
            for &rank in ranks {
                attempt.ranks.entry(rank).or_default().reported_absent.get_or_insert_with(quote);
            }
        }
        (Fact::Timeout { .. } | Fact::Error { class: Class::Symptom(_), .. }, None) => {
            attempt.unplaced_symptom.get_or_insert_with(quote);
        }
        (_, Some(rank)) => add_to_rank(attempt, rank, event),
        (_, None) => {}
    }
}

fn add_to_rank(attempt: &mut Attempt, rank: u32, event: &Event) {
    let own = attempt.ranks.entry(rank).or_default();
    let quote = event.quote.clone();
    match event.fact.clone() {
        Fact::Timeout { place, seq, operation, elements, .. } => {
            let is_same = |known: &Timeout| known.seq == seq && known.operation == operation;
            if !own.timeouts.iter().any(is_same) {
                own.timeouts.push(Timeout { group: None, place, seq, operation, elements, quote });
            }
        }
        Fact::Group { group, place, seq } => {
            let has_group = own.timeouts.iter().any(|known| known.group.as_ref() == Some(&group));
            let ungrouped = |known: &Timeout| known.seq == seq && known.group.is_none();
            match own.timeouts.iter().position(ungrouped) {
                // What was queued behind the first time-out says nothing more.
                Some(index) if has_group => drop(own.timeouts.remove(index)),
                Some(index) => {
                    own.timeouts[index].group = Some(group);
                    own.timeouts[index].place = Some(place);
                }
                None => {}
            }
        }
        Fact::Counters { enqueued, completed } => {
            own.counters.get_or_insert(Counters { enqueued, completed, quote });
        }
        Fact::StuckWatchdog => _ = own.stuck_watchdog.get_or_insert(quote),
        Fact::Error { class: Class::Symptom(symptom), .. } => {
            own.symptom.get_or_insert((symptom, quote));
        }
        Fact::Stack(stack) => _ = own.stack.get_or_insert(stack),
        _ => {}
    }
}
