use super::plain::{self, Plain};

/// A record, where it lies in the buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    pub(crate) category: u32,
    pub(crate) kind: u32,
    pub(crate) payload: &'a [u8],
}

impl<'a> Record<'a> {
    /// The category that it was written with.
    #[inline]
    pub fn category(&self) -> u32 {
        self.category
    }

    /// The kind that it was written with.
    #[inline]
    pub fn kind(&self) -> u32 {
        self.kind
    }

    /// Its bytes, aligned as its writer asked, and at least to 8.
    #[inline]
    pub fn payload(&self) -> &'a [u8] {
        self.payload
    }

    /// Its payload as a `T`, unless the size or alignment is not that type's. A record does not
    /// know its type, so go by the category and kind.
    #[inline]
    pub fn get<T: Plain>(&self) -> Option<&'a T> {
        plain::from_bytes(self.payload)
    }

    /// Its payload as a `T` and the bytes after that, as [`write_parts`](crate::Handle::write_parts)
    /// wrote them.
    #[inline]
    pub fn split<T: Plain>(&self) -> Option<(&'a T, &'a [u8])> {
        let (head, tail) = self.payload.split_at_checked(size_of::<T>())?;
        Some((plain::from_bytes(head)?, tail))
    }
}
