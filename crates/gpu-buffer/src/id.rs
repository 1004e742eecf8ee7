use std::num::NonZeroU64;

use crate::sync::LANES;

/// A buffer's number. It is never 0, and never used for another buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BufferId(NonZeroU64);

impl BufferId {
    /// The id with this number, unless that is 0.
    #[inline]
    pub fn new(number: u64) -> Option<Self> {
        NonZeroU64::new(number).map(Self)
    }

    /// Its number.
    #[inline]
    pub fn get(self) -> u64 {
        self.0.get()
    }

    #[inline(always)]
    #[cfg_attr(loom, allow(clippy::modulo_one, reason = "the model has one lane"))]
    pub(crate) fn lane(self) -> usize {
        self.get() as usize % LANES
    }
}
