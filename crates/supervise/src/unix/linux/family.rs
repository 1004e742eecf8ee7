//! What a child has left running, in its group or anywhere else.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;

use procfs::process::{Process, Stat};
use rustix::process::{Pid, Signal};

use super::strays::{Strays, processes};

/// The living processes that are in `group`, or have `mark` among their variables.
pub(crate) fn members(group: Pid, mark: Option<&OsStr>) -> impl Iterator<Item = Stat> {
    let is_marked = move |process: &Process| {
        let (Some(mark), mut variables) = (mark, Vec::new()) else { return false };
        let _ = process.open_relative("environ").map(|mut file| file.read_to_end(&mut variables));
        variables.split(|&byte| byte == 0).any(|variable| variable == mark.as_bytes())
    };
    // A process whose first thread has ended shows as a zombie while the others run.
    let alive = processes().filter(|(_, stat)| stat.state != 'Z' || stat.num_threads > 1);
    alive
        .filter(move |(process, stat)| stat.pgrp == group.as_raw_pid() || is_marked(process))
        .map(|(_, stat)| stat)
}

pub(crate) fn kill_members(group: Pid, mark: Option<&OsStr>) {
    Strays::of(members(group, mark)).signal(Signal::KILL);
}
