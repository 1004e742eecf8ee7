use std::io;

use supervise::CancelToken;

/// Returns a token that INT, TERM, HUP and QUIT cancel, in place of ending the process.
///
/// A second signal kills the running child at once. One that comes five seconds or more after the
/// first ends this process too, in case it is stuck. Under `nohup`, HUP stays ignored.
#[cfg(unix)]
pub fn cancel_on_signals() -> io::Result<CancelToken> {
    use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use std::time::{Duration, Instant};

    // If a parent left this ignored, the kernel would discard our children's exit codes.
    if supervise::is_signal_ignored(SIGCHLD) {
        signal_hook::flag::register(SIGCHLD, std::sync::Arc::default())?;
    }
    let hang_up = Some(SIGHUP).filter(|&signal| !supervise::is_signal_ignored(signal));
    let mut signals =
        signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hang_up))?;
    let token = CancelToken::new();
    let cancel = token.clone();
    std::thread::Builder::new().spawn(move || {
        let mut first = None;
        for signal in &mut signals {
            cancel.cancel();
            if first.get_or_insert_with(Instant::now).elapsed() >= Duration::from_secs(5) {
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        }
    })?;
    Ok(token)
}

/// Returns a token that Ctrl-C cancels, in place of ending the process.
#[cfg(not(unix))]
pub fn cancel_on_signals() -> io::Result<CancelToken> {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering};

    let token = CancelToken::new();
    let (cancel, pressed) = (token.clone(), Arc::new(AtomicBool::new(false)));
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::clone(&pressed))?;
    std::thread::Builder::new().spawn(move || {
        while !pressed.load(Ordering::SeqCst) {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        cancel.cancel();
    })?;
    Ok(token)
}
