use std::io::{self, ErrorKind};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};

#[cfg(target_os = "linux")]
use super::linux;
use crate::{Ending, StopSignal};

/// What the system tells of a child that has ended.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub(super) ending: Ending,
    /// In bytes.
    pub(super) peak_memory: u64,
    pub(super) user_time: Duration,
    pub(super) system_time: Duration,
}

/// A child and its process group. Dropping it kills them.
///
/// The child is collected last. Until then its id and its group's cannot pass to a stranger.
pub(super) struct Group {
    child: Pid,
    group: Pid,
    is_reaped: bool,
    /// What the child's collection told, if that came early.
    early_end: Option<End>,
    #[cfg(target_os = "linux")]
    strays: linux::Strays,
    #[cfg(target_os = "linux")]
    _lifeline: Option<linux::Lifeline>,
}

impl Group {
    pub(super) fn new(child: Pid, group: Pid) -> Self {
        Self {
            child,
            group,
            is_reaped: false,
            early_end: None,
            #[cfg(target_os = "linux")]
            strays: linux::Strays::default(),
            #[cfg(target_os = "linux")]
            _lifeline: linux::Lifeline::to(group),
        }
    }

    pub(super) fn child(&self) -> Pid {
        self.child
    }

    #[cfg(target_os = "linux")]
    pub(super) fn id(&self) -> Pid {
        self.group
    }

    pub(super) fn ask_to_stop(&mut self, signal: StopSignal) {
        // Found now, while their parents still live to show whose they are.
        #[cfg(target_os = "linux")]
        self.strays.find(self.child, self.group);
        self.signal(match signal {
            StopSignal::Terminate => Signal::TERM,
            StopSignal::Interrupt => Signal::INT,
            StopSignal::Quit => Signal::QUIT,
        });
        // A stopped process cannot act on it.
        self.signal(Signal::CONT);
    }

    pub(super) fn kill(&self) {
        if !self.is_reaped {
            self.signal(Signal::KILL);
            let _ = kill_process(self.child, Signal::KILL);
        } else if self.has_members() {
            let _ = kill_process_group(self.group, Signal::KILL);
        }
    }

    /// Whether the group has anyone left but the child, which must have exited. It collects the
    /// child, since that would count too.
    pub(super) fn has_survivors(&mut self) -> io::Result<bool> {
        self.early_end = Some(self.reap()?);
        let has_members = self.has_members();
        // An orphan that has exited stays a member until someone collects it.
        #[cfg(target_os = "linux")]
        let has_members = has_members && linux::members(self.group, None).next().is_some();
        Ok(has_members)
    }

    /// A group's id cannot pass to a stranger while it has a member.
    fn has_members(&self) -> bool {
        test_kill_process_group(self.group).is_ok()
    }

    /// Waits for the child.
    #[allow(unsafe_code)]
    pub(super) fn reap(&mut self) -> io::Result<End> {
        if let Some(end) = self.early_end {
            return Ok(end);
        }
        self.is_reaped = true;
        let mut status = 0;
        // SAFETY: `rusage` is plain integers, for which zero is a value.
        let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
        // SAFETY: both pointers are to locals that outlive the call.
        while unsafe { libc::wait4(self.child.as_raw_pid(), &mut status, 0, &mut usage) } < 0 {
            let error = io::Error::last_os_error();
            if error.kind() != ErrorKind::Interrupted {
                return Err(error);
            }
        }
        let ending = if libc::WIFSIGNALED(status) {
            Ending::Signalled(libc::WTERMSIG(status))
        } else {
            Ending::Exited(libc::WEXITSTATUS(status))
        };
        let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
        let time = |time: libc::timeval| {
            Duration::from_secs(time.tv_sec.try_into().unwrap_or(0))
                + Duration::from_micros(time.tv_usec.try_into().unwrap_or(0))
        };
        Ok(End {
            ending,
            peak_memory: u64::try_from(usage.ru_maxrss).unwrap_or(0) * unit,
            user_time: time(usage.ru_utime),
            system_time: time(usage.ru_stime),
        })
    }

    fn signal(&self, signal: Signal) {
        // These fail only when nobody is left to signal.
        let _ = kill_process_group(self.group, signal);
        if self.child != self.group {
            // Not being the leader, it may have founded a group of its own.
            let _ = kill_process_group(self.child, signal);
        }
        #[cfg(target_os = "linux")]
        self.strays.signal(signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.is_reaped {
            self.kill();
            let _ = self.reap();
        }
    }
}
