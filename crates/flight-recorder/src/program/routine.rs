//! Whether a rank has just left its routine, going by its own past and by ranks like it.
//!
//! A call is a surprise if the calls before it have been followed by something else, on this rank
//! or on another, and never by this. So one source that supports it is enough to clear it.

use std::cell::OnceCell;
use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::keys::{self, Detail};
use crate::model::{Dump, Entry, Job, Role, Unseen};

/// How many of each rank's last calls are compared.
const WINDOW: usize = 1024;
/// How many different sequences are consulted, those of most ranks first.
const MOST_SOURCES: usize = 16;
/// Fewer calls than this in a row may match by chance.
const LEAST_CONTEXT: usize = 3;
/// A turn of the loop is taken to be at least this many calls.
const SHORTEST_TURN: usize = 8;
/// A rank with more surprises than these has no routine to leave, as when its sizes vary.
const MOST_EARLIER: usize = 4;
const MOST_RECENT: usize = 3;
/// Stands before the first call of a whole dump, so that first calls have a context.
const START: [u64; LEAST_CONTEXT] = [1, 2, 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Routine {
    /// It made a surprising call just before.
    Left,
    /// There is too little to compare it with.
    Unknown,
    Kept,
}

pub(crate) struct Precedent<'a> {
    job: &'a Job,
    /// Made only when a tie needs them.
    sequences: OnceCell<[Sequences; 2]>,
}

struct Sequences {
    /// For each dump.
    own: Vec<Sequence>,
    /// The first dump that has each different sequence, and how many do.
    sources: Vec<(usize, usize)>,
}

struct Sequence {
    keys: Vec<u64>,
    /// The entry that each key stands for.
    indexes: Vec<usize>,
}

impl<'a> Precedent<'a> {
    pub(crate) fn new(job: &'a Job) -> Self {
        Self { job, sequences: OnceCell::new() }
    }

    /// How a rank came to make this call.
    pub(crate) fn routine(&self, entry: Entry) -> Routine {
        self.judge(entry, MOST_SOURCES)
    }

    /// Likewise by its own past alone.
    pub(crate) fn own_routine(&self, entry: Entry) -> Routine {
        self.judge(entry, 0)
    }

    /// Whether no rank has made a call from this line before.
    pub(crate) fn is_new(&self, entry: Entry) -> bool {
        let is_alike = |dump: &Dump, index: usize| {
            let site = dump.site(&dump.records[index]);
            site.stack == entry.site().stack
                && site.call.signature.operation == entry.site().call.signature.operation
        };
        self.job.dumps.iter().all(|dump| {
            let end = if dump.rank == entry.rank() { entry.index } else { dump.len() };
            !(0..end).any(|index| is_alike(dump, index))
        })
    }

    fn judge(&self, entry: Entry, sources: usize) -> Routine {
        // With its finished calls left out, a rank's sequence is not its program's.
        if !entry.dump.is_unbroken {
            return Routine::Unknown;
        }
        let job = self.job;
        let details = [Detail::WithoutSizes, Detail::WithSizes];
        let [coarse, fine] =
            self.sequences.get_or_init(|| details.map(|detail| Sequences::of(job, detail)));
        let position = job.position(entry.rank()).unwrap_or_default();
        let routine = |sequences: &Sequences| sequences.routine(position, entry.index, sources);
        match (routine(coarse), routine(fine)) {
            (Routine::Left, _) | (_, Routine::Left) => Routine::Left,
            (coarse, _) => coarse,
        }
    }
}

impl Sequences {
    fn of(job: &Job, detail: Detail) -> Self {
        let shapes = keys::group_shapes(job);
        let varying = keys::with_varying_sizes(job, &shapes);
        let sequence = |dump: &Dump| {
            let coarse = keys::of_sites(dump, &shapes, Detail::WithoutSizes);
            let mut site_keys = keys::of_sites(dump, &shapes, detail);
            for (key, coarse) in site_keys.iter_mut().zip(coarse) {
                if varying.contains(&coarse) {
                    *key = coarse;
                }
            }
            Sequence::of(dump, &site_keys)
        };
        let own: Vec<Sequence> = job.dumps.iter().map(sequence).collect();
        let mut alike: FxHashMap<&[u64], (usize, usize)> = FxHashMap::default();
        for (position, sequence) in own.iter().enumerate() {
            alike.entry(&sequence.keys).or_insert((position, 0)).1 += 1;
        }
        let mut sources: Vec<(usize, usize)> = alike.into_values().collect();
        sources.sort_by_key(|&(position, count)| (Reverse(count), position));
        Self { own, sources }
    }

