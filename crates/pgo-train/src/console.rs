//! What the user sees. A failure to print must not stop the work, so only results report one.

use std::time::{Duration, Instant};

use cli_support::{Level, Progress, Stream, say};
use pgo::Merged;
use supervise::Activity;

const SKIPPED_SHOWN: usize = 5;

pub(crate) struct Console {
    progress: Option<Progress>,
    /// Where the stdout of commands goes, if their output is shown.
    echo: Option<Stream>,
    label: String,
    since: Instant,
    expected: Option<Duration>,
}

impl Console {
    pub(crate) fn new(echo: Option<Stream>) -> Self {
        Self { progress: None, echo, label: String::new(), since: Instant::now(), expected: None }
    }

    /// Starts a bar on a terminal.
    pub(crate) fn begin(&mut self, label: String, expected: Option<Duration>) {
        self.end();
        self.progress = Progress::on_terminal();
        self.label = label;
        self.since = Instant::now();
        self.expected = expected;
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
        match (line, self.echo) {
            (Activity::Stdout(bytes), Some(echo)) => {
                self.write(echo, &String::from_utf8_lossy(bytes))
            }
            (Activity::Stderr(bytes), Some(_)) => {
                self.write(Stream::Stderr, &String::from_utf8_lossy(bytes))
            }
            (Activity::Outlived, _) => {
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
        Progress::aside(self.progress.as_ref(), || say(level, message));
    }

    pub(crate) fn write(&self, stream: Stream, text: &str) {
        let _ = Progress::aside(self.progress.as_ref(), || stream.write(text));
    }
}
