//! The results file, merging, and the journal.
#![allow(clippy::unwrap_used)]

mod journal;
mod merge;
mod results;
