//! A group's ranks against its collectives around a fault. Ranks that behave alike share a row.

use std::collections::{BTreeMap, HashMap};

use flight_recorder::{Diagnosis, Entry, Job, Rank, State, name_ranks};

const BEFORE: u32 = 4;
const AFTER: u32 = 2;
const MOST_ROWS: usize = 24;

pub(super) struct Grid {
    pub(super) caption: String,
    /// Each sequence number, and whether the fault is there.
    pub(super) columns: Vec<(u32, bool)>,
    pub(super) rows: Vec<Row>,
    pub(super) ranks_not_shown: usize,
}

pub(super) struct Row {
    pub(super) ranks: String,
    pub(super) looks: Looks,
}

/// All that a row shows but its ranks.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Looks {
    pub(super) is_innocent: bool,
    pub(super) cells: Vec<Cell>,
    pub(super) now: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cell {
    pub(super) state: &'static str,
    pub(super) operation: String,
    pub(super) tensors: String,
}

impl Grid {
    pub(super) fn around(job: &Job, diagnosis: &Diagnosis, focus: Entry) -> Self {
        let group = focus.group();
        let seqs =
            focus.number().saturating_sub(BEFORE).max(1)..=focus.number().saturating_add(AFTER);
        let waiting_in = calls_waited_in(diagnosis);

        let mut alike: BTreeMap<Looks, Vec<Rank>> = BTreeMap::new();
        for &rank in &group.members {
            let in_group =
                job.entries(rank).rev().filter(|entry| std::ptr::eq(entry.group(), group));
            let near: Vec<Entry> = in_group
                .take_while(|entry| entry.number() >= *seqs.start())
                .filter(|entry| entry.is_collective())
                .collect();
            let has_dump = job.dump(rank).is_some();
            let cells =
                seqs.clone().map(|seq| match near.iter().rfind(|entry| entry.number() == seq) {
                    Some(entry) => cell(*entry),
                    None if !has_dump => blank("no dump"),
                    None if near.iter().any(|entry| entry.number() > seq)
                        || near.is_empty() && seq < focus.number() =>
                    {
                        blank("not kept")
                    }
                    None => blank("absent"),
                });
            let now = match waiting_in.get(&rank) {
                Some(entry) if entry.is_collective() => {
                    format!("waits in {} in {}", entry.call().operation(), entry.group())
                }
                Some(_) => "waits in a send or a receive".to_owned(),
                None if has_dump => "in no operation".to_owned(),
                None => "unknown".to_owned(),
            };
            let looks = Looks {
                is_innocent: diagnosis.culprits.binary_search(&rank).is_err(),
                cells: cells.collect(),
                now,
            };
            alike.entry(looks).or_default().push(rank);
        }
        let label = |number: u32| {
            focus.seq().saturating_add_signed(number.wrapping_sub(focus.number()).cast_signed())
        };
        let mut rows: Vec<_> = alike.into_iter().collect();
        rows.sort_by_key(|(looks, ranks)| (looks.is_innocent, ranks[0]));
        Self {
            caption: group.to_string(),
            columns: seqs
                .map(|number| (label(number), number == focus.number() && focus.is_collective()))
                .collect(),
            ranks_not_shown: rows.iter().skip(MOST_ROWS).map(|(_, ranks)| ranks.len()).sum(),
            rows: rows
                .into_iter()
                .take(MOST_ROWS)
                .map(|(looks, ranks)| Row { ranks: name_ranks(&ranks), looks })
                .collect(),
        }
    }
}

fn cell(entry: Entry) -> Cell {
    let call = entry.call();
    // Sizes that differ by design would give every rank a row of its own.
    let tensors = if call.has_uniform_sizes() {
        call.to_string().split_off(call.operation().len())
    } else {
        String::new()
    };
    Cell {
        state: match entry.state() {
            State::TimedOut => "timed-out",
            state if state.is_pending() => "pending",
            _ => "done",
        },
        operation: call.operation().to_owned(),
        tensors,
    }
}

fn blank(state: &'static str) -> Cell {
    Cell { state, operation: String::new(), tensors: String::new() }
}

/// The call that each waiting rank is in.
pub(super) fn calls_waited_in<'a>(diagnosis: &Diagnosis<'a>) -> HashMap<Rank, Entry<'a>> {
    let entries = diagnosis.waits.iter().flat_map(|wait| wait.entries());
    entries.map(|entry| (entry.rank(), entry)).collect()
}
