//! Which programs a child and its descendants run, and how much CPU time each takes.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use procfs::process::{MMPermissions, MMapPath, Process, Stat, StatFlags};
use rustix::process::Pid;

use super::members;
use crate::Member;

#[derive(Default)]
pub(crate) struct Survey {
    /// By a process's start and id: one for each program that it has run.
    seen: BTreeMap<(u64, i32), Vec<Member>>,
    last_look: Option<Instant>,
}

impl Survey {
    /// It does nothing if the last look was within `pause`.
    pub(crate) fn look(&mut self, group: Pid, mark: Option<&OsStr>, pause: Duration) {
        if self.last_look.is_some_and(|last| last.elapsed() < pause) {
            return;
        }
        self.last_look = Some(Instant::now());
        for stat in members(group, mark).filter(|stat| stat.utime > 0) {
            // A process may end at any point of this.
            let _ = self.note(&stat);
        }
    }

    fn note(&mut self, stat: &Stat) -> procfs::ProcResult<()> {
        let process = Process::new(stat.pid)?;
        let program = process.exe()?;
        let history = self.seen.entry((stat.starttime, stat.pid)).or_default();
        if history.last().is_none_or(|last| last.program != program) {
            let ids = process.status()?.nspid.unwrap_or_default();
            let id = ids.last().copied().unwrap_or(stat.pid);
            history.push(Member::new(id, program, Duration::ZERO));
        }
        let Some((member, earlier)) = history.split_last_mut() else { return Ok(()) };
        let own = seconds(stat.utime).saturating_sub(earlier.iter().map(|it| it.user_time).sum());
        member.system_time =
            seconds(stat.stime).saturating_sub(earlier.iter().map(|it| it.system_time).sum());
        member.is_fork = stat.flags & StatFlags::PF_FORKNOEXEC.bits() != 0;
        // Libraries are loaded early, and the list is costly to read.
        let has_doubled =
            own.as_millis().checked_ilog2() > member.user_time.as_millis().checked_ilog2();
        member.user_time = own;
        if has_doubled {
            let mut libraries = code_files(&process)?;
            libraries.extend(member.libraries.drain(..));
            libraries.remove(&member.program);
            member.libraries.extend(libraries);
        }
        Ok(())
    }

    pub(crate) fn into_members(self) -> impl Iterator<Item = Member> {
        self.seen.into_values().flatten()
    }
}

fn seconds(ticks: u64) -> Duration {
    Duration::from_secs_f64(ticks as f64 / procfs::ticks_per_second() as f64)
}

fn code_files(process: &Process) -> procfs::ProcResult<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for map in process.maps()? {
        if let MMapPath::Path(path) = map.pathname
            && map.perms.contains(MMPermissions::EXECUTE)
        {
            files.insert(path);
        }
    }
    Ok(files)
}
