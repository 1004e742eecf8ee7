//! The one word that says who may use which bytes, and its transitions as pure functions.

/// A value of that word. From the low end: the bytes charged against the watermark, the bytes
/// reserved in the open half in units of 8, and five flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Head(pub(crate) u64);

/// The most bytes that a half can hold: 1 GiB.
pub const MAX_SIZE: usize = 1 << 30;

const CHARGE_MASK: u64 = (1 << 31) - 1;
const OFFSET_SHIFT: u32 = 28;
const OFFSET_MASK: u64 = CHARGE_MASK & !7;

/// Which half is open.
const HALF: u64 = 1 << 59;
/// The other half is sealed, and not yet delivered.
const SEALED: u64 = 1 << 60;
/// A writer found the open half full while the other was sealed.
const WANTED: u64 = 1 << 61;
/// Only one writer may reserve, because others have taken its room too often.
pub(crate) const HELD: u64 = 1 << 62;
/// Nobody may reserve again.
pub(crate) const CLOSED: u64 = 1 << 63;

impl Head {
    #[inline]
    pub(crate) fn open_half(self) -> usize {
        usize::from(self.0 & HALF != 0)
    }

    pub(crate) fn sealed_half(self) -> Option<usize> {
        self.has_sealed().then(|| 1 - self.open_half())
    }

    #[inline]
    pub(crate) fn offset(self) -> usize {
        (self.0 >> OFFSET_SHIFT & OFFSET_MASK) as usize
    }

    #[inline]
    pub(crate) fn charge(self) -> usize {
        (self.0 & CHARGE_MASK) as usize
    }

    #[inline]
    pub(crate) fn has_sealed(self) -> bool {
        self.0 & SEALED != 0
    }

    /// Whether neither half has anything.
    pub(crate) fn is_empty(self) -> bool {
        !self.has_sealed() && self.offset() == 0
    }

    pub(crate) fn is_wanted(self) -> bool {
        self.0 & WANTED != 0
    }

    #[inline]
    pub(crate) fn is_held(self) -> bool {
        self.0 & HELD != 0
    }

    #[inline]
    pub(crate) fn is_closed(self) -> bool {
        self.0 & CLOSED != 0
    }

    /// Whether anyone may reserve, and the open half is not empty, and it has `room` bytes left.
    #[inline(always)]
    pub(crate) fn takes_more(self, room: usize, capacity: usize) -> bool {
        // The two flags lie above the offset, so either makes it too large.
        let offset = (self.0 & (CLOSED | HELD | OFFSET_MASK << OFFSET_SHIFT)) >> OFFSET_SHIFT;
        offset.wrapping_sub(1) < (capacity as u64).saturating_sub(room as u64)
    }

    /// `room` is a multiple of 8 that fits in the half, and no less than `charge`.
    #[inline]
    pub(crate) fn reserving(self, room: usize, charge: usize) -> Self {
        Self(self.0 + ((room as u64) << OFFSET_SHIFT) + charge as u64)
    }

    pub(crate) fn wanting(self) -> Self {
        Self(self.0 | WANTED)
    }

    /// Seals the open half and opens the other, which must be free.
    pub(crate) fn swapped(self) -> Self {
        Self((self.0 ^ HALF) & (HALF | HELD | CLOSED) | SEALED)
    }

    /// Frees the sealed half. A flush that fell due meanwhile starts in the same step, and so
    /// cannot be forgotten.
    pub(crate) fn released(self, watermark: usize) -> Self {
        if self.offset() > 0 && (self.is_wanted() || self.charge() >= watermark) {
            self.swapped()
        } else {
            Self(self.0 & !(SEALED | WANTED))
        }
    }
}

#[cfg(test)]
#[test]
fn the_largest_half_does_not_reach_the_flags() {
    let room = MAX_SIZE + 128;
    let full = Head::default().reserving(room, room);
    assert_eq!((full.offset(), full.charge(), full.0 >> 59), (room, room, 0));
    let swapped = full.swapped();
    assert_eq!((swapped.offset(), swapped.charge(), swapped.sealed_half()), (0, 0, Some(0)));
}
