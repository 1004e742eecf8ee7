//! Each trace is read back by Perfetto's own trace processor.
#![cfg(test)]

mod events;
mod files;
mod layer;
mod losses;
mod rig;
