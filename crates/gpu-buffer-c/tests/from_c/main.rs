//! Real C programs, linked to the libraries as a user would link them.
#![cfg(test)]
#![cfg(target_os = "linux")]
#![allow(clippy::disallowed_methods, reason = "it runs a compiler")]

mod contract;
mod hosts;
mod kills;
mod rig;
mod traces;
