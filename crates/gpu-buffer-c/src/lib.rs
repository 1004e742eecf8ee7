//! The C interface of [`gpu_buffer`] and [`gpu_trace`]. The headers in `include` are its reference.
//!
//! Invariants:
//! - A pointer from C is checked for null, and otherwise trusted to be what the header asks for.
//! - No panic leaves a function here.
#![allow(unsafe_code, reason = "it is called from C")]

mod buffers;
mod callback;
mod emplace;
mod options;
mod status;
mod trace;
#[cfg(target_os = "linux")]
mod unload;
