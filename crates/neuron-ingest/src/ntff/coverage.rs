//! How much of an execution some spans cover, in whatever order they come.
//!
//! It looks at evenly spaced moments, a bit for each. A span is as likely to gain a moment as to lose
//! one, so the share is right to about a hundredth of a point, and memory does not grow with the trace.

/// At most 2 MiB of bits.
const MOST_MOMENTS: u64 = 1 << 24;

#[derive(Clone)]
pub(super) struct Coverage {
    bits: Vec<u64>,
    moments: u64,
    /// The moments are 2^shift picoseconds apart.
    shift: u32,
    /// How many more words it may fill. Only spans that overlap as no real ones do use these up.
    budget: u64,
}

impl Coverage {
    pub(super) fn new(duration: u64, records: u64) -> Self {
        // Many records average out a coarser step, and have no time for a finer one.
        let mut shift = if records < 1 << 20 { 6 } else { 10 };
        while duration >> shift >= MOST_MOMENTS {
            shift += 1;
        }
        let moments = duration.div_ceil(1 << shift);
        let words = moments.div_ceil(64);
        Self { bits: vec![0; words as usize], moments, shift, budget: 256 * records + 1024 * words }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, start: u64, end: u64) {
        let step = (1 << self.shift) - 1;
        let first = (start + step) >> self.shift;
        let after = (end.saturating_add(step) >> self.shift).min(self.moments);
        let len = after.saturating_sub(first);
        // Most spans are short, and a branch on their length or place would often be mispredicted.
        if len < 64
            && let Some([low, high]) =
                self.bits.get_mut(first as usize / 64..).and_then(|it| it.first_chunk_mut())
        {
            let bits = u128::from((1_u64 << len) - 1) << (first % 64);
            *low |= bits as u64;
            *high |= (bits >> 64) as u64;
        } else if len > 0 {
            self.add_long(first, after);
        }
    }

    fn add_long(&mut self, first: u64, after: u64) {
        let (head, tail) = (u64::MAX << (first % 64), u64::MAX >> (63 - (after - 1) % 64));
        match &mut self.bits[first as usize / 64..=(after - 1) as usize / 64] {
            [] => {}
            [only] => *only |= head & tail,
            [start, middle @ .., end] => {
                *start |= head;
                *end |= tail;
                if !middle.is_empty() && self.budget > 0 {
                    self.budget = self.budget.saturating_sub(middle.len() as u64);
                    middle.fill(u64::MAX);
                }
            }
        }
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.budget == 0
    }

    pub(super) fn add_all(&mut self, other: &Self) {
        self.bits.iter_mut().zip(&other.bits).for_each(|(own, other)| *own |= other);
        self.budget = self.budget.min(other.budget);
    }

    pub(super) fn share(&self) -> f64 {
        self.bits.iter().map(|word| u64::from(word.count_ones())).sum::<u64>() as f64
            / self.moments as f64
    }

    /// The share of each of `count` equal stretches.
    pub(super) fn over_time(&self, count: usize) -> Vec<f32> {
        let edge = |stretch: usize| self.moments * stretch as u64 / count as u64;
        let share = |stretch| {
            let first = edge(stretch);
            let after = edge(stretch + 1).max(first + 1);
            self.count_between(first, after) as f32 / (after - first) as f32
        };
        (0..count).map(share).collect()
    }

    fn count_between(&self, first: u64, after: u64) -> u32 {
        let below = |moment: u64| {
            let word = self.bits.get(moment as usize / 64).copied().unwrap_or(0);
            (word & !(u64::MAX << (moment % 64))).count_ones()
        };
        let whole = &self.bits[first as usize / 64..after as usize / 64];
        whole.iter().map(|word| word.count_ones()).sum::<u32>() + below(after) - below(first)
    }
}
