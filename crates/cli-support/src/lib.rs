//! What Perfwright's tools do alike: errors, colour, logs, progress and signals.
//!
//! Results go to stdout, and all else to stderr. Colour follows the terminal and `NO_COLOR`.
//!
//! ```
//! use cli_support::{Diagnostic, Level, Signals, Stream};
//!
//! # fn main() -> std::io::Result<()> {
//! let cancel = Signals::install(87)?.defer();
//! let problem = Diagnostic::new(Level::Error, "not a number").at("s.json".as_ref(), 3, 10, "timeout: soon");
//! assert!(problem.to_string().contains("--> s.json:3:10"));
//!
//! problem.print(Stream::Stderr)?;
//! if !cancel.is_cancelled() {
//!     cli_support::print("done\n")?;
//! }
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod diagnostic;
mod log;
mod output_kind;
mod outputs;
mod progress;
mod signals;
mod stream;
#[doc(hidden)]
pub mod tool;

pub use diagnostic::{Diagnostic, Level, say, warn};
pub use log::{LogLevel, log};
pub use output_kind::OutputKind;
pub use outputs::check_outputs;
pub use progress::Progress;
pub use signals::Signals;
pub use stream::{Stream, print};
