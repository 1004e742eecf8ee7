//! The tool as users run it, on real compilers. `fixtures/pgo/app.c` stands in for Node.
#![cfg(target_os = "linux")]
#![allow(clippy::disallowed_methods, clippy::unwrap_used)]

mod accounting;
mod answers;
mod build_systems;
mod cargo;
mod cycle;
mod fallback;
mod files;
mod limits;
mod node;
mod project;
mod server;
mod sides;
mod stages;
mod training;
