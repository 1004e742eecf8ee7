//! The ways in which a payload gets into its room.

use super::copy::{Source, copy};
use super::plain::{self, Plain};

pub(crate) trait Payload {
    /// It is called at most once, with as many bytes as the record's draft says.
    fn fill(&mut self, room: &mut [u8]);
}

pub(crate) struct Bytes<'a>(pub(crate) &'a [u8]);

impl Payload for Bytes<'_> {
    #[inline(always)]
    fn fill(&mut self, room: &mut [u8]) {
        fill_from(self.0, room, Source::Bytes);
    }
}

pub(crate) struct Value<'a, T>(pub(crate) &'a T);

impl<T: Plain> Payload for Value<'_, T> {
    #[inline(always)]
    fn fill(&mut self, room: &mut [u8]) {
        fill_from(plain::bytes_of(self.0), room, Source::Value);
    }
}

/// A head and a tail, with nothing between them.
pub(crate) struct Parts<'a>(pub(crate) &'a [u8], pub(crate) &'a [u8]);

impl Payload for Parts<'_> {
    #[inline(always)]
    fn fill(&mut self, room: &mut [u8]) {
        let (head, tail) = room.split_at_mut(self.0.len());
        fill_from(self.0, head, Source::Bytes);
        fill_from(self.1, tail, Source::Bytes);
    }
}

/// The caller's own code.
pub(crate) struct InPlace<F>(pub(crate) Option<F>);

impl<F: FnOnce(&mut [u8])> Payload for InPlace<F> {
    #[inline(always)]
    fn fill(&mut self, room: &mut [u8]) {
        // What it leaves alone must not show an older record.
        room.fill(0);
        if let Some(fill) = self.0.take() {
            fill(room);
        }
    }
}

#[inline(always)]
fn fill_from(bytes: &[u8], room: &mut [u8], source: Source) {
    // SAFETY: both slices have that many bytes, and one is exclusive.
    unsafe { copy(bytes.as_ptr(), room.as_mut_ptr(), bytes.len().min(room.len()), source) }
}
