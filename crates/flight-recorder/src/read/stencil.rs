//! Reads a pickled entry by comparing it with an earlier one.
//!
//! Once PyTorch has memoised an entry's texts and frames, each later entry from the same line of
//! code has the same bytes, but for a few numbers. A stencil is those bytes with holes for the
//! numbers. Training repeats itself, so the stencil that came next last time almost always fits.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::entries::{Constants, Numbers};
use super::pickle::scalar;
use super::tree::{Number, Value};

/// How many recent successors each stencil remembers.
const SUCCESSORS: usize = 4;

/// What a hole holds.
#[derive(Clone, Copy)]
pub(super) enum Hole {
    Number(Number),
    /// Of a tensor, where sizes vary. The inputs' come first.
    Length(usize),
}

struct Stencil<'a> {
    /// The bytes before each hole.
    parts: Vec<(&'a [u8], Hole)>,
    /// How many of those are lengths.
    lengths: usize,
    end: &'a [u8],
    constants: Constants,
    /// The most recent first.
    successors: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Stencils<'a> {
    all: Vec<Stencil<'a>>,
    by_bytes: FxHashMap<Vec<&'a [u8]>, usize>,
    /// The one that the entry before this fitted.
    last: Option<usize>,
}

impl<'a> Stencils<'a> {
    /// Reads the entry at the start of `bytes` if an expected stencil fits, and says how long it is.
    #[inline]
    pub(super) fn read(
        &mut self,
        bytes: &[u8],
        lengths: &mut Vec<i64>,
    ) -> Option<(Constants, Numbers, usize)> {
        let last = self.last?;
        let (place, next, (numbers, length)) = (self.all[last].successors.iter().enumerate())
            .find_map(|(place, &next)| Some((place, next, self.all[next].fit(bytes, lengths)?)))?;
        self.all[last].successors.swap(0, place);
        self.last = Some(next);
        Some((self.all[next].constants, numbers, length))
    }

    /// Notes an entry that was parsed in full and changed no memo. `holes` are its numbers' offsets.
    pub(super) fn learn(
        &mut self,
        file: &'a [u8],
        entry: Range<usize>,
        holes: &[(Hole, u32)],
        constants: Constants,
    ) {
        let (mut parts, mut from) = (Vec::with_capacity(holes.len()), entry.start);
        for &(kind, at) in holes {
            let at = at as usize;
            let hole = scalar(&file[at..], 0).filter(|_| (from..entry.end).contains(&at));
            // A number that is in quotes, or came from the memo, leaves no hole to read it from.
            let Some((_, length)) = hole else { return };
            parts.push((&file[from..at], kind));
            from = at + length;
        }
        let end = &file[from..entry.end];
        let bytes = parts.iter().map(|&(part, _)| part).chain([end]).collect();
        let id = *self.by_bytes.entry(bytes).or_insert(self.all.len());
        if id == self.all.len() {
            let lengths = holes.iter().filter(|(kind, _)| matches!(kind, Hole::Length(_))).count();
            self.all.push(Stencil { parts, lengths, end, constants, successors: Vec::new() });
        }
        if let Some(last) = self.last.replace(id) {
            let successors = &mut self.all[last].successors;
            successors.truncate(SUCCESSORS - 1);
            successors.insert(0, id);
        }
    }
}

impl Stencil<'_> {
    #[inline]
    fn fit(&self, bytes: &[u8], lengths: &mut Vec<i64>) -> Option<(Numbers, usize)> {
        let (mut numbers, mut rest) = (Numbers::default(), bytes);
        lengths.resize(self.lengths, 0);
        for &(part, hole) in &self.parts {
            rest = after(rest, part)?;
            let (value, length) = scalar(rest, 0)?;
            match (hole, value) {
                (Hole::Number(Number::Duration), _) => {
                    numbers[Number::Duration as usize] = value.nanoseconds()
                }
                (Hole::Number(number), Value::Int { value, .. }) => {
                    numbers[number as usize] = value
                }
                (Hole::Number(_), Value::None { .. }) => {}
                (Hole::Length(index), Value::Int { value, .. }) => lengths[index] = value,
                _ => return None,
            }
            rest = &rest[length..];
        }
        rest = after(rest, self.end)?;
        // Anything but another entry or the list's end may go on with this one.
        matches!(rest.first(), Some(b'}' | b'e')).then_some((numbers, bytes.len() - rest.len()))
    }
}

/// Most parts are too short to be worth a call to `memcmp`.
#[inline(always)]
fn after<'a>(bytes: &'a [u8], part: &[u8]) -> Option<&'a [u8]> {
    let (start, rest) = bytes.split_at_checked(part.len())?;
    let is_same = match (start.last_chunk::<8>(), part.last_chunk::<8>()) {
        (Some(ours), Some(theirs)) => {
            let words = start.as_chunks::<8>().0.iter().zip(part.as_chunks::<8>().0);
            ours == theirs
                && words.fold(0, |bits, (a, b)| {
                    bits | (u64::from_ne_bytes(*a) ^ u64::from_ne_bytes(*b))
                }) == 0
        }
        _ => start.iter().zip(part).all(|(a, b)| a == b),
    };
    is_same.then_some(rest)
}
