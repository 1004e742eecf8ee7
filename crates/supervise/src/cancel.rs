use std::io::{self, PipeReader, PipeWriter, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Stops work from another thread. Clones share one state.
#[derive(Clone, Debug)]
pub struct CancelToken(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    is_cancelled: AtomicBool,
    is_urgent: AtomicBool,
    was_paused: Arc<AtomicBool>,
    /// Turns readable on cancellation, so that a wait needs no timer.
    pipe: Option<(PipeReader, PipeWriter)>,
}

impl CancelToken {
    /// A token that is not cancelled.
    pub fn new() -> Self {
        let (is_cancelled, is_urgent, was_paused) = Default::default();
        Self(Arc::new(Shared { is_cancelled, is_urgent, was_paused, pipe: io::pipe().ok() }))
    }

    /// Asks the running child to stop, and starts no other. A second call kills it at once.
    pub fn cancel(&self) {
        if self.0.is_cancelled.swap(true, Ordering::SeqCst) {
            self.0.is_urgent.store(true, Ordering::SeqCst);
        } else if let Some((_, writer)) = &self.0.pipe {
            let _ = { writer }.write_all(&[0]);
        }
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::SeqCst)
    }

    /// A flag to set when this process goes on after being stopped, as by Ctrl-Z. The time of a
    /// run that was under way then means nothing.
    pub fn pause_flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.0.was_paused)
    }

    /// Whether that flag was set since this was last asked.
    pub fn take_pause(&self) -> bool {
        self.0.was_paused.swap(false, Ordering::SeqCst)
    }

    #[cfg(unix)]
    pub(crate) fn is_urgent(&self) -> bool {
        self.0.is_urgent.load(Ordering::SeqCst)
    }

    #[cfg(unix)]
    pub(crate) fn notice(&self) -> Option<&PipeReader> {
        self.0.pipe.as_ref().map(|(reader, _)| reader)
    }
}

impl Default for CancelToken {
    fn default() -> Self {
        Self::new()
    }
}
