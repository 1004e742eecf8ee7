/// Whether this process ignores a signal, as it does HUP under `nohup`.
#[allow(unsafe_code)]
pub fn is_signal_ignored(signal: i32) -> bool {
    // SAFETY: `sigaction` is integers and an optional function, for which zero is a value.
    let mut current: libc::sigaction = unsafe { std::mem::zeroed() };
    // SAFETY: with no new action this only reads, into a local that outlives the call.
    let is_known = unsafe { libc::sigaction(signal, std::ptr::null(), &mut current) } == 0;
    is_known && current.sa_sigaction == libc::SIG_IGN
}

/// Names the signals that benchmarks die of.
pub(crate) fn signal_name(signal: i32) -> Option<&'static str> {
    Some(match signal {
        libc::SIGABRT => "SIGABRT",
        libc::SIGBUS => "SIGBUS",
        libc::SIGFPE => "SIGFPE",
        libc::SIGILL => "SIGILL",
        libc::SIGKILL => "SIGKILL",
        libc::SIGSEGV => "SIGSEGV",
        libc::SIGTERM => "SIGTERM",
        libc::SIGTRAP => "SIGTRAP",
        _ => return None,
    })
}
