use std::ffi::OsStr;

use anyhow::{Context, Result};
use cli_support::Stream;
use suite_runner::Schedule;
use supervise::Invocation;
use text_file::{counted, printable};

/// Prints each runnable's commands, as a script that a shell could run.
pub(crate) fn print(schedule: &Schedule) -> Result<()> {
    let mut script = String::new();
    for job in schedule.jobs() {
        let runs = counted(job.planned_runs as usize, "run");
        script += &format!("# {}: {runs}\n", printable(&job.runnable.name()));
        for (_, invocation) in job.commands {
            script += &(shell_line(invocation) + "\n");
        }
    }
    Stream::Stdout.write(&script).context("cannot write to stdout")
}

pub(crate) fn shell_line(invocation: &Invocation) -> String {
    let words = std::iter::once(invocation.program.as_os_str())
        .chain(invocation.args.iter().map(AsRef::as_ref));
    let command = words.map(quoted).collect::<Vec<_>>().join(" ");
    match &invocation.folder {
        Some(folder) => format!("(cd {} && {command})", quoted(folder.as_os_str())),
        None => command,
    }
}

fn quoted(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    // `shlex` would quote each `--flag=value`, which no shell needs after the program's name.
    if word.starts_with('-')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=./".contains(c))
    {
        return word.into_owned();
    }
    shlex::Quoter::new().allow_nul(true).quote(&word).unwrap_or_default().into_owned()
}
