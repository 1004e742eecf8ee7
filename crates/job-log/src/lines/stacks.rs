//! Python's tracebacks, and the stack that a watchdog prints of a failed operation.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::text::{after, number};
use super::{Line, classes, launchers};
use crate::event::{Class, Event, Fact, Source};
use crate::{Cause, Frame};

/// A stack that has had no line for so long was cut short.
const PATIENCE: u32 = 200;
const CHAINS: [&str; 2] = ["another exception occurred:", "the following exception:"];
const MOST_FRAMES: usize = 100;
const MOST_OPEN: usize = 1 << 12;
const MOST_KEPT: usize = 1 << 12;

/// Who writes a stack. Without launchers' prefixes, one rank's is told from another's by its own.
type Writer = (Source, Option<u32>);

#[derive(Default)]
pub(super) struct Stacks {
    open: FxHashMap<Writer, Open>,
    idle_lines: u32,
    /// The writers whose next traceback follows from their last.
    chained: FxHashSet<Writer>,
    /// Most ranks print the same.
    known: FxHashSet<Arc<[Frame]>>,
}

struct Open {
    frames: Vec<Frame>,
    /// The line that announced a watchdog's stack. A traceback has none.
    heading: Option<Event>,
    /// What a traceback of no known process stands for, if its last line cannot be made out.
    fallback: Option<Event>,
    is_chained: bool,
}

impl Stacks {
    pub(super) fn are_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// The frames that follow have no rank before them.
    pub(super) fn expect_watchdogs(&mut self, heading: Event) {
        let writer = (heading.source.clone(), None);
        self.open.insert(
            writer,
            Open { frames: Vec::new(), heading: Some(heading), fallback: None, is_chained: false },
        );
    }

    /// Returns whether the line was part of a stack.
    pub(super) fn read(&mut self, line: &Line, events: &mut Vec<Event>) -> bool {
        let text = line.piece.text;
        let writer = (line.piece.source.clone(), line.piece.rank);
        if self.idle_lines > PATIENCE || self.open.len() > MOST_OPEN {
            self.close_all(events);
        }
        self.idle_lines += u32::from(self.are_open());
        if CHAINS.iter().any(|words| text.trim_end().ends_with(words))
            && self.chained.len() < MOST_OPEN
        {
            self.chained.insert(writer);
            return true;
        } else if text.trim_end().ends_with("Traceback (most recent call last):") {
            // A loader's worker passes its own on as the original.
            let unknown = Fact::Error {
                class: Class::Own(Cause::Exception),
                is_fatal: false,
                is_chained: false,
            };
            let fallback = (writer == Writer::default()).then(|| line.event(unknown));
            let is_chained = self.chained.remove(&writer) || text.starts_with("Original");
            if let Some(earlier) = self
                .open
                .insert(writer, Open { frames: Vec::new(), heading: None, fallback, is_chained })
            {
                self.close(earlier, events);
            }
            self.idle_lines = 0;
            return true;
        }
        let Some(open) = self.open.get_mut(&writer) else { return false };
        let is_watchdogs = open.heading.is_some();
        let frame = if is_watchdogs { watchdog_frame(text) } else { python_frame(text) };
        if frame.is_some() || (!is_watchdogs && text.starts_with("  ") && !text.contains("what():"))
        {
            open.frames.extend(frame.filter(|_| open.frames.len() < MOST_FRAMES));
            self.idle_lines = 0;
            return true;
        }
        // With no prefix, other processes' lines come in between.
        if !is_watchdogs && !is_exception(text) {
            return false;
        }
        let Some(mut open) = self.open.remove(&writer) else { return false };
        if is_watchdogs {
            self.close(open, events);
            return false;
        }
        let (class, is_fatal) = (classes::class(text, line.piece.rank), line.piece.rank.is_some());
        events.push(line.event(Fact::Error { class, is_fatal, is_chained: open.is_chained }));
        events.extend(classes::about_others(text).map(|fact| line.event(fact)));
        open.frames.reverse();
        open.heading = Some(line.event(Fact::Folded));
        self.close(open, events);
        // A launcher's own exception says more.
        class != Class::Stopped && !text.starts_with(launchers::RAY_ERROR)
    }

    pub(super) fn close_all(&mut self, events: &mut Vec<Event>) {
        for mut open in std::mem::take(&mut self.open).into_values() {
            events.extend(open.fallback.take());
            self.close(open, events);
        }
        self.idle_lines = 0;
    }

    fn close(&mut self, open: Open, events: &mut Vec<Event>) {
        let Some(mut event) = open.heading.filter(|_| !open.frames.is_empty()) else { return };
        let stack = self.known.get(&open.frames[..]).cloned().unwrap_or_else(|| open.frames.into());
        if self.known.len() < MOST_KEPT {
            self.known.insert(Arc::clone(&stack));
        }
        event.quote.text = String::new();
        events.push(Event { fact: Fact::Stack(stack), ..event });
    }
}

/// As in `KeyError: 'label'`, `_queue.Empty` or `KeyboardInterrupt`.
fn is_exception(text: &str) -> bool {
    let kind = text.trim_end().split(':').next().unwrap_or_default();
    let name = kind.rsplit('.').next().unwrap_or_default();
    let is_path =
        kind.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._<>()".contains(&byte));
    let is_level = name.bytes().all(|byte| !byte.is_ascii_lowercase());
    is_path && !is_level && (name.starts_with(|it: char| it.is_ascii_uppercase()) || name != kind)
}

/// `  File "train.py", line 9, in main`.
fn python_frame(text: &str) -> Option<Frame> {
    let (filename, rest) = text.trim_start().strip_prefix("File \"")?.split_once("\", line ")?;
    let (line, rest) = number(rest)?;
    Some(frame(after(rest, " in ")?, filename, line))
}

/// `#2 sync_all from /srv/job/train.py:238`.
fn watchdog_frame(text: &str) -> Option<Frame> {
    let (_, rest) = number::<u32>(text.strip_prefix('#')?)?;
    let (name, place) = rest.split_once(" from ")?;
    let (filename, line) = place.rsplit_once(':')?;
    Some(frame(name, filename, number(line)?.0))
}

fn frame(name: &str, filename: &str, line: u32) -> Frame {
    Frame { name: super::quoted(name), filename: super::quoted(filename), line }
}
