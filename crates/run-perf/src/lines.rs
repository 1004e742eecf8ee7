//! Command lines to sides.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use suite_runner::{Engine, Options};

use crate::flags::{LineFlags, SessionFlags};
use crate::settings;
use crate::sides::Sketch;

/// The shell, and its flag for a command line.
const SHELL: (&str, &str) = if cfg!(windows) { ("cmd", "/C") } else { ("/bin/sh", "-c") };
/// Quotes need no shell. All else that one would act on does.
const SPECIAL: &str = "|&;<>()$`*?[]{}~#!\n";
const BUILT_IN: &str =
    ". : alias cd command eval exec exit export read set source trap type ulimit umask unset wait";

/// A shell takes time, so either all of `lines` get one or none does.
pub(crate) fn shell_for(lines: &[String], flags: &LineFlags) -> Result<Option<PathBuf>> {
    if flags.shell.is_some() || !lines.iter().any(|line| needs_shell(line)) {
        return Ok(flags.shell.clone());
    } else if lines.iter().any(|line| line.contains("&>")) {
        bail!(
            "/bin/sh may take `&>` to run a command in the background, unmeasured; write `>FILE 2>&1`, or give --shell bash"
        );
    }
    Ok(Some(SHELL.0.into()))
}

pub(crate) fn engine(line: &str, shell: Option<&Path>, sketch: &Sketch) -> Result<Engine> {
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
    let found =
        if shell.is_some() { settings::find_tool(&program) } else { program_of(&program, sketch) };
    let found =
        found.ok_or_else(|| anyhow!("{} is not a program, in `{line}`", program.display()))?;
    Ok(sketch.engine(found, args))
}

/// Finds a program as a shell would in the side's folder, and with its PATH.
pub(crate) fn program_of(name: &Path, sketch: &Sketch) -> Option<PathBuf> {
    let own_path =
        sketch.env.iter().rfind(|(name, _)| name == "PATH").and_then(|(_, it)| it.as_ref());
    match (&sketch.folder, own_path) {
        (Some(folder), _) if name.components().count() > 1 => {
            settings::find_tool(&folder.join(name))
        }
        (_, Some(search_path)) => supervise::find_tool(name, search_path),
        _ => settings::find_tool(name),
    }
}

pub(crate) fn options(
    sides: Vec<Engine>,
    flags: &LineFlags,
    session: &SessionFlags,
) -> Result<Options> {
    let mut options = settings::shared_options(sides, session)?;
    options.run_count = flags.run_count;
    options.warm_up_runs = flags.warmup;
    options.max_lost_runs = NonZeroU32::new(3);
    Ok(options)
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
