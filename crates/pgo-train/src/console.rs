//! What the user sees. A failure to print must not stop the work, so only results report one.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cli_support::{Diagnostic, Level, Progress, Stream};
use pgo::Merged;
use supervise::Activity;

const SKIPPED_SHOWN: usize = 5;

pub(crate) struct Console {
    progress: Option<Progress>,
    shows_output: bool,
    label: String,
    since: Instant,
    expected: Option<Duration>,
}

impl Console {
    pub(crate) fn new(shows_output: bool) -> Self {
        Self {
            progress: None,
            shows_output,
            label: String::new(),
            since: Instant::now(),
            expected: None,
        }
    }

    /// Starts a bar on a terminal.
    pub(crate) fn begin(&mut self, label: String, expected: Option<Duration>) {
        self.end();
        (self.progress, self.label, self.since, self.expected) =
            (Progress::on_terminal(), label, Instant::now(), expected);
    }

    pub(crate) fn end(&mut self) {
        self.progress = None;
    }

    pub(crate) fn count(&mut self, done: u64, total: Option<u64>) {
        match (&mut self.progress, total) {
            (Some(progress), Some(total)) => progress.show(done, total, None, &self.label),
            (Some(progress), None) => progress.show_text(&format!("{}: {done}", self.label)),
            (None, _) => {}
        }
    }

    pub(crate) fn running(&mut self, line: Activity) {
        match line {
            Activity::Stdout(bytes) if self.shows_output => {
                self.write(Stream::Stdout, &String::from_utf8_lossy(bytes))
            }
            Activity::Stderr(bytes) if self.shows_output => {
                self.write(Stream::Stderr, &String::from_utf8_lossy(bytes))
            }
            Activity::Outlived => {
                self.say(Level::Note, "waiting for children that have outlived the workload")
            }
            _ => {}
        }
        let spent = self.since.elapsed();
        match (&mut self.progress, self.expected) {
            (Some(progress), Some(expected)) => progress.show(
                spent.as_secs(),
                expected.max(spent).as_secs(),
                expected.checked_sub(spent),
                &self.label,
            ),
            (Some(progress), None) => {
                progress.show_text(&format!("{}: {}s", self.label, spent.as_secs()))
            }
            (None, _) => {}
        }
    }

    pub(crate) fn warn(&self, message: &str) {
        self.say(Level::Warning, message);
    }

    pub(crate) fn warn_of_tolerated(&self, faults: usize) {
        if faults > 0 {
            self.warn(&format!(
                "--lenient let faults in training pass ({faults}), so the profile may lack counts"
            ));
        }
    }

    pub(crate) fn warn_of(&self, merged: &Merged) {
        merged.warnings.iter().for_each(|warning| self.warn(warning));
        merged
            .skipped
            .iter()
            .take(SKIPPED_SHOWN)
            .for_each(|damaged| self.warn(&format!("left out: {damaged}")));
        if !merged.skipped.is_empty() {
            self.warn(&format!(
                "--lenient left out {} of {} files",
                merged.skipped.len(),
                merged.skipped.len() + merged.files
            ));
        }
    }

    pub(crate) fn say(&self, level: Level, message: &str) {
        self.aside(|| Diagnostic::new(level, message).print(Stream::Stderr));
    }

    pub(crate) fn write(&self, stream: Stream, text: &str) {
        self.aside(|| stream.write(text));
    }

    fn aside(&self, print: impl FnOnce() -> std::io::Result<()>) {
        let _ = match &self.progress {
            Some(progress) => progress.suspend(print),
            None => print(),
        };
    }
}

pub(crate) fn print_result(text: &str) -> Result<()> {
    Stream::Stdout.write(text).context("cannot write to stdout")
}
