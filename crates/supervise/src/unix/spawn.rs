use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::group::Group;
use super::pipes::Pipes;
use crate::Invocation;
use crate::child::command;

pub(crate) struct Spawned {
    pub(super) group: Group,
    pub(super) pipes: Pipes,
    pub(super) started: Instant,
    /// The CPU time that the child had used before it became the program.
    pub(super) overhead: Duration,
}

pub(super) fn spawn(invocation: &Invocation, has_input: bool) -> io::Result<Spawned> {
    #[cfg(target_os = "linux")]
    if invocation.measure_memory {
        return super::linux::spawn_apart(invocation, has_input);
    }
    let mut launcher = Vec::new();
    let mut patience = 100;
    loop {
        let mut command = command(&launcher, invocation, has_input);
        let started = Instant::now();
        match command.spawn() {
            Ok(mut child) => {
                let pid = Pid::from_child(&child);
                return Ok(Spawned {
                    group: Group::new(pid, pid),
                    pipes: Pipes::of(&mut child)?,
                    started,
                    overhead: Duration::ZERO,
                });
            }
            // A program that was just written can stay open in another thread's child a moment.
            Err(error) if error.kind() == ErrorKind::ExecutableFileBusy && patience > 0 => {
                patience -= 1;
                thread::sleep(Duration::from_millis(10));
            }
            // As in `execvp`, a script with no `#!` line is the shell's.
            Err(error)
                if error.raw_os_error() == Some(libc::ENOEXEC)
                    && launcher.is_empty()
                    && is_text(&invocation.program) =>
            {
                launcher.push("/bin/sh".into());
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Err(what_is_missing(invocation, error));
            }
            Err(error) => return Err(error),
        }
    }
}

fn is_text(path: &Path) -> bool {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(128).read_to_end(&mut start)).is_ok()
        && !start.contains(&0)
}

/// The system gives one answer for a missing program, folder or interpreter.
fn what_is_missing(invocation: &Invocation, error: io::Error) -> io::Error {
    let cause = match &invocation.folder {
        Some(folder) if !folder.is_dir() => {
            format!("the folder {} does not exist", folder.display())
        }
        _ if invocation.program.is_absolute() && invocation.program.is_file() => {
            "the interpreter or loader that it names does not exist".to_owned()
        }
        _ => return error,
    };
    io::Error::new(ErrorKind::NotFound, cause)
}
