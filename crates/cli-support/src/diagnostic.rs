use std::path::Path;
use std::{fmt, io};

use annotate_snippets::{AnnotationKind, Origin, Renderer, Snippet};
use display_text::printable;

use crate::Stream;

/// A longer line is a whole minified file, and is not shown.
const LONGEST_LINE: usize = 1000;

/// A message for the user, with the line of their file that it is about. It displays in plain text.
#[derive(Clone, Copy, Debug)]
pub struct Diagnostic<'a> {
    level: Level,
    message: &'a str,
    place: Option<Place<'a>>,
}

/// How a [`Diagnostic`] is headed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// `note:`
    Note,
    /// `warning:`
    Warning,
    /// `error:`
    Error,
}

#[derive(Clone, Copy, Debug)]
struct Place<'a> {
    path: &'a Path,
    line: usize,
    column: usize,
    text: &'a str,
}

/// Puts a message on stderr. A failure to do so is dropped, since it must not stop the work.
pub fn say(level: Level, message: &str) {
    let _ = Diagnostic::new(level, message).print(Stream::Stderr);
}

/// Puts a warning on stderr.
pub fn warn(message: &str) {
    say(Level::Warning, message);
}

impl<'a> Diagnostic<'a> {
    /// A message about no particular line.
    pub fn new(level: Level, message: &'a str) -> Self {
        Self { level, message, place: None }
    }

    /// Points at a line and column, both from 1. `text` is that line.
    pub fn at(self, path: &'a Path, line: usize, column: usize, text: &'a str) -> Self {
        Self { place: Some(Place { path, line, column, text }), ..self }
    }

    /// Writes it, in colour where that is wanted.
    pub fn print(&self, stream: Stream) -> io::Result<()> {
        let renderer = if stream.has_colour() { Renderer::styled() } else { Renderer::plain() };
        stream.write(&(self.render(&renderer) + "\n"))
    }

    fn render(&self, renderer: &Renderer) -> String {
        let level = match self.level {
            Level::Note => annotate_snippets::Level::NOTE,
            Level::Warning => annotate_snippets::Level::WARNING,
            Level::Error => annotate_snippets::Level::ERROR,
        };
        let title =
            level.primary_title(self.message.lines().map(printable).collect::<Vec<_>>().join("\n"));
        let Some(Place { path, line, column, text }) = self.place else {
            return renderer.render(&[annotate_snippets::Group::with_title(title)]);
        };
        let path = printable(&path.to_string_lossy()).into_owned();
        let group = if text.len() > LONGEST_LINE || text.is_empty() {
            title.element(Origin::path(path).line(line).char_column(column))
        } else {
            let start = text
                .char_indices()
                .nth(column.saturating_sub(1))
                .map_or(text.len(), |(offset, _)| offset);
            let mark = AnnotationKind::Primary.span(start..text.ceil_char_boundary(start + 1));
            title.element(Snippet::source(text).line_start(line).path(path).annotation(mark))
        };
        renderer.render(&[group])
    }
}

impl fmt::Display for Diagnostic<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.render(&Renderer::plain()))
    }
}

#[cfg(test)]
#[test]
fn any_line_is_pointed_at_and_stays_text() {
    for text in ["", "é", "\t\x1b[2J\u{202e}速い", &"é ".repeat(200), &"x".repeat(2000)] {
        for column in 1..=text.chars().count().min(400) + 1 {
            let shown = Diagnostic::new(Level::Error, "a\x1b[2J")
                .at("s.json".as_ref(), 7, column, text)
                .to_string();
            assert!(
                shown.contains(&format!("s.json:7:{column}"))
                    && !shown.contains(['\x1b', '\u{202e}']),
                "{shown}"
            );
        }
    }
}
