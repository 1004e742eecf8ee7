use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use text_file::printable;

const REDRAW: Duration = Duration::from_millis(100);

/// A progress bar on stderr. It has no timer, and draws only when called, so that it never
/// competes with what is being measured. Dropping it wipes it.
#[derive(Debug)]
pub struct Progress {
    bar: ProgressBar,
    label: String,
    drawn: Option<Instant>,
}

impl Progress {
    /// Returns nothing if stderr is not a terminal that can redraw a line.
    pub fn on_terminal() -> Option<Self> {
        let style = ProgressStyle::with_template("[{bar:24}] {wide_msg}").ok()?;
        let bar = ProgressBar::with_draw_target(Some(1), ProgressDrawTarget::stderr());
        let bar = bar.with_style(style.progress_chars("=> "));
        (!bar.is_hidden()).then(|| Self { bar, label: String::new(), drawn: None })
    }

    /// Shows the state, unless it was shown a moment ago with the same label.
    pub fn show(&mut self, done: u64, total: u64, time_left: Option<Duration>, label: &str) {
        if self.label == label && self.drawn.is_some_and(|drawn| drawn.elapsed() < REDRAW) {
            return;
        }
        label.clone_into(&mut self.label);
        self.drawn = Some(Instant::now());
        let left =
            time_left.map_or(String::new(), |left| format!("{} left  ", HumanDuration(left)));
        self.bar.set_message(format!("{done}/{total}  {left}{}", printable(label)));
        self.bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        self.bar.force_draw();
    }

    /// Runs `print` with the bar out of the way.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
