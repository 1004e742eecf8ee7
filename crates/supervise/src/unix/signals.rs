/// Whether this process ignores a signal, as it does HUP under `nohup`.
#[allow(unsafe_code)]
pub fn is_signal_ignored(signal: i32) -> bool {
    // SAFETY: `sigaction` is integers and an optional function, for which zero is a value.
    let mut current: libc::sigaction = unsafe { std::mem::zeroed() };
    // SAFETY: with no new action this only reads, into a local that outlives the call.
    let is_known = unsafe { libc::sigaction(signal, std::ptr::null(), &mut current) } == 0;
    is_known && current.sa_sigaction == libc::SIG_IGN
}
