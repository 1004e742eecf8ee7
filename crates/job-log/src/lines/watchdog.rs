//! The lines of NCCL's and HCCL's watchdogs.
//!
//! A log that was pasted is wrapped at any column. So the text is read with its spaces taken out,
//! and a line that says nothing yet is joined with the next.

use super::stacks::Stacks;
use super::text::{after, number, rank, ranks};
use super::{Line, classes, quoted};
use crate::event::{Class, Event, Fact};
use crate::{Cause, Group};

/// A longer line was not wrapped.
const WIDEST_WRAP: usize = 240;
const MOST_JOINED: u32 = 5;
/// All that is read lies so near the start.
const LONGEST: usize = 700;

/// The start of a line whose rest may follow.
pub(super) struct Wrapped {
    /// Its fact is still to be set.
    event: Event,
    text: String,
    joined: u32,
}

pub(super) fn is_its_line(text: &str) -> bool {
    starts_a_message(text)
        || text.contains("] Watchdog caught")
        || (text.contains("what():") && text.contains("Rank ") && text.contains("watchdog"))
}

fn starts_a_message(text: &str) -> bool {
    matches!(text.as_bytes(), [b'[', b'E' | b'F', b' ' | b'0'..=b'9', ..])
        || (text.contains("[E") && text.contains("CCL.cpp:"))
}

pub(super) fn read(line: &Line, events: &mut Vec<Event>, stacks: &mut Stacks) -> Option<Wrapped> {
    let start = Wrapped { event: line.event(Fact::Folded), text: String::new(), joined: 0 };
    start.add(line.piece.text, events, stacks)
}

impl Wrapped {
    pub(super) fn goes_on_in(&self, line: &Line) -> bool {
        let text = line.piece.text;
        let is_another =
            line.piece.rank.is_some() || starts_a_message(text) || text.contains("what():");
        !is_another && self.joined < MOST_JOINED
    }

    pub(super) fn go_on(
        mut self,
        line: &Line,
        events: &mut Vec<Event>,
        stacks: &mut Stacks,
    ) -> Option<Self> {
        // A wrapped line has no prefix, though its first word may look like one.
        let text = line.piece.raw;
        self.event.quote.text = quoted(&format!("{} {text}", self.event.quote.text));
        self.joined += 1;
        self.add(text, events, stacks)
    }

    fn add(mut self, text: &str, events: &mut Vec<Event>, stacks: &mut Stacks) -> Option<Self> {
        let start = &text[..text.floor_char_boundary(LONGEST)];
        self.text.extend(start.split_whitespace());
        if self.text.ends_with("Stacktraceofthefailedcollective:") {
            stacks.expect_watchdogs(self.event);
            return None;
        }
        let facts = facts(&self.text, &self.event.quote.text);
        if facts.is_empty() {
            return (text.len() <= WIDEST_WRAP).then_some(self);
        }
        let group = group(&self.text).filter(|(group, _)| group.is_default());
        self.event.rank = self.event.rank.or(group.map(|(_, place)| place));
        events.extend(facts.into_iter().map(|fact| Event { fact, ..self.event.clone() }));
        None
    }
}

/// `text` has no spaces, and `message` is its start with them.
fn facts(text: &str, message: &str) -> Vec<Fact> {
    let mut facts = Vec::from_iter(timeout(text));
    let seq = match facts.first() {
        Some(Fact::Timeout { seq, .. }) => Some(*seq),
        _ => failed_work(text),
    };
    if let (Some(seq), Some((group, place))) = (seq, group(text)) {
        facts.push(Fact::Group { group, place, seq });
    }
    if facts.is_empty() {
        facts.extend(counters(text).or_else(|| absent(text)).or_else(|| other(text, message)));
        facts.extend(signaller(text).filter(|_| !facts.is_empty()));
    }
    facts
}

fn signaller(text: &str) -> Option<Fact> {
    let from = after(after(text, "dumpsignal")?, "from")?;
    if from.starts_with("thislocalrank") {
        return Some(Fact::Signalled(None));
    }
    Some(Fact::Signalled(Some(rank(from.strip_prefix("rank")?)?.0)))
}

/// A number that the line's end may have cut is not read.
fn whole_number<T: std::str::FromStr>(text: &str, mark: &str) -> Option<T> {
    let (number, rest) = number(after(text, mark)?)?;
    (!rest.is_empty()).then_some(number)
}

fn timeout(text: &str) -> Option<Fact> {
    let (before, work) = text.split_once("CCL(SeqNum=")?;
    let (fields, rest) = work.split_once("Timeout(ms)=")?;
    if !before.contains("operationtimeout") && !rest.contains("timedoutinblockingwait") {
        return None;
    }
    let (operation, _) = after(fields, "OpType=")?.split_once(',')?;
    let elements = whole_number(fields, "NumelIn=").zip(whole_number(fields, "NumelOut="));
    Some(Fact::Timeout {
        place: before.rsplit_once("[Rank").and_then(|(_, place)| Some(rank(place)?.0)),
        seq: number(fields)?.0,
        operation: operation.to_owned(),
        elements: elements.map(Into::into),
        is_repeat: before.contains("terminatedwithexception"),
    })
}

fn failed_work(text: &str) -> Option<u32> {
    let marks = ["TimeoutatNCCLwork:", "TimeoutatHCCLwork:", "watchdogatwork:", "worksequenceid:"];
    marks.iter().find_map(|mark| whole_number(text, mark))
}

/// `[PG ID 2 PG GUID 9(tp) Rank 1]`, `[PG 9 (tp) Rank 1]`, or 2.3's `[PG 2 Rank 1]`.
fn group(text: &str) -> Option<(Group, u32)> {
    let (prefix, _) = after(text, "[PG")?.split_once(']')?;
    let (named, place) = prefix.rsplit_once("Rank")?;
    let named = after(named, "PGGUID").unwrap_or(named);
    let (name, desc) = named.split_once('(').unwrap_or((named, ""));
    let is_undated = text.contains("[EProcessGroup");
    let desc = desc.trim_end_matches(')').to_owned();
    Some((Group { name: name.to_owned(), desc, is_private: is_undated }, rank(place)?.0))
}

/// Any group may answer in HCCL, but only the default one can be compared.
fn counters(text: &str) -> Option<Fact> {
    let enqueued = whole_number(after(text, "Lastenqueued")?, "CCLwork:")?;
    let completed = whole_number(after(text, "lastcompleted")?, "CCLwork:")?;
    let is_default = group(text).is_none_or(|(group, _)| group.is_default());
    (text.contains("dumpsignal") && is_default).then_some(Fact::Counters { enqueued, completed })
}

/// `[1, 2] finished collective #7, but didn't join collective #8`.
fn absent(text: &str) -> Option<Fact> {
    let (before, _) = text.split_once("]finishedcollective#")?;
    Some(Fact::Absent(ranks(before.rsplit_once('[')?.1)?))
}

fn other(text: &str, message: &str) -> Option<Fact> {
    if text.contains("watchdoggotstuck") {
        return Some(Fact::StuckWatchdog);
    }
    let exception = after(text, "terminatedwithexception:")?;
    let class = classes::class(message, None);
    let is_known = class != Class::Own(Cause::Exception) && !exception.contains("Watchdog");
    is_known.then_some(Fact::Error { class, is_fatal: true, is_chained: false })
}
