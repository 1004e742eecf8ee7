//! The command, with the mock explorer.
#![cfg(test)]
#![cfg(unix)]
#![allow(clippy::disallowed_methods, reason = "it runs the command")]

mod answers;
mod calls;
mod controls;
mod faults;
mod incremental;
mod layouts;
mod limits;
mod names;
mod tree;
