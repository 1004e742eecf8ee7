use crate::id::BufferId;
use crate::raw::chain::Chain;
use crate::raw::record::Record;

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
        self.records().next().is_none()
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
