//! The command, with the mock explorer.
#![cfg(test)]
#![cfg(unix)]
#![allow(clippy::disallowed_methods, reason = "it runs the command")]

mod answers;
mod calls;
mod comparing;
mod controls;
mod faults;
mod incremental;
mod layouts;
mod limits;
mod names;
mod reading;
mod sessions;
mod showing;
mod tree;
