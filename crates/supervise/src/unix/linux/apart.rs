//! Starts a child whose peak memory is its own.
//!
//! A process's `ru_maxrss` starts at the size of whoever created it, and survives exec. So a shell,
//! which is small, creates the child. We then kill that shell and adopt the orphan, which waits
//! for our word before it turns into the program.

use std::io::{self, Read, Write};
use std::process::Child;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use rustix::process::{
    Pid, Signal, child_subreaper, getpid, kill_process_group, set_child_subreaper,
};

use crate::Invocation;
use crate::child::command;
use crate::system::group::Group;
use crate::system::pipes::Pipes;
use crate::system::spawn::Spawned;

/// The `exit` keeps the shell from turning into the child itself.
const PARENT: &str = r#"/bin/sh -c "$0" sh "$@"; exit"#;
const CHILD: &str = r#"echo $$ && read -r _ && exec "$@""#;

pub(crate) fn spawn_apart(invocation: &Invocation, has_input: bool) -> io::Result<Spawned> {
    let script = if has_input { CHILD } else { &format!("{CHILD} </dev/null") };
    let mut shell = command(&["/bin/sh", "-c", PARENT, script], invocation, true).spawn()?;
    let leader = Pid::from_child(&shell);
    // Taken first, as waiting for the shell would close it.
    let stdin = shell.stdin.take();
    let adopted = read_pid(&mut shell).and_then(|child| adopt_from(&mut shell).map(|()| child));
    let child = adopted.inspect_err(|_| {
        let _ = kill_process_group(leader, Signal::KILL);
        let _ = shell.wait();
    })?;

    let group = Group::new(child, leader);
    shell.stdin = stdin;
    let started = Instant::now();
    shell.stdin.as_mut().map_or(Ok(()), |stdin| stdin.write_all(b"\n"))?;
    Ok(Spawned { group, pipes: Pipes::of(&mut shell)?, started })
}

fn read_pid(shell: &mut Child) -> io::Result<Pid> {
    // It is one short write, and nothing follows until we answer.
    let mut line = [0; 32];
    let length = shell.stdout.as_mut().map_or(Ok(0), |stdout| stdout.read(&mut line))?;
    (str::from_utf8(&line[..length]).ok())
        .and_then(|line| line.trim().parse().ok().filter(|&pid| pid > 1))
        .and_then(Pid::from_raw)
        .ok_or_else(|| io::Error::other("/bin/sh, which measuring memory needs, did not answer"))
}

fn adopt_from(shell: &mut Child) -> io::Result<()> {
    // The setting belongs to the whole process.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let before = child_subreaper()?;
    set_child_subreaper(Some(getpid()))?;
    let ended = shell.kill().and_then(|()| shell.wait());
    set_child_subreaper(before)?;
    ended.map(drop)
}
