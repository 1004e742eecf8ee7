//! The tool as users run it. Engines are the mock d8 unless a module says otherwise.
#![cfg(unix)]
#![allow(clippy::disallowed_methods, clippy::unwrap_used)]

mod android;
mod commands;
mod compare;
mod conformance;
mod desk;
mod engines;
mod gate;
mod inspection;
mod limits;
mod long_runs;
mod machine;
mod output;
mod page;
mod phone;
mod refusals;
mod runs;
mod signals;
#[cfg(target_os = "linux")]
mod together;
mod two_sides;
