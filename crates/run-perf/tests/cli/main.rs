//! The tool as users run it. Engines are the mock d8 unless a module says otherwise.
#![cfg(unix)]
#![allow(clippy::disallowed_methods, clippy::unwrap_used)]

mod conformance;
mod desk;
mod engines;
mod inspection;
mod output;
mod refusals;
mod runs;
mod signals;
