//! Bisections of imagined histories, with seeded noise.
#![allow(clippy::unwrap_used)]

mod merges;
mod noise;
mod shapes;
mod world;
