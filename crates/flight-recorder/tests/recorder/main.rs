//! Loading and diagnosis, through the public API.
#![allow(clippy::unwrap_used)]

mod attempts;
mod bad_input;
mod dialects;
mod folders;
mod forms;
mod hard_jobs;
mod hosts;
mod limits;
mod logs;
mod real;
mod rules;
mod simulated;
mod sketch;
mod writers;
