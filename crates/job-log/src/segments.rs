//! A job that starts again appends to its log. This parts one file into its starts.

use std::collections::VecDeque;
use std::io;
use std::mem::{Discriminant, discriminant};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::event::{Class, Event, Fact, Source};

/// Older starts are dropped.
const MOST_SEGMENTS: usize = 64;
const MOST_EVENTS: usize = 1 << 21;
/// Of one kind, from one process, in one start.
const MOST_REPEATS: usize = 4;
/// So many lines after a restart show that the job ran again.
const LINES_OF_A_RUN: u64 = 3;
/// A watchdog ends its process within so many seconds of its first time-out.
const LONGEST_END: i64 = 90;

#[derive(Debug, Default)]
pub(crate) struct Segment {
    pub(crate) events: Vec<Event>,
}

type Repeat = (Source, Option<u32>, Discriminant<Fact>, Option<Class>, u32);

#[derive(Default)]
pub(crate) struct Segments {
    closed: VecDeque<Segment>,
    closed_events: usize,
    open: Vec<Event>,
    /// How often each kind of line has come, and the place of the last.
    repeats: FxHashMap<Repeat, (usize, usize)>,
    /// Where each rank first printed each fatal kind of line.
    first_fatal: FxHashMap<(u32, Discriminant<Fact>), usize>,
    /// The kinds of line with which the job started.
    started: FxHashSet<Discriminant<Fact>>,
    /// The nodes whose launcher has reported an end.
    ended: FxHashSet<Source>,
    /// The place after the last line that reported an end.
    last_end: usize,
    is_requeued: bool,
}

impl Segments {
    pub(crate) fn add(&mut self, event: Event) -> io::Result<()> {
        if let Some(start) = self.start_of_next(&event) {
            let carried = self.open.split_off(start);
            self.close();
            carried.into_iter().for_each(|event| self.push(event));
        }
        self.push(event);
        if self.closed_events + self.open.len() > MOST_EVENTS {
            let reason = format!("it has more than the limit of {MOST_EVENTS} lines of failures");
            return Err(io::Error::other(reason));
        }
        Ok(())
    }

    /// `end` is the number of the line after the file's last.
    pub(crate) fn finish(mut self, end: u64) -> Vec<Segment> {
        // torchrun prints its summary only if it does not start its processes again.
        let last_of = |is: fn(&Fact) -> bool| self.open.iter().rposition(|event| is(&event.fact));
        let failed = last_of(|fact| matches!(fact, Fact::ChildFailed { local_rank: Some(_), .. }));
        let summary = last_of(|fact| matches!(fact, Fact::Summary | Fact::Exit { .. }));
        let was_restarted = self.is_requeued || (failed.is_some() && summary.is_none());
        let has_run_again = was_restarted
            && self.open.last().is_some_and(|last| {
                let is_launchers = last.fact.is_end() || self.is_requeued;
                is_launchers && end > last.quote.line + LINES_OF_A_RUN + 1
            });
        self.close();
        if has_run_again {
            self.close();
        }
        self.closed.into()
    }

    /// Where the next start begins, if this line shows that there is one.
    fn start_of_next(&self, event: &Event) -> Option<usize> {
        // Nodes end at different times, so the end must be that of this line's own node.
        let node = event.source.node();
        if !self.is_requeued && !self.ended.contains(&node) {
            return None;
        }
        let kind = discriminant(&event.fact);
        if event.fact.is_start() {
            return (self.is_requeued || self.started.contains(&kind)).then_some(self.open.len());
        }
        // A process fails once.
        let earlier = *self.first_fatal.get(&(event.rank?, kind))?;
        if !event.fact.is_fatal() || earlier >= self.last_end {
            return None;
        }
        let is_new = match (&event.fact, &self.open[earlier].fact) {
            (Fact::Timeout { is_repeat: true, .. }, _) => false,
            // With no labels, the end may be another node's, and this a time-out in a second group.
            (Fact::Timeout { seq, .. }, Fact::Timeout { seq: first_seq, .. }) => {
                let apart = event.time.zip(self.open[earlier].time);
                let is_much_later =
                    apart.is_some_and(|(now, then)| now.seconds_after(then) > LONGEST_END);
                self.is_requeued || node != Source::default() || seq == first_seq || is_much_later
            }
            _ => true,
        };
        is_new.then_some(self.last_end)
    }

    fn push(&mut self, event: Event) {
        let place = self.open.len();
        match &event.fact {
            Fact::Cancelled { is_requeue } => self.is_requeued |= is_requeue,
            Fact::ChildFailed { .. } | Fact::Summary => _ = self.ended.insert(event.source.node()),
            Fact::TaskExit { tasks, .. } => {
                let sources =
                    tasks.iter().map(|&it| Source { task: Some(it), ..Source::default() });
                self.ended.extend(sources.chain([Source::default()]));
            }
            fact if fact.is_start() => _ = self.started.insert(discriminant(fact)),
            _ => {}
        }
        if event.fact.is_end() {
            self.last_end = place + 1;
        }
        if let Some(rank) = event.rank.filter(|_| event.fact.is_fatal()) {
            self.first_fatal.entry((rank, discriminant(&event.fact))).or_insert(place);
        }
        if let Some(key) = repeat(&event) {
            let (count, last) = self.repeats.entry(key).or_default();
            if *count == MOST_REPEATS {
                // Of exceptions that may have been caught, the last is the one that matters.
                if matches!(event.fact, Fact::Error { is_fatal: false, .. } | Fact::Stack(_)) {
                    self.open[*last] = event;
                }
                return;
            }
            (*count, *last) = (*count + 1, place);
        }
        self.open.push(event);
    }

    fn close(&mut self) {
        let mut closed = std::mem::take(&mut self.closed);
        let mut events = std::mem::take(&mut self.open);
        events.sort_by_key(|event| event.quote.line);
        closed.push_back(Segment { events });
        if closed.len() > MOST_SEGMENTS {
            closed.pop_front();
        }
        let closed_events = closed.iter().map(|segment| segment.events.len()).sum();
        *self = Self { closed, closed_events, ..Self::default() };
    }
}

/// What a line has in common with those that say nothing new. Each process ends only once.
fn repeat(event: &Event) -> Option<Repeat> {
    let (class, detail) = match &event.fact {
        Fact::Error { class, .. } => (Some(*class), 0),
        Fact::WorldSize(size) => (None, *size),
        Fact::Communicator { pid, place, size, .. } => (
            None,
            pid.wrapping_mul(65_599).wrapping_add(*place).wrapping_mul(31).wrapping_add(*size),
        ),
        Fact::Timeout { place, .. } => (None, place.unwrap_or(0)),
        Fact::Stopping { pid } => (None, pid.unwrap_or(0)),
        Fact::Placed { ranks, .. } => (None, ranks.first().copied().unwrap_or(0)),
        fact if fact.is_end() => return None,
        _ => (None, 0),
    };
    Some((event.source.clone(), event.rank, discriminant(&event.fact), class, detail))
}
