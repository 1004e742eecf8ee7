//! The tool as users run it. Engines are the mock d8 unless a module says otherwise.
#![cfg(unix)]
#![allow(clippy::disallowed_methods, clippy::unwrap_used)]

mod android;
mod bisect;
mod commands;
mod compare;
mod conformance;
mod counting;
mod desk;
mod engines;
mod gate;
mod harnesses;
mod history;
mod inspection;
mod limits;
mod long_runs;
mod machine;
mod output;
mod page;
mod phone;
mod project;
mod refusals;
mod revisions;
mod runs;
mod sides;
mod signals;
#[cfg(target_os = "linux")]
mod slurm;
#[cfg(target_os = "linux")]
mod together;
mod two_sides;
