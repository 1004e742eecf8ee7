use std::collections::VecDeque;
use std::path::Path;

use super::{capture, uncalled};
use crate::item::Source;
use crate::naming::Names;
use crate::state::Line;
use crate::{Item, Need, Outcome, PlanOptions, Status, Store, Trace, run};

/// What is recorded before and after each call, so that the state is true whenever a kill comes. An
/// item comes with its place in the plan.
pub(super) struct Books<'a> {
    pub(super) store: &'a mut Store,
    pub(super) names: Names,
    pub(super) is_serial: bool,
    pub(super) planned: &'a PlanOptions,
    pub(super) queue: VecDeque<(usize, Item)>,
    pub(super) outcomes: Vec<(usize, Outcome)>,
}

impl Books<'_> {
    pub(super) fn enter(&mut self, place: usize, item: Item) {
        if let Err(reason) = self.follow_move(&item) {
            self.outcomes.push((place, uncalled(item, Status::Failed(reason))));
        } else if item.need == Need::UpToDate {
            self.outcomes.push((place, uncalled(item, Status::UpToDate)));
        } else {
            self.queue.push_back((place, item));
        }
    }

    fn follow_move(&mut self, item: &Item) -> Result<(), String> {
        let Some(source) = item.moved_from.clone() else { return Ok(()) };
        if let Some(mut entry) =
            self.store.state().profiles.get(&(item.kind, source.clone())).cloned()
        {
            entry.source = item.key().1;
            self.store.record(Line::Profile(entry))?;
        }
        self.store.record(Line::Moved { kind: item.kind, source })
    }

    pub(super) fn open(&mut self, item: &Item) -> Result<(), String> {
        let key = item.key();
        if let Source::Capture { target, .. } = &item.source {
            if self.store.state().captures.contains(&key.1) {
                capture::set_aside(target)?;
            }
            self.store.record(Line::Capturing(key.1))
        } else if self.store.state().profiles.get(&key).is_some_and(|entry| entry.inputs.is_some())
        {
            // The old output is about to be overwritten, perhaps only in part.
            self.store.record(Line::Profile(item.entry(false, None)))
        } else {
            Ok(())
        }
    }

    /// Returns nothing for a capture whose traces have taken its place in the queue.
    pub(super) fn close(&mut self, place: usize, mut outcome: Outcome) -> Option<Outcome> {
        let Outcome { item, status, .. } = &outcome;
        let closed = match &item.source {
            Source::Capture { target, .. } if *status == Status::Ingested => {
                match self.adopt_traces(place, item, target) {
                    Ok(()) => return None,
                    Err(reason) => Err(reason),
                }
            }
            Source::Capture { target, .. } if outcome.log.is_some() && capture::clear(target) => {
                self.store.record(Line::Captured(item.key().1)).map(|()| status.clone())
            }
            _ if matches!(status, Status::Ingested | Status::Unverified(_)) => {
                let entry =
                    item.entry(*status == Status::Ingested, self.planned.maker().as_deref());
                self.store.record(Line::Profile(entry)).map(|()| status.clone())
            }
            _ => Ok(status.clone()),
        };
        outcome.status = closed.unwrap_or_else(Status::Failed);
        Some(outcome)
    }

    fn adopt_traces(&mut self, place: usize, capture: &Item, target: &Path) -> Result<(), String> {
        self.store.record(Line::Captured(capture.key().1))?;
        let written = capture::written_for(target).into_iter();
        let mut traces: Vec<_> = written.map(|file| Trace::new(file, 0)).collect();
        if traces.is_empty() {
            return Err(format!("the capture wrote no trace like {}", target.display()));
        }
        run::remove_cold(&mut traces);
        traces.retain(|trace| self.planned.selection.has_rank(trace.rank));
        self.names.free(&capture.name);
        let mut items = Vec::new();
        for trace in &traces {
            let mut item = Item::of_trace(&capture.run, capture.files()[0], trace);
            (item.program, item.qualifier) = (capture.program.clone(), capture.qualifier.clone());
            if let Some(entry) = self.store.state().profiles.get(&item.key()) {
                item.name.clone_from(&entry.name);
            }
            self.names.give(&mut item);
            items.push((place, item));
        }
        // With one job, a trace is viewed before the next is captured, as the original has it.
        let after_captures = if self.is_serial {
            0
        } else {
            self.queue.partition_point(|(_, item)| item.need == Need::Capture)
        };
        items.into_iter().rev().for_each(|item| self.queue.insert(after_captures, item));
        Ok(())
    }
}
