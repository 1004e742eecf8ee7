use sha2::{Digest, Sha256};

use crate::Side;

/// Which side goes first in each round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// The sides lead in turn, so that neither drift nor going first favours a
    /// side. Which leads the first is drawn, so that no periodic load can keep in step.
    Balanced {
        /// With the runnable's name, it decides the draws.
        seed: u64,
    },
    /// The last side, as in V8's runner.
    Fixed,
}

impl Default for Order {
    fn default() -> Self {
        Self::Balanced { seed: 0 }
    }
}

impl Order {
    /// It depends on no earlier draw, so a shard or a resumed run gets the same answer.
    pub(crate) fn turns(self, sides: usize, runnable: &str, run: u64) -> Vec<Side> {
        let mut turns = Vec::from_iter(Side::all(sides));
        match self {
            Self::Balanced { seed } if sides == 2 => {
                let draw = Sha256::digest(format!("{seed} {} {runnable}", run / 2))[0];
                turns.rotate_left(((u64::from(draw) + run) % 2) as usize);
            }
            Self::Balanced { seed } => {
                // Within a block each side takes each place equally often.
                let (block, turn) = (run / 2 / sides as u64, run / 2 % sides as u64);
                let draw = |side: &Side| {
                    Sha256::digest(format!("{seed} {block} {} {runnable}", side.place()))
                };
                turns.sort_by_cached_key(|side| draw(side).to_vec());
                turns.rotate_left(turn as usize);
                // Rotation alone puts a side just after another in most rounds, and trimming
                // would leave only those. Mirrored, steady drift cancels in every two rounds.
                if run % 2 == 1 {
                    turns.reverse();
                }
            }
            Self::Fixed => turns.reverse(),
        }
        turns
    }
}
