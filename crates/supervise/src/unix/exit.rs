//! A descriptor that turns readable when a child exits, and leaves the child uncollected.

use std::io;
use std::os::fd::OwnedFd;
use std::thread;

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

pub(super) fn notice(child: Pid) -> io::Result<OwnedFd> {
    #[cfg(target_os = "linux")]
    if let Ok(pidfd) = rustix::process::pidfd_open(child, rustix::process::PidfdFlags::empty()) {
        return Ok(pidfd);
    }
    notice_from_thread(child)
}

/// For macOS, and for kernels and sandboxes without pidfds.
fn notice_from_thread(child: Pid) -> io::Result<OwnedFd> {
    let (reader, writer) = io::pipe()?;
    thread::Builder::new().spawn(move || {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(child), options));
        drop(writer);
    })?;
    Ok(reader.into())
}

#[cfg(test)]
#[test]
fn the_thread_tells_of_the_exit_and_leaves_the_status() {
    use std::io::Read;
    let invocation = crate::Invocation::new("sh", ["-c", "exit 3"]);
    let mut child = crate::child::command(&[], &invocation, false).spawn().unwrap();
    let mut notice = io::PipeReader::from(notice_from_thread(Pid::from_child(&child)).unwrap());
    assert_eq!(notice.read(&mut [0]).unwrap(), 0);
    assert_eq!(child.try_wait().unwrap().and_then(|status| status.code()), Some(3));
}
