//! Tells the failures that came first from the cascade that follows them.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::grouping::Part;
use super::places::events;
use super::precedence;
use crate::event::{Class, Ending, Event, Fact, Source};
use crate::{Attempt, Cause, Failure, Symptom, TimeOfYear};

/// An exception ended its process if it is within so many lines of the report of that.
const NEAR_LINES: u64 = 12;
/// With no such report, only an exception among so many last lines is worth showing.
const LAST_LINES: u64 = 100;

pub(super) fn find(parts: &[Part], attempt: &Attempt) -> Vec<Failure> {
    let timeouts = events(parts).filter(|event| event.fact.is_timeout());
    let mut search = Search {
        attempt,
        has_timeouts: timeouts.clone().next().is_some(),
        first_timeout: timeouts
            .filter_map(|event| event.time)
            .reduce(|a, b| if b.seconds_after(a) < 0 { b } else { a }),
        has_waiters: attempt.has_waiters(),
        placed: BTreeMap::new(),
        unplaced: Vec::new(),
        caught: FxHashMap::default(),
        stopped: FxHashSet::default(),
    };
    // A launcher's file says how the processes in other files ended, so it is read after them.
    parts.iter().for_each(|part| search.read(part, Search::error));
    parts.iter().for_each(|part| search.read(part, Search::end));
    search.finish(parts)
}

struct Search<'a> {
    attempt: &'a Attempt,
    has_timeouts: bool,
    has_waiters: bool,
    first_timeout: Option<TimeOfYear>,
    /// Each rank's failure, and whether its launcher was already stopping the job.
    placed: BTreeMap<u32, (Failure, bool)>,
    unplaced: Vec<Failure>,
    /// The last exception that may have been caught: of each rank, or else of each node.
    caught: FxHashMap<Result<u32, Source>, (Cause, &'a Event)>,
    /// The ranks whose errors follow from another's.
    stopped: FxHashSet<u32>,
}

/// What has come earlier in a file.
#[derive(Default)]
struct Before {
    timed_out: FxHashSet<Source>,
    closed_pids: FxHashSet<(Source, u32)>,
    /// The first line at which a launcher reported an end, or began to stop the job.
    first_stop: Option<u64>,
    has_task_failed: bool,
    last_line: u64,
    is_cancelled: bool,
    has_lost_peer: bool,
    is_out_of_memory: bool,
}

