use std::io::{self, PipeReader, PipeWriter, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

/// Stops work from another thread. Clones share one state.
#[derive(Clone, Debug)]
pub struct CancelToken(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    is_cancelled: AtomicBool,
    is_urgent: AtomicBool,
    was_paused: Arc<AtomicBool>,
    request: OnceLock<StopSignal>,
    /// Turns readable on cancellation, so that a wait needs no timer.
    pipe: Option<(PipeReader, PipeWriter)>,
}

/// A signal that asks a program to finish its work and exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopSignal {
    /// SIGTERM.
    Terminate,
    /// SIGINT, as from Ctrl-C.
    Interrupt,
    /// SIGQUIT.
    Quit,
}

impl CancelToken {
    /// A token that is not cancelled.
    pub fn new() -> Self {
        Self(Arc::new(Shared {
            is_cancelled: AtomicBool::new(false),
            is_urgent: AtomicBool::new(false),
            was_paused: Arc::default(),
            request: OnceLock::new(),
            pipe: io::pipe().ok(),
        }))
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

    /// Has a signal sent to a watched child, which may then take its time. Only Unix has those.
    pub(crate) fn request_stop(&self, signal: StopSignal) {
        let _ = self.0.request.set(signal);
        if !cfg!(unix) {
            self.cancel();
        }
    }

    #[cfg(unix)]
    pub(crate) fn requested_stop(&self) -> Option<StopSignal> {
        self.0.request.get().copied()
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
