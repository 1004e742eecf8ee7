/// From `start` to `end`, in picoseconds since the execution began.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// An index into `ENGINES`, or the number of a DMA engine.
    pub(crate) engine: usize,
}