    fn routine(&self, position: usize, index: usize, sources: usize) -> Routine {
        let own = &self.own[position];
        let keys = &own.keys[..own.indexes.partition_point(|&other| other <= index)];
        let mut matches = vec![Match::default(); keys.len()];
        compare(keys, None, &mut matches);
        let own_past = matches.clone();
        for &(source, count) in self.sources.iter().take(sources) {
            if source != position || count > 1 {
                compare(keys, Some(&self.own[source].keys), &mut matches);
            }
        }

        // Once the loop has come round again, a surprise has had no effect.
        let is_recent = |&place: &usize| {
            let since = keys.len() - place;
            match (own_past[place].against_period, own_past[keys.len() - 1].period) {
                (0, 0) => true,
                (0, period) => since <= period.max(SHORTEST_TURN),
                (period, _) => since <= (2 * period).max(SHORTEST_TURN),
            }
        };
        let surprises = (0..keys.len()).filter(|&place| matches[place].is_surprise());
        let (recent, earlier): (Vec<usize>, Vec<usize>) = surprises.partition(is_recent);
        if !recent.is_empty() {
            let has_no_routine = earlier.len() > MOST_EARLIER || recent.len() > MOST_RECENT;
            if has_no_routine { Routine::Unknown } else { Routine::Left }
        } else if matches.last().is_some_and(|last| last.supporting >= LEAST_CONTEXT) {
            Routine::Kept
        } else {
            Routine::Unknown
        }
    }
}

impl Sequence {
    fn of(dump: &Dump, site_keys: &[u64]) -> Self {
        let first = dump.len().saturating_sub(WINDOW);
        let mut sequence = Self { keys: Vec::new(), indexes: Vec::new() };
        if first == 0 && dump.is_whole {
            sequence.keys.extend(START);
            sequence.indexes.extend([0; START.len()]);
        }
        let mut op_ids = FxHashMap::default();
        for (index, record) in dump.records.iter().enumerate().skip(first) {
            if matches!(record.role, Role::BatchEnd | Role::Duplicate) {
                continue;
            }
            let mut key = site_keys[record.site as usize];
            // Calls that are not recorded belong to the routine too.
            if dump.unseen == Unseen::Shown {
                let before = op_ids.insert(dump.site(record).group, record.op_id);
                key = keys::hash((key, before.map(|before| record.op_id.wrapping_sub(before))));
            }
            sequence.keys.push(key);
            sequence.indexes.push(index);
        }
        sequence
    }
}

/// What the sources say of one call.
#[derive(Clone, Copy, Default)]
struct Match {
    /// The longest run of calls, ending with this one, that a source has too.
    supporting: usize,
    /// How far back that run was, if the source is the rank's own past.
    period: usize,
    /// The longest run of calls just before it that a source follows with another call.
    against: usize,
    against_period: usize,
}

impl Match {
    fn is_surprise(&self) -> bool {
        self.against >= LEAST_CONTEXT && self.against > 2 * self.supporting
    }
}

/// Without a `source`, compares each call with the calls before it.
fn compare(keys: &[u64], source: Option<&[u64]>, matches: &mut [Match]) {
    let other = source.unwrap_or(keys);
    let mut places: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (place, &key) in other.iter().enumerate() {
        places.entry(key).or_default().push(place);
    }
    // For each distance between the two sequences, the length of the run that ended last.
    let mut runs = vec![0; keys.len() + other.len()];
    for (own, key) in keys.iter().enumerate() {
        for &place in places.get(key).map_or(&[][..], Vec::as_slice) {
            if source.is_none() && place >= own {
                break;
            }
            let goes_on = own > 0 && place > 0 && keys[own - 1] == other[place - 1];
            let run = &mut runs[own + other.len() - place];
            *run = if goes_on { *run + 1 } else { 1 };
            if *run >= matches[own].supporting {
                matches[own].supporting = *run;
                matches[own].period = own.saturating_sub(place);
            }

            if let (Some(next), Some(other_next)) = (keys.get(own + 1), other.get(place + 1))
                && next != other_next
                && *run >= matches[own + 1].against
            {
                matches[own + 1].against = *run;
                matches[own + 1].against_period = own.saturating_sub(place);
            }
        }
    }
}
