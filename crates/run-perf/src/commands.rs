//! `run-perf commands`.

use std::num::NonZeroU32;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use suite_runner::{Engine, Schedule};

use crate::exit::Exit;
use crate::flags::CommandsFlags;
use crate::session::{Session, Subject};
use crate::settings::{self, find_tool};

/// The shell, and its flag for a command line.
const SHELL: (&str, &str) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
/// Quotes need no shell. All else that one would act on does.
const SPECIAL: &str = "|&;<>()$`*?[]{}~#!\n";
const BUILT_IN: &str =
    ". : alias cd command eval exec exit export read set source trap type ulimit umask unset wait";

pub(crate) fn commands(flags: &CommandsFlags) -> Result<Exit> {
    let mut session = Session::begin(&flags.session, std::iter::empty(), Subject::Commands)?;
    let (baseline, candidate) = (flags.baseline.as_str(), flags.candidate.as_str());
    // A shell takes time, so either both sides get one or neither does.
    let default = (needs_shell(baseline) || needs_shell(candidate)).then_some(SHELL.0.as_ref());
    let shell = flags.shell.as_deref().or(default);
    if flags.shell.is_none()
        && default.is_some()
        && [baseline, candidate].iter().any(|line| line.contains("&>"))
    {
        bail!(
            "/bin/sh may take `&>` to run a command in the background, unmeasured; write `>FILE 2>&1`, or give --shell bash"
        );
    }

    let sides = vec![engine(baseline, shell)?, engine(candidate, shell)?];
    let mut options = settings::shared_options(sides, &flags.session);
    options.run_count = flags.run_count;
    options.warm_up_runs = flags.warmup;
    options.max_lost_runs = NonZeroU32::new(3);
    let folder = std::env::current_dir().context("cannot find the current folder")?;
    match session.check(Schedule::of_commands(options, &folder, flags.timeout)) {
        Some(schedule) => session.finish(schedule, true, None),
        None => Ok(Exit::CouldNotRun),
    }
}

fn needs_shell(line: &str) -> bool {
    let first = line.split_whitespace().next().unwrap_or_default();
    cfg!(windows)
        || first.contains('=')
        || BUILT_IN.split(' ').any(|word| word == first)
        || has_unquoted_special(line)
}

fn has_unquoted_special(line: &str) -> bool {
    let (mut characters, mut quote) = (line.chars(), None);
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => drop(characters.next()),
            (_, '$' | '`') => return true,
            (None, '\'' | '"') => quote = Some(character),
            (None, _) if SPECIAL.contains(character) => return true,
            _ => {}
        }
    }
    false
}

fn engine(line: &str, shell: Option<&Path>) -> Result<Engine> {
    let (program, args) = match shell {
        _ if line.trim().is_empty() => bail!("a command line is empty"),
        Some(shell) => {
            let flag = if shell == Path::new(SHELL.0) { SHELL.1 } else { "-c" };
            (shell.to_owned(), vec![flag.to_owned(), line.to_owned()])
        }
        None => {
            let mut words =
                shlex::split(line).ok_or_else(|| anyhow!("`{line}` has an unclosed quote"))?;
            (words.remove(0).into(), words)
        }
    };
    let found = find_tool(&program)
        .ok_or_else(|| anyhow!("{} is not a program, in `{line}`", program.display()))?;
    let mut engine = Engine::new(found);
    engine.extra_flags = args;
    Ok(engine)
}

#[cfg(all(test, unix))]
#[test]
fn only_what_a_shell_would_act_on_needs_one() {
    for line in ["a | b", "a > b", "A=1 a", "cd a", "a *.js", "a \"$B\"", "a 'b';c", "a ~/b"] {
        assert!(needs_shell(line), "{line}");
    }
    for line in ["a --b=c d", "node -e 'f($x); g()'", "node -e \"f(); g('x')\"", r"a \$b \;"] {
        assert!(!needs_shell(line), "{line}");
    }
}
