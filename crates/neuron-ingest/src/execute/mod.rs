//! Runs a plan's calls, in turn or side by side.

mod books;
mod call;
mod capture;

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use supervise::CancelToken;

use self::books::Books;
use self::call::Caller;
use crate::{Explorer, Item, Need, Plan, Store};

/// How to call the explorer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExecuteOptions {
    /// How long one call may take.
    pub timeout: Option<Duration>,
    /// How many `view` calls may run at once: 1, unless changed. A capture always runs alone.
    pub jobs: NonZeroUsize,
}

impl Default for ExecuteOptions {
    fn default() -> Self {
        Self { timeout: None, jobs: NonZeroUsize::MIN }
    }
}

/// What became of a profile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The profile. A capture that works gives way to one for each of its traces.
    pub item: Item,
    /// How it went.
    pub status: Status,
    /// How long its last call took.
    pub duration: Duration,
    /// What the explorer printed in that call.
    pub log: Option<PathBuf>,
}

/// How an [`Item`] went.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It went in.
    Ingested,
    /// It was in already.
    UpToDate,
    /// The explorer reported no fault, and wrote no table in this folder. It is tried again next time.
    Unverified(PathBuf),
    /// It is not in, for this reason.
    Failed(String),
    /// It was stopped or never started, because of the token.
    Interrupted,
}

impl Status {
    /// Whether the profile is not known to be in.
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Unverified(_) | Self::Failed(_) | Self::Interrupted)
    }
}

/// How an ingest is getting on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text names its fields")]
pub enum Event<'a> {
    /// A call starts for `item`, with `done` calls over, of the `total` known so far.
    Started { item: &'a Item, done: usize, total: usize },
    /// A profile that needed ingesting is settled.
    Finished(&'a Outcome),
}

/// Ingests what the plan needs, and goes on past failures. The outcomes are in the plan's order.
pub fn execute(
    plan: Plan,
    explorer: &Explorer,
    store: &mut Store,
    options: &ExecuteOptions,
    cancel: &CancelToken,
    mut on_event: impl FnMut(Event),
) -> Vec<Outcome> {
    let Plan { items, options: planned, names, .. } = plan;
    let data_path = store.state().data_path.clone();
    let caller =
        &Caller { explorer, data_path, planned: &planned, timeout: options.timeout, cancel };
    let jobs = options.jobs.get();
    let mut books = Books {
        store,
        names,
        is_serial: jobs == 1,
        planned: &planned,
        queue: VecDeque::new(),
        outcomes: Vec::new(),
    };
    items.into_iter().enumerate().for_each(|(place, item)| books.enter(place, item));
    if jobs > 1 {
        // Otherwise each capture would wait for the views before it to end.
        books.queue.make_contiguous().sort_by_key(|(_, item)| item.need != Need::Capture);
    }

    let (sender, calls) = mpsc::channel();
    let (mut running, mut done) = (0, 0);
    thread::scope(|scope| {
        while running + books.queue.len() > 0 {
            let is_alone = |item: &Item| jobs == 1 || item.need == Need::Capture;
            let may_start =
                |(_, item): &mut (usize, Item)| running < if is_alone(item) { 1 } else { jobs };
            let (place, outcome) = match books.queue.pop_front_if(may_start) {
                Some((place, item)) if cancel.is_cancelled() => {
                    books.outcomes.push((place, uncalled(item, Status::Interrupted)));
                    continue;
                }
                Some((place, item)) => {
                    on_event(Event::Started {
                        item: &item,
                        done,
                        total: done + running + 1 + books.queue.len(),
                    });
                    match books.open(&item) {
                        Err(reason) => (place, uncalled(item, Status::Failed(reason))),
                        Ok(()) if is_alone(&item) => (place, caller.call(item)),
                        Ok(()) => {
                            let sender = sender.clone();
                            scope.spawn(move || sender.send((place, caller.call(item))).is_ok());
                            running += 1;
                            continue;
                        }
                    }
                }
                None => {
                    running -= 1;
                    calls.recv().expect("this thread has a sender")
                }
            };
            done += 1;
            if let Some(outcome) = books.close(place, outcome) {
                on_event(Event::Finished(&outcome));
                books.outcomes.push((place, outcome));
            }
        }
    });
    books.outcomes.sort_by_key(|&(place, _)| place);
    books.outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

fn uncalled(item: Item, status: Status) -> Outcome {
    Outcome { item, status, duration: Duration::ZERO, log: None }
}
