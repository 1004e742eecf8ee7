use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use supervise::CancelToken;

/// Whether a signal has asked this process to wind up.
pub(crate) static IS_STOPPING: AtomicBool = AtomicBool::new(false);

/// Handles the signals that ask a process to stop: INT, TERM, HUP, QUIT, and those that batch
/// systems send before a kill. On Windows it handles Ctrl-C. Under `nohup`, HUP stays ignored.
#[derive(Debug)]
pub struct Signals {
    exit_at_once: Arc<AtomicBool>,
    token: CancelToken,
}

impl Signals {
    /// Until [`defer`](Self::defer), a signal ends the process at once with `exit_code`.
    pub fn install(exit_code: u8) -> io::Result<Self> {
        Self::register(exit_code).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot handle signals: {error}"))
        })
    }

    fn register(exit_code: u8) -> io::Result<Self> {
        let signals = Self { exit_at_once: Arc::new(true.into()), token: CancelToken::new() };
        let handled = handled()?;
        for &signal in &handled {
            let condition = Arc::clone(&signals.exit_at_once);
            signal_hook::flag::register_conditional_shutdown(signal, exit_code.into(), condition)?;
        }
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGCONT, signals.token.pause_flag())?;
        watch(&handled, signals.token.clone())?;
        Ok(signals)
    }

    /// From now on there is work to save, so a signal cancels the token instead.
    ///
    /// A second signal kills the running child at once. One that comes five seconds or more after
    /// the first ends this process too, in case it is stuck.
    pub fn defer(&self) -> CancelToken {
        self.exit_at_once.store(false, Ordering::SeqCst);
        self.token.clone()
    }
}

/// Under `ulimit -f`, a write then fails as on a full disk. An ignored signal would be inherited.
pub(crate) fn survive_the_file_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}

#[cfg(unix)]
fn handled() -> io::Result<Vec<i32>> {
    use signal_hook::consts::{
        SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU,
    };

    // If a parent left this ignored, the kernel would discard our children's exit codes.
    if supervise::is_signal_ignored(SIGCHLD) {
        signal_hook::flag::register(SIGCHLD, Arc::default())?;
    }
    let mut signals = vec![SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU];
    signals.retain(|&signal| !supervise::is_signal_ignored(signal));
    // A shell ignores INT and QUIT for every background job, which says nothing of its wishes.
    signals.extend([SIGINT, SIGQUIT, SIGTERM]);
    Ok(signals)
}

#[cfg(unix)]
fn watch(signals: &[i32], token: CancelToken) -> io::Result<()> {
    use std::time::{Duration, Instant};

    let mut signals = signal_hook::iterator::Signals::new(signals)?;
    let watch = move || {
        let mut first = None;
        for signal in &mut signals {
            IS_STOPPING.store(true, Ordering::SeqCst);
            token.cancel();
            if first.get_or_insert_with(Instant::now).elapsed() >= Duration::from_secs(5) {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

#[cfg(not(unix))]
fn handled() -> io::Result<Vec<i32>> {
    Ok(vec![signal_hook::consts::SIGINT])
}

#[cfg(not(unix))]
fn watch(signals: &[i32], token: CancelToken) -> io::Result<()> {
    for &signal in signals {
        signal_hook::flag::register(signal, &IS_STOPPING)?;
    }
    let watch = move || {
        while !IS_STOPPING.load(Ordering::SeqCst) {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        token.cancel();
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}
