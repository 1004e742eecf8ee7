//! Keeps slices that overlap apart. On one of Perfetto's tracks, an end closes whichever slice began last.

use std::collections::BTreeMap;

/// How many slices a lane remembers. One that comes later than that many goes in another lane.
const REMEMBERED: usize = 1024;
/// How many lanes are tried for a slice. With thousands in flight, trying all would take too long.
const TRIED: usize = 64;

#[derive(Default)]
pub(super) struct Lanes {
    lanes: Vec<Lane>,
    /// Where the search goes on, among the lanes after the first `TRIED`.
    next: usize,
}

#[derive(Default)]
struct Lane {
    /// The end of each slice, by its start.
    slices: BTreeMap<u64, u64>,
    /// All that it has forgotten ended by then.
    floor: u64,
}

impl Lanes {
    /// The index of the lane that takes this slice, which may be one more than there were.
    pub(super) fn place(&mut self, start: u64, end: u64) -> usize {
        let count = self.lanes.len();
        let later = count.saturating_sub(TRIED);
        let in_turn = (0..later.min(TRIED)).map(|step| TRIED + (self.next + step) % later);
        let mut tried = (0..count.min(TRIED)).chain(in_turn);
        let found = tried.find(|&index| self.lanes[index].has_room(start, end));
        match found {
            Some(index) if index >= TRIED => self.next = index - TRIED + 1,
            Some(_) => {}
            None => {
                self.next += TRIED;
                self.lanes.push(Lane::default());
            }
        }
        let index = found.unwrap_or(count);
        self.lanes[index].add(start, end);
        index
    }
}

impl Lane {
    /// Events of one time keep their order in the file. So a slice may start where an earlier one
    /// ended, but not end where one started.
    fn has_room(&self, start: u64, end: u64) -> bool {
        let before = self.slices.range(..=end).next_back();
        start >= self.floor && before.is_none_or(|(_, &other_end)| other_end <= start)
    }

    fn add(&mut self, start: u64, end: u64) {
        self.slices.insert(start, end);
        if self.slices.len() > REMEMBERED
            && let Some((_, forgotten_end)) = self.slices.pop_first()
        {
            self.floor = forgotten_end;
        }
    }
}
