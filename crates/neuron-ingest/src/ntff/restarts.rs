use std::collections::{HashMap, VecDeque};

use super::layout::{Core, ENGINES};

/// More than this mean that ends were lost.
const MOST_RESTARTS: usize = 1 << 16;

/// A tight loop can start an instruction again before it has ended.
pub(super) struct Restarts {
    /// How many each instruction has, which saves a search for nearly all.
    counts: [Vec<u8>; ENGINES.len()],
    starts: HashMap<(usize, usize), VecDeque<u64>>,
    pub(super) len: usize,
}

impl Restarts {
    pub(super) fn new(core: &Core) -> Self {
        let counts = core.code.each_ref().map(|code| vec![0; code.opcodes.len()]);
        Self { counts, starts: HashMap::new(), len: 0 }
    }

    /// It is false if there is no room.
    #[cold]
    pub(super) fn push(&mut self, engine: usize, index: usize, start: u64) -> bool {
        let count = &mut self.counts[engine][index];
        let has_room = *count < u8::MAX && self.len < MOST_RESTARTS;
        if has_room {
            *count += 1;
            self.len += 1;
            self.starts.entry((engine, index)).or_default().push_back(start);
        }
        has_room
    }

    #[inline(always)]
    pub(super) fn pop(&mut self, engine: usize, index: usize) -> Option<u64> {
        let count = &mut self.counts[engine][index];
        *count = count.checked_sub(1)?;
        self.len -= 1;
        self.starts.get_mut(&(engine, index))?.pop_front()
    }
}
