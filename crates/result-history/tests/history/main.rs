//! Steps in made-up histories, with seeded noise.
#![allow(clippy::unwrap_used)]

mod rates;
mod world;
