//! The results file, merging, and the journal.
#![allow(clippy::unwrap_used)]

mod journal;
mod limits;
mod merge;
mod results;
mod secrets;
