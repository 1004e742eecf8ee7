//! Descendants that have left the child's process group, as `timeout` and `setsid` do.

use std::collections::HashMap;
use std::os::fd::{BorrowedFd, OwnedFd};

use procfs::process::{FDTarget, Process, Stat, all_processes};
use rustix::process::{Pid, PidfdFlags, Signal, getpid, pidfd_open, pidfd_send_signal};

/// Held by pidfd: they are not our children, so their ids can pass to strangers.
#[derive(Default)]
pub(crate) struct Strays(Vec<OwnedFd>);

impl Strays {
    pub(super) fn of(processes: impl Iterator<Item = Stat>) -> Self {
        Self(processes.filter_map(|stat| hold(&stat)).collect())
    }

    /// Notes every process outside the group that descends from a member of it.
    pub(crate) fn find(&mut self, child: Pid, group: Pid) {
        let is_member = |stat: &Stat| [child, group].map(Pid::as_raw_pid).contains(&stat.pgrp);
        let mut family = Vec::new();
        let mut others_by_parent: HashMap<i32, Vec<Stat>> = HashMap::new();
        for (_, stat) in processes() {
            if is_member(&stat) {
                family.push(stat.pid);
            } else {
                others_by_parent.entry(stat.ppid).or_default().push(stat);
            }
        }
        while let Some(parent) = family.pop() {
            for stray in others_by_parent.remove(&parent).unwrap_or_default() {
                family.push(stray.pid);
                self.0.extend(hold(&stray));
            }
        }
    }

    pub(crate) fn signal(&self, signal: Signal) {
        for stray in &self.0 {
            let _ = pidfd_send_signal(stray, signal);
        }
    }
}

/// Kills each process, no older than `child`, that has one of `pipes` as its stdout or stderr.
pub(crate) fn kill_writers(pipes: &[BorrowedFd], child: Pid) {
    let inodes: Vec<u64> = pipes
        .iter()
        .filter_map(|pipe| rustix::fs::fstat(pipe).ok())
        .map(|pipe| pipe.st_ino)
        .collect();
    let Ok(child) = Process::new(child.as_raw_pid()).and_then(|child| child.stat()) else { return };
    let is_writer = |process: &Process| {
        let mut targets = [1, 2].into_iter().filter_map(|number| process.fd_from_fd(number).ok());
        targets.any(|open| matches!(open.target, FDTarget::Pipe(inode) if inodes.contains(&inode)))
    };
    let writers = processes().filter(|(process, stat)| {
        stat.starttime >= child.starttime && stat.pid != getpid().as_raw_pid() && is_writer(process)
    });
    Strays::of(writers.map(|(_, stat)| stat)).signal(Signal::KILL);
}

pub(super) fn processes() -> impl Iterator<Item = (Process, Stat)> {
    // A `/proc` from another namespace numbers processes differently, and must not be trusted.
    let is_ours = Process::myself().is_ok_and(|own| own.pid == getpid().as_raw_pid());
    let all = all_processes().ok().filter(|_| is_ours).into_iter().flatten().flatten();
    all.filter_map(|process| process.stat().ok().map(|stat| (process, stat)))
}

/// Opens the process that `seen` describes, unless another has taken its id since.
fn hold(seen: &Stat) -> Option<OwnedFd> {
    let pidfd = pidfd_open(Pid::from_raw(seen.pid)?, PidfdFlags::empty()).ok()?;
    let now = Process::new(seen.pid).ok()?.stat().ok()?;
    (now.starttime == seen.starttime).then_some(pidfd)
}
