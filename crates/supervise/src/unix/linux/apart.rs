//! Starts a child whose peak memory is its own.
//!
//! A process's `ru_maxrss` starts at the size of whoever created it, and survives exec. So a shell,
//! which is small, creates the child. We then kill that shell and adopt the orphan, which waits
//! for our word before it turns into the program.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::process::Child;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{
    Pid, Signal, child_subreaper, getpid, kill_process_group, set_child_subreaper,
};

use crate::child::command;
use crate::system::group::Group;
use crate::system::pipes::Pipes;
use crate::system::spawn::Spawned;
use crate::{Ending, Invocation, Output};

/// The `exit` keeps the shell from turning into the child itself.
const PARENT: &str = r#"/bin/sh -c "$0" sh "$@"; exit"#;
/// The trap runs only if the `exec` fails.
const CHILD: &str = r#"echo $$ && read -r _ && trap 'echo exec failed >&2' EXIT && exec "$@""#;
const ENV: &str = "/usr/bin/env";

pub(crate) fn spawn_apart(invocation: &Invocation, has_input: bool) -> io::Result<Spawned> {
    let script = if has_input { CHILD } else { &format!("{CHILD} </dev/null") };
    let mut launcher = ["/bin/sh", "-c", PARENT, script].map(OsString::from).to_vec();
    launcher.extend(restore_odd_variables(invocation));
    let mut shell = command(&launcher, invocation, true).spawn()?;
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
    let overhead = cpu_time(child).unwrap_or_default();
    let started = Instant::now();
    shell.stdin.as_mut().map_or(Ok(()), |stdin| stdin.write_all(b"\n"))?;
    Ok(Spawned { group, pipes: Pipes::of(&mut shell)?, started, overhead })
}

fn cpu_time(process: Pid) -> Option<Duration> {
    let counters =
        std::fs::read_to_string(format!("/proc/{}/schedstat", process.as_raw_pid())).ok()?;
    counters.split(' ').next()?.parse().ok().map(Duration::from_nanos)
}

/// The shell's complaint, if `output` is its own because it could not turn into the program.
pub(crate) fn launch_failure(output: &Output) -> Option<io::Error> {
    let stderr = str::from_utf8(&output.stderr)
        .ok()
        .filter(|_| matches!(output.ending, Ending::Exited(126 | 127)))?;
    let complaint = stderr.strip_suffix("exec failed\n").or(stderr.strip_prefix(ENV))?;
    Some(io::Error::other(complaint.trim_start_matches(": ").trim().to_owned()))
}

/// A shell drops variables with names like `a.b`, so `env` must put them back.
#[allow(clippy::disallowed_methods, reason = "they are only handed on, as any spawn does")]
fn restore_odd_variables(invocation: &Invocation) -> Vec<OsString> {
    let mut variables: BTreeMap<_, _> =
        std::env::vars_os().map(|(name, value)| (name, Some(value))).collect();
    variables.extend(invocation.env.iter().cloned());
    let is_odd = |name: &OsString| {
        let name = name.as_encoded_bytes();
        name.first().is_some_and(u8::is_ascii_digit)
            || !name.iter().all(|&byte| byte == b'_' || byte.is_ascii_alphanumeric())
    };
    let odd = variables.into_iter().filter(|(name, _)| is_odd(name));
    let settings: Vec<_> =
        odd.filter_map(|(name, value)| Some([name, value?].join(OsStr::new("=")))).collect();
    // `env` would take a program with `=` in its path for one more setting.
    if settings.is_empty() || invocation.program.to_string_lossy().contains('=') {
        return Vec::new();
    }
    [ENV.into(), "--".into()].into_iter().chain(settings).collect()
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
