use std::fmt::Display;

use display_text::printable;

use crate::Stream;

/// Up to this size an entry is one write, and so stays whole in a log that others share.
const ONE_WRITE: usize = 4000;

/// The level of a log entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are Python's levels")]
pub enum LogLevel {
    Debug,
    Info,
    Warning,
    Error,
}

/// Writes an entry to stderr in the layout of Python's `logging`, which build bots read: the local
/// time, the level and one line of `message`. Any `body` follows on later lines, exactly as it is.
///
/// A log that cannot be written must not stop the work, so failures are dropped.
pub fn log(level: LogLevel, message: impl Display, body: &str) {
    let name = ["DEBUG", "INFO", "WARNING", "ERROR"][level as usize];
    let time = chrono::Local::now().format("%Y-%m-%d %H:%M:%S,%3f");
    let head = format!("{time} {name:8}  {}\n", printable(&message.to_string()));
    let end = if body.is_empty() || body.ends_with('\n') { "" } else { "\n" };
    let _ = if body.len() <= ONE_WRITE {
        Stream::Stderr.write(&(head + body + end))
    } else {
        [&head, body, end].iter().try_for_each(|part| Stream::Stderr.write(part))
    };
}
