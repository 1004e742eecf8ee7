use std::time::{Duration, Instant};

use display_text::printable;
use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};

const REDRAW: Duration = Duration::from_millis(100);

/// A progress bar on stderr. It has no timer, and draws only when called, so that it never
/// competes with what is being measured. Dropping it wipes it.
pub struct Progress {
    bar: ProgressBar,
    style: ProgressStyle,
    label: String,
    drawn: Option<Instant>,
}

impl Progress {
    /// Returns nothing if stderr is not a terminal that can redraw a line.
    pub fn on_terminal() -> Option<Self> {
        let style = ProgressStyle::with_template("[{bar:24}] {wide_msg}").ok()?;
        let bar = ProgressBar::with_draw_target(Some(1), ProgressDrawTarget::stderr());
        let style = style.progress_chars("=> ");
        (!bar.is_hidden()).then(|| Self { bar, style, label: String::new(), drawn: None })
    }

    /// Shows the state, unless it was shown a moment ago with the same label.
    pub fn show(&mut self, done: u64, total: u64, time_left: Option<Duration>, label: &str) {
        if self.label == label && self.drawn.is_some_and(|drawn| drawn.elapsed() < REDRAW) {
            return;
        }
        label.clone_into(&mut self.label);
        self.bar.set_style(self.style.clone());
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

    /// Shows just a text, for work of no known length. It is redrawn at most ten times a second.
    pub fn show_text(&mut self, text: &str) {
        if self.drawn.is_none_or(|drawn| drawn.elapsed() >= REDRAW) {
            self.drawn = Some(Instant::now());
            if let Ok(style) = ProgressStyle::with_template("{wide_msg}") {
                self.bar.set_style(style);
            }
            self.bar.set_message(printable(text).into_owned());
            self.bar.force_draw();
        }
    }

    /// Wipes the bar, until it is next shown.
    pub fn clear(&mut self) {
        self.bar.finish_and_clear();
        self.bar = ProgressBar::with_draw_target(Some(1), ProgressDrawTarget::stderr());
        self.drawn = None;
    }

    /// Runs `print` with the bar, if there is one, out of the way.
    pub fn aside<T>(progress: Option<&Self>, print: impl FnOnce() -> T) -> T {
        match progress {
            Some(progress) if progress.drawn.is_some() => progress.bar.suspend(print),
            _ => print(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl std::fmt::Debug for Progress {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Progress").field("label", &self.label).finish_non_exhaustive()
    }
}
