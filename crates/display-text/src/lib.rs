//! Text for people to read: made safe, counted, quoted and put in columns. It prints nothing.
//!
//! ```
//! use display_text::{Align, counted, table};
//!
//! let columns = [("Suite", Align::Left), ("Runs", Align::Right)];
//! let lines = table(&columns, [["Octane\n".to_owned(), counted(1, "run")]]);
//! assert_eq!(lines, ["Suite      Runs", r"Octane\n  1 run"]);
//! ```
#![forbid(unsafe_code)]

mod lists;
mod printable;
mod shell;
mod symbol;
mod table;
mod tone;

pub use lists::{counted, first_few, ranges};
pub use printable::printable;
pub use shell::shell_word;
pub use symbol::demangled;
pub use table::{Align, table};
pub use tone::Tone;
