use crate::raw::layout::Chain;
use crate::raw::plain;
use crate::{BufferId, Plain};

/// The records of one call of the callback. They can be read any number of times until it returns.
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    pub(crate) chain: Chain<'a>,
    pub(crate) context_id: u64,
    pub(crate) buffer_id: BufferId,
    pub(crate) dropped: u64,
}

impl<'a> Batch<'a> {
    /// The records, in the order of the buffer's [`Ordering`](crate::Ordering).
    #[inline]
    pub fn records(&self) -> impl Iterator<Item = Record<'a>> + Clone + use<'a> {
        self.chain.clone()
    }

    /// Whether it has no records. It then comes only to tell of new drops.
    pub fn is_empty(&self) -> bool {
        self.chain.is_empty()
    }

    /// How many records the buffer has dropped since it was made.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// The [`context_id`](crate::Options::context_id) of the buffer's options.
    pub fn context_id(&self) -> u64 {
        self.context_id
    }

    /// The buffer that it comes from.
    pub fn buffer_id(&self) -> BufferId {
        self.buffer_id
    }
}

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
}
