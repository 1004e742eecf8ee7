//! Steps in made-up histories, with seeded noise.
#![allow(clippy::unwrap_used)]

mod every_trace;
mod files;
mod gate;
mod names;
mod rates;
mod shapes;
mod world;