impl<'a> Search<'a> {
    fn read(&mut self, part: &'a Part, step: fn(&mut Self, &'a Event, &Before)) {
        let is_out_of_memory =
            part.events.iter().any(|it| matches!(it.fact, Fact::OutOfHostMemory));
        let has_lost_peer = part.events.iter().any(|it| {
            matches!(it.fact, Fact::Error { class: Class::Symptom(Symptom::LostPeer), .. })
        });
        let mut before = Before {
            is_out_of_memory,
            has_lost_peer,
            last_line: part.last_line,
            ..Before::default()
        };
        for event in &part.events {
            step(self, event, &before);
            if event.fact.is_timeout() {
                before.timed_out.insert(event.source.node());
            }
            if let Fact::Stopping { pid: Some(pid) } = event.fact {
                before.closed_pids.insert((event.source.node(), pid));
            }
            if event.fact.is_end() || matches!(event.fact, Fact::Stopping { .. }) {
                before.first_stop.get_or_insert(event.quote.line);
            }
            before.has_task_failed |=
                matches!(event.fact, Fact::Exit { pid: None, ending: Ending::Error, .. });
            before.is_cancelled |= matches!(event.fact, Fact::Cancelled(..));
        }
    }

    /// Files that were joined end to end have no order between their nodes, so times come first.
    fn is_before_timeouts(&self, event: &Event, before: &Before) -> bool {
        match event.time.zip(self.first_timeout) {
            _ if before.timed_out.contains(&event.source.node()) && event.time.is_none() => false,
            Some((time, timeout)) if time != timeout => time.seconds_after(timeout) < 0,
            _ => before.timed_out.is_empty(),
        }
    }

    fn failure(&self, cause: Cause, event: &Event, before: &Before) -> Failure {
        Failure {
            rank: event.rank,
            host: event.source.host.as_deref().map(str::to_owned),
            cause,
            is_first: self.is_before_timeouts(event, before),
            is_proven: event.rank.is_some(),
            quotes: vec![event.quote.clone()],
        }
    }

    fn error(&mut self, event: &'a Event, before: &Before) {
        match (&event.fact, event.rank) {
            (&Fact::Error { class: Class::Own(cause), is_fatal: true, .. }, Some(rank)) => {
                if before.is_cancelled || self.stopped.contains(&rank) {
                    return;
                }
                let mut new = self.failure(cause, event, before);
                // A program can put its rank before an exception that it has caught.
                let has_effect = self.attempt.has_ended || self.has_waiters;
                new.is_proven &= has_effect
                    || cause > Cause::Exception
                    || before.last_line <= event.quote.line + 2;
                let (failure, _) =
                    self.placed.entry(rank).or_insert((new, before.first_stop.is_some()));
                // One exception can raise another, and the first and the last say the most.
                failure.cause = failure.cause.max(cause);
                if failure.quotes[0].text != event.quote.text
                    && !event.quote.text.contains("what():")
                {
                    failure.quotes.splice(1.., [event.quote.clone()]);
                }
            }
            (&Fact::Error { class: Class::Own(cause), .. }, rank) if !before.is_cancelled => {
                self.caught.insert(rank.ok_or_else(|| event.source.node()), (cause, event));
            }
            (Fact::Error { class: Class::Stopped, is_fatal: true, .. }, Some(rank)) => {
                // A loader that is stopped first raises that its queue is empty.
                self.placed.remove(&rank);
                self.stopped.insert(rank);
            }
            (Fact::Error { class: Class::Symptom(_), .. } | Fact::Timeout { .. }, Some(rank)) => {
                self.stopped.insert(rank);
                // It lived on to wait with the others.
                if let Some((failure, _)) = self.placed.get_mut(&rank) {
                    failure.is_proven = false;
                }
            }
            _ => {}
        }
    }

    fn end(&mut self, event: &'a Event, before: &Before) {
        let (ending, host) = match &event.fact {
            Fact::HostFailure(host) => {
                let failure = self.failure(Cause::HostFailure, event, before);
                return self.unplaced.push(Failure {
                    host: Some(host.clone()),
                    is_proven: true,
                    ..failure
                });
            }
            // A launcher kills the processes that do not stop when it asks.
            Fact::Exit { pid: Some(pid), .. }
                if before.closed_pids.contains(&(event.source.node(), *pid)) =>
            {
                return;
            }
            Fact::Exit { ending, host, .. } | Fact::TaskExit { ending, host, .. } => {
                (*ending, Some(host))
            }
            Fact::ChildFailed { ending, .. } => (*ending, None),
            _ => return,
        };
        let cause = match ending {
            _ if before.is_cancelled => return,
            Ending::Finished => return,
            // Only torchrun's first report shows a signal that it did not send.
            Ending::Terminated if matches!(event.fact, Fact::ChildFailed { .. }) => Cause::Kill,
            Ending::Terminated => return,
            Ending::Killed if before.is_out_of_memory => Cause::OutOfMemory,
            Ending::OutOfMemory => Cause::OutOfMemory,
            Ending::Killed => Cause::Kill,
            Ending::Crashed => Cause::Crash,
            Ending::Error => Cause::Exit,
        };
        let mut failure = self.failure(cause, event, before);
        failure.host = host.cloned().or(failure.host);
        failure.is_proven &= ending != Ending::Terminated;
        let Some(rank) = event.rank else {
            return self.unplaced.push(failure);
        };
        let has_waited = self.attempt.ranks.get(&rank).is_some_and(|own| own.is_waiting());
        if has_waited || self.stopped.contains(&rank) || self.placed.contains_key(&rank) {
            return;
        }
        if cause == Cause::Exit {
            // A victim ends in the same way, and its error may be in a file that is not here.
            let stop = before.first_stop.unwrap_or(event.quote.line);
            let is_near = |(_, error): &&(Cause, &Event)| {
                // `spawn` prints the exception after its report.
                let is_after = error.quote.line > event.quote.line
                    && matches!(event.fact, Fact::ChildFailed { launcher: None, .. });
                error.quote.path == event.quote.path
                    && (is_after || stop.abs_diff(error.quote.line) <= NEAR_LINES)
            };
            let mut of_node = [event.source.node(), Source::default()]
                .into_iter()
                .filter_map(|node| self.caught.get(&Err(node)));
            let caught = self.caught.get(&Ok(rank)).or_else(|| of_node.find(is_near));
            failure.is_proven = self.attempt.unplaced_symptom.is_none()
                && (caught.is_some() || (before.has_lost_peer && !self.has_timeouts));
            if let Some((cause, error)) = caught {
                failure.cause = *cause;
                failure.quotes.insert(0, error.quote.clone());
            }
        }
        self.placed.insert(rank, (failure, before.has_task_failed));
    }

    fn finish(mut self, parts: &[Part]) -> Vec<Failure> {
        let mut failures = precedence::settle(
            std::mem::take(&mut self.placed).into_values().collect(),
            self.attempt,
        );
        let (exits, mut unplaced): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.unplaced).into_iter().partition(|it| it.cause == Cause::Exit);
        if !failures.iter().any(|failure| failure.is_first && failure.cause != Cause::Exit) {
            if unplaced.is_empty() && !self.has_timeouts && self.attempt.cancellation.is_none() {
                unplaced.extend(self.last_exception(parts));
            }
            failures.append(&mut unplaced);
        }
        if failures.is_empty() && !self.has_waiters {
            failures.extend(exits.into_iter().take(1));
        }
        failures.sort_by(|a, b| {
            (&a.quotes[0].path, a.quotes[0].line).cmp(&(&b.quotes[0].path, b.quotes[0].line))
        });
        if self.has_waiters {
            failures.extend(ports_down(parts));
        }
        failures
    }

    /// Nothing ties it to an end, so the job may have caught it.
    fn last_exception(&self, parts: &[Part]) -> Option<Failure> {
        let (cause, event) =
            self.caught.values().max_by_key(|(_, it)| (it.quote.line, &it.quote.path))?;
        let file = parts.iter().find(|part| part.path == event.quote.path)?;
        let ends_the_file = file.last_line <= event.quote.line + LAST_LINES;
        let failure =
            Failure { is_proven: false, ..self.failure(*cause, event, &Before::default()) };
        (ends_the_file || self.attempt.has_ended || self.has_waiters).then_some(failure)
    }
}

/// One for each host. A port can come back, so it proves nothing.
fn ports_down(parts: &[Part]) -> impl Iterator<Item = Failure> {
    let last_lines = events(parts).filter_map(|event| match &event.fact {
        Fact::PortDown(host) => Some((host, &event.quote)),
        _ => None,
    });
    BTreeMap::from_iter(last_lines).into_iter().map(|(host, quote)| Failure {
        rank: None,
        host: Some(host.clone()),
        cause: Cause::PortDown,
        is_first: true,
        is_proven: false,
        quotes: vec![quote.clone()],
    })
}
