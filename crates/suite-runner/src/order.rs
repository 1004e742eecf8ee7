use sha2::{Digest, Sha256};

/// Which half of each pair goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Of every two pairs, each side leads one, so that neither drift nor going first favours a
    /// side. Which leads the first is drawn, so that no periodic load can keep in step.
    Balanced {
        /// With the runnable's name, it decides the draws.
        seed: u64,
    },
    /// The primary, as in V8's runner.
    Fixed,
}

impl Default for Order {
    fn default() -> Self {
        Self::Balanced { seed: 0 }
    }
}

impl Order {
    /// It depends on no earlier draw, so a shard or a resumed run gets the same answer.
    pub(crate) fn is_secondary_first(self, runnable: &str, run: u64) -> bool {
        let Self::Balanced { seed } = self else { return false };
        let draw = Sha256::digest(format!("{seed} {} {runnable}", run / 2))[0];
        u64::from(draw % 2) == run % 2
    }
}
