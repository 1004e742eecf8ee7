//! The figures at the head of an indexed profile, from which a compiler sets its bounds for hot and cold.

use crate::Profile;

/// In millionths of all counts.
const CUTOFFS: [u64; 16] = [
    10_000, 100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 700_000, 800_000, 900_000,
    950_000, 990_000, 999_000, 999_900, 999_990, 999_999,
];

pub(crate) struct Summary {
    /// Functions, blocks, the greatest first count, the greatest count, the greatest of the rest, and the total.
    pub(crate) fields: [u64; 6],
    /// A cutoff, the least count among the blocks that reach it, and their number.
    pub(crate) cutoffs: [[u64; 3]; 16],
}

impl Summary {
    pub(crate) fn of(profile: &Profile) -> Self {
        let counted = || profile.functions.iter().filter(|function| !function.is_marked());
        let all = || counted().map(|function| function.counts.as_slice());
        let first = all().filter_map(<[u64]>::first).copied().max().unwrap_or(0);
        let rest = all().flat_map(|counts| counts.iter().skip(1)).copied().max().unwrap_or(0);
        let mut counts = Vec::from_iter(all().flatten().copied().filter(|&count| count > 0));
        counts.sort_unstable_by(|a, b| b.cmp(a));
        let total = profile.total();

        // Blocks with equal counts are taken together.
        let mut runs = counts.chunk_by(|a, b| a == b);
        let (mut sum, mut least, mut blocks) = (0_u128, 0, 0);
        let cutoffs = CUTOFFS.map(|cutoff| {
            while sum < total * u128::from(cutoff) / 1_000_000
                && let Some(run) = runs.next()
            {
                sum += u128::from(run[0]) * run.len() as u128;
                least = run[0];
                blocks += run.len() as u64;
            }
            [cutoff, least, blocks]
        });
        let sizes = [all().count(), all().map(<[u64]>::len).sum()].map(|size| size as u64);
        Self {
            fields: [
                sizes[0],
                sizes[1],
                first,
                first.max(rest),
                rest,
                total.try_into().unwrap_or(u64::MAX),
            ],
            cutoffs,
        }
    }

    pub(crate) fn blocks_for(&self, cutoff: u64) -> u64 {
        self.cutoffs.iter().find(|entry| entry[0] == cutoff).map_or(0, |entry| entry[2])
    }
}
