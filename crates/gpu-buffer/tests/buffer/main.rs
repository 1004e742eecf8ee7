//! One suite for both orderings.
#![cfg(test)]

mod callbacks;
mod flushing;
mod in_place;
mod keep_newest;
mod layers;
mod limits;
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "it forks, and asks the system about threads")]
mod process;
mod records;
mod rig;
mod stress;
mod timing;
