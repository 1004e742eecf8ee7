//! Checks instrumented binaries, trains them, and merges LLVM's profiles without LLVM.
//!
//! [`Binary`] says whether a build can be trained, [`train`] runs its workloads, and [`merge`] turns
//! what they leave into the file that clang and rustc take.
//!
//! ```
//! use pgo::{Input, MergeOptions, merge};
//! use supervise::CancelToken;
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let raw = test_rig::fixture("pgo/raw-10.profraw");
//! let inputs = [Input::new(&raw)];
//! let merged = merge(&inputs, &MergeOptions::default(), &CancelToken::new(), |_files| {})?;
//!
//! let profile = merged.profile().ok_or("it is in a format that only LLVM reads")?;
//! assert_eq!(profile.hottest()[0].display_name(), "dispatch");
//! merged.save(&tempfile::tempdir()?.path().join("app.profdata"))?;
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod balance;
mod binary;
mod format;
mod gcc;
mod merge;
mod profile;
mod staleness;
mod summary;
mod tool;
mod train;

pub use balance::{Mix, Share, mix};
pub use binary::{Binary, BinaryError, Instrumentation};
pub use format::Format;
pub use gcc::{GCC_GENERATE, GccProfile};
pub use merge::{Damaged, Input, MergeError, MergeOptions, Merged, merge, read_profile};
pub use profile::{Function, Profile};
pub use staleness::Staleness;
pub use tool::{ToolError, Tools, share_a_runtime};
pub use train::{
    Fault, Recording, TrainError, TrainEvent, TrainOptions, Trained, Workload, raw_folder, train,
};
