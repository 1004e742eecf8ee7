//! Bounds on a suite. `docs/limits.md` states them.

pub(crate) const FILE_BYTES: u64 = 16 << 20;
/// Of brackets and braces. Each level of `tests` takes two.
pub(crate) const DEPTH: usize = 64;
/// After variants.
pub(crate) const RUNNABLES: u64 = 50_000;
/// Groups, runnables and traces together, after variants.
pub(crate) const NODES: u64 = 500_000;
/// Of names, flags, paths and patterns, after inheritance has copied them.
pub(crate) const PLAN_BYTES: usize = 256 << 20;
pub(crate) const PROBLEMS: usize = 1000;
