//! Turns a V8-format benchmark suite into a checked, immutable [`Plan`].
//!
//! Loading resolves inheritance and variants, checks every pattern, and reports all problems at
//! once, each with its position. It reads the suite file and nothing else.
//!
//! ```
//! use suite_model::{Arch, Plan};
//!
//! # fn main() -> Result<(), suite_model::LoadError> {
//! let text = r#"{
//!   main: run.js
//!   results_regexp: ^%s: (.+)$
//!   variants: [{name: "jit", flags: []}, {name: "jitless", flags: ["--jitless"]}]
//!   tests: [{name: "Richards"}]
//! }"#;
//! let plan = Plan::from_text(text, "Octane.json".as_ref(), Arch::X64)?;
//!
//! let jitless = &plan.runnables()[1];
//! assert_eq!(jitless.flags, ["--jitless"]);
//! assert_eq!(jitless.traces[0].name(), "Octane/jitless/Richards");
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod arch;
mod expand;
mod keys;
mod limits;
mod load;
mod location;
mod node;
mod plan;
mod problem;
mod syntax;
mod typed;

pub use arch::{Arch, UnknownArch};
pub use load::{LoadError, read_hjson_object};
pub use location::Location;
pub use plan::{Located, Plan, Processor, Runnable};
pub use problem::{Problem, Severity};
