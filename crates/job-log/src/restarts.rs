//! The lines that show that a job has started again.

use std::mem::{Discriminant, discriminant};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::TimeOfYear;
use crate::event::{Cancellation, Class, Event, Fact, Source};

/// So many lines after a restart show that the job ran again.
const LINES_OF_A_RUN: u64 = 3;
/// A job that has failed prints fewer lines than this without another error.
const LONGEST_AFTERMATH: u64 = 300;
/// A watchdog ends its process within so many seconds of its first time-out.
const LONGEST_END: i64 = 90;
/// Slurm has ended every process so many seconds after it cancels a job.
const LONGEST_CANCELLATION: i64 = 300;

/// In containers the launchers of all nodes have one id, which is below this.
const IDS_IN_CONTAINERS: u32 = 300;

/// What the lines of one start have shown. Places are those of its events.
#[derive(Default)]
pub(crate) struct Restarts {
    /// The kinds of line with which the job started.
    started: FxHashSet<Discriminant<Fact>>,
    /// Where each rank first printed each fatal kind of line.
    first_fatal: FxHashMap<(u32, Discriminant<Fact>), usize>,
    /// The nodes whose launcher has reported a failure, and those launchers' process ids.
    failed_nodes: FxHashSet<Source>,
    failed_launchers: FxHashSet<(Source, u32)>,
    ended_tasks: FxHashSet<u32>,
    /// The place after the last line that reported an end.
    last_end: usize,
    /// When Slurm cancelled the whole job, and the place after the last of its lines since.
    cancelled: Option<(Option<TimeOfYear>, usize)>,
    is_requeued: bool,
    is_stopped: bool,
    /// The number of the last line that was fatal, or reported an end.
    last_trouble: Option<u64>,
}

impl Restarts {
    pub(crate) fn note(&mut self, event: &Event, place: usize) {
        let node = event.source.node();
        match &event.fact {
            Fact::Cancelled(how @ (Cancellation::Job | Cancellation::Requeue), time) => {
                self.is_requeued |= *how == Cancellation::Requeue;
                self.cancelled = Some((*time, place + 1));
            }
            Fact::Cancelled(..) => self.is_stopped = true,
            Fact::ChildFailed { launcher, .. } => {
                self.failed_launchers.extend(launcher.map(|pid| (node.clone(), pid)));
                self.failed_nodes.insert(node);
            }
            Fact::Summary => _ = self.failed_nodes.insert(node),
            Fact::TaskExit { tasks, .. } => {
                self.ended_tasks.extend(tasks);
                if let Some((_, end)) = self.cancelled.as_mut().filter(|(_, end)| *end == place) {
                    *end += 1;
                }
            }
            fact if fact.is_start() => _ = self.started.insert(discriminant(fact)),
            _ => {}
        }
        if event.fact.is_end() || event.fact.is_fatal() {
            self.last_trouble = Some(event.quote.line);
        }
        if event.fact.is_end() {
            self.last_end = place + 1;
        }
        if let Some(rank) = event.rank.filter(|_| event.fact.is_fatal()) {
            self.first_fatal.entry((rank, discriminant(&event.fact))).or_insert(place);
        }
    }

    /// Where among the `earlier` events the next start begins, if this one shows that there is one.
    pub(crate) fn start_of_next(&self, event: &Event, earlier: &[Event]) -> Option<usize> {
        if let Some((Some(then), end)) = self.cancelled
            && event.time.is_some_and(|now| now.seconds_after(then) > LONGEST_CANCELLATION)
            && event.fact.is_fatal()
        {
            return Some(end);
        }
        let node = event.source.node();
        let is_again = match &event.fact {
            Fact::TaskExit { tasks, .. } => tasks.iter().any(|it| self.ended_tasks.contains(it)),
            Fact::ChildFailed { launcher: Some(pid), .. } => {
                let may_be_another = *pid < IDS_IN_CONTAINERS && node == Source::default();
                !may_be_another && self.failed_launchers.contains(&(node, *pid))
            }
            fact if fact.is_start() => {
                let has_ended = self.is_stopped
                    || self.has_ended(event)
                    || (node.task.is_none() && !self.ended_tasks.is_empty());
                let is_repeated = has_ended && self.started.contains(&discriminant(fact));
                return (self.cancelled.is_some() || is_repeated).then_some(earlier.len());
            }
            // With no launcher's lines in the file, only the distance shows another run.
            Fact::Error { class: Class::Own(_), is_fatal: false, .. } if event.rank.is_none() => {
                let is_far = self
                    .last_trouble
                    .is_some_and(|line| event.quote.line > line + LONGEST_AFTERMATH);
                return is_far.then_some(earlier.len());
            }
            _ => self.fails_again(event, earlier),
        };
        is_again.then_some(self.last_end)
    }

    /// Whether a job whose last events are these went on after them, to the line before `end`.
    pub(crate) fn has_run_again(&self, events: &[Event], end: u64) -> bool {
        let Some(last) = events.last() else { return false };
        // torchrun prints its summary only if it does not start its processes again.
        let has_summary = events.iter().any(|event| matches!(event.fact, Fact::Summary));
        let was_restarted = !self.failed_launchers.is_empty() && !has_summary && last.fact.is_end();
        let has_more_lines = end > last.quote.line + LINES_OF_A_RUN + 1;
        matches!(last.fact, Fact::FirstLineAgain)
            || (has_more_lines && (self.is_requeued || was_restarted))
    }

    /// Nodes end at different times, so the end must be that of this line's own.
    fn has_ended(&self, event: &Event) -> bool {
        let task = event.source.task.or(event.rank);
        self.cancelled.is_some()
            || self.failed_nodes.contains(&event.source.node())
            || task.is_some_and(|task| self.ended_tasks.contains(&task))
    }

    /// A process fails once.
    fn fails_again(&self, event: &Event, earlier: &[Event]) -> bool {
        let first =
            event.rank.and_then(|rank| self.first_fatal.get(&(rank, discriminant(&event.fact))));
        let Some(first) = first.filter(|&&place| place < self.last_end).map(|&it| &earlier[it])
        else {
            return false;
        };
        let is_new = match (&event.fact, &first.fact) {
            (Fact::Timeout { is_repeat: true, .. } | Fact::Error { is_chained: true, .. }, _) => {
                false
            }
            // With no labels, the end may be another node's, and this a time-out in a second group.
            (Fact::Timeout { seq, .. }, Fact::Timeout { seq: first_seq, .. }) => {
                let apart = event.time.zip(first.time).map(|(now, then)| now.seconds_after(then));
                let is_labelled = event.source.node() != Source::default();
                self.is_requeued || is_labelled || seq == first_seq || apart > Some(LONGEST_END)
            }
            _ => true,
        };
        is_new && event.fact.is_fatal() && self.has_ended(event)
    }
}
