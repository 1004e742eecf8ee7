//! Lines to events. Some take several lines, among which other ranks' may lie.

mod classes;
mod first_line;
mod launchers;
mod prefix;
mod stacks;
mod startup;
mod text;
mod watchdog;

use std::path::Path;
use std::sync::Arc;

pub(crate) use self::classes::OF_A_PEER;
use self::first_line::FirstLine;
use self::launchers::Summaries;
use self::prefix::Piece;
use self::stacks::Stacks;
use self::watchdog::Wrapped;
use crate::Quote;
use crate::event::{Event, Fact};

/// Every line that begins an event has one of these. They are few, so that the search is quick.
pub(crate) const CUES: [&str; 33] = [
    "]:[E",
    "]:[F",
    "CCL.cpp:",
    ": port error",
    "DeepEP timeout",
    "Watchdog caught",
    "Traceback (most",
    "exception occurred:",
    "following exception:",
    "what():",
    " terminated with ",
    "]: RuntimeError",
    "]: torch.",
    "closing signal",
    "failed (exitcode",
    "death signal",
    "ChildFailedError:",
    "Root Cause (first",
    "OMP_NUM_THREADS environment",
    "srun: ",
    "CANCELLED AT",
    "oom-kill",
    "oom_kill",
    "sigkill_handler",
    "global_rank_mapping",
    launchers::RAY_ERROR,
    "x across cluster",
    " nranks ",
    "world_size",
    "WORLD_SIZE",
    "orld size",
    "world_rank=",
    "_NODELIST",
];
const LONGEST_QUOTE: usize = 300;

pub(crate) struct Reader {
    path: Arc<Path>,
    /// torchrun's `--log-dir` has a folder for each local rank.
    local_rank: Option<u32>,
    pub(crate) events: Vec<Event>,
    wrapped: Option<Wrapped>,
    stacks: Stacks,
    summaries: Summaries,
    first_line: FirstLine,
}

/// A piece of a line, and where it is.
struct Line<'a> {
    piece: Piece<'a>,
    path: &'a Arc<Path>,
    number: u64,
}

impl Line<'_> {
    fn event(&self, fact: Fact) -> Event {
        let Piece { source, rank, time, whole, .. } = &self.piece;
        let quote = Quote { path: Arc::clone(self.path), line: self.number, text: quoted(whole) };
        Event { source: source.clone(), rank: *rank, time: *time, quote, fact }
    }
}

fn quoted(text: &str) -> String {
    let text = text.trim();
    let start = &text[..text.floor_char_boundary(LONGEST_QUOTE)];
    if start.len() < text.len() { format!("{start}...") } else { start.to_owned() }
}

impl Reader {
    pub(crate) fn new(path: Arc<Path>) -> Self {
        let local_rank = prefix::local_rank_of_file(&path);
        let (stacks, summaries, first_line) = Default::default();
        Self { path, local_rank, events: Vec::new(), wrapped: None, stacks, summaries, first_line }
    }

    /// Whether an event is under way, so that the next line may matter without a cue.
    pub(crate) fn wants_next_line(&self) -> bool {
        self.wrapped.is_some()
            || self.stacks.are_open()
            || self.summaries.are_open()
            || self.first_line.is_sought()
    }

    pub(crate) fn read(&mut self, line: &str, number: u64, has_cue: impl Fn(&str) -> bool) {
        let line = prefix::without_colours(line);
        let path = Arc::clone(&self.path);
        for mut piece in prefix::pieces(&line) {
            piece.source.local_rank = piece.source.local_rank.or(self.local_rank);
            let has_cue = has_cue(piece.whole);
            let (line, known) = (Line { piece, path: &path, number }, self.events.len());
            self.read_piece(&line, has_cue);
            let has_ended = self.events[known..].iter().any(|event| event.fact.is_end());
            if self.first_line.comes_again(line.piece.text, has_ended) && !has_cue {
                self.events.push(line.event(Fact::FirstLineAgain));
            }
        }
    }

    pub(crate) fn finish(&mut self) {
        self.stacks.close_all(&mut self.events);
    }

    fn read_piece(&mut self, line: &Line, has_cue: bool) {
        let wrapped = self.wrapped.take().filter(|wrapped| wrapped.goes_on_in(line));
        let is_joined = wrapped.is_some();
        if let Some(wrapped) = wrapped {
            self.wrapped = wrapped.go_on(line, &mut self.events, &mut self.stacks);
        }
        let is_in_summary = self.summaries.read(line, &mut self.events);
        // The line that opens a summary also ends torchrun's own traceback.
        if is_in_summary && !line.piece.text.contains("ChildFailedError") {
            return;
        }
        let is_in_stack = self.stacks.read(line, &mut self.events);
        if is_in_summary || is_in_stack || !has_cue {
            return;
        }
        if line.piece.text.contains("x across cluster]") {
            self.events.push(line.event(Fact::Folded));
        }
        if watchdog::is_its_line(line.piece.text) {
            if !is_joined {
                self.wrapped = watchdog::read(line, &mut self.events, &mut self.stacks);
            }
        } else if let Some(fact) = launchers::read(line.piece.text) {
            self.events.push(line.event(fact));
        } else if let Some(fact) =
            classes::lone_error(&line.piece).or_else(|| classes::port_down(line.piece.text))
        {
            self.events.push(line.event(fact));
        } else {
            let facts = startup::read(line.piece.text);
            self.events.extend(facts.into_iter().map(|fact| line.event(fact)));
        }
    }
}
