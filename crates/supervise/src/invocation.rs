use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use display_text::shell_word;

/// A program to run, and the bounds on it. No shell sees the arguments, but it displays as a line
/// that a shell could run, less the changes to the environment.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Invocation {
    /// An absolute path, or a bare name to look up on PATH.
    pub program: PathBuf,
    /// The arguments, without the program's name.
    pub args: Vec<OsString>,
    /// The working folder, if not ours.
    pub folder: Option<PathBuf>,
    /// Changes to the inherited environment. `None` removes a variable.
    pub env: Vec<(OsString, Option<OsString>)>,
    /// How long it may take.
    pub timeout: Option<Duration>,
    /// How many bytes stdout and stderr may hold together: 256 MiB, unless changed.
    pub output_limit: usize,
    /// Whether to keep just the last few kilobytes of each stream. There is then no limit.
    pub keep_only_tail: bool,
    /// How long to wait for its descendants once it has exited. Without it, they are killed at once.
    ///
    /// Those that hold its output are seen. Linux also sees those in its process group, and those
    /// with the `family_variable`.
    pub patience: Option<Duration>,
    /// Whether what it leaves running is part of its work. On Unix that gets half as long again,
    /// up to a second, which counts in the duration. Beyond that the program
    /// [was outlived](crate::Output::was_outlived).
    pub counts_leftovers: bool,
    /// A variable in `env` whose value no other process has, so that even a daemon is known by it.
    pub family_variable: Option<OsString>,
    /// Whether to fill in [`Output::family`](crate::Output::family), which slows the machine a little.
    pub surveys_family: bool,
    /// Whether to fill in [`Output::peak_memory`](crate::Output::peak_memory).
    ///
    /// On Linux this needs `/bin/sh`, and for a moment makes this process a child subreaper.
    pub measure_memory: bool,
}

impl Invocation {
    /// An invocation with our folder and environment, and no time-out.
    pub fn new(program: impl Into<PathBuf>, args: impl IntoIterator<Item: Into<OsString>>) -> Self {
        Self {
            program: program.into(),
            args: args.into_iter().map(Into::into).collect(),
            folder: None,
            env: Vec::new(),
            timeout: None,
            output_limit: 256 << 20,
            keep_only_tail: false,
            patience: None,
            counts_leftovers: false,
            family_variable: None,
            surveys_family: false,
            measure_memory: false,
        }
    }

    /// The same by way of `env`, so that it displays with the variables that it sets.
    pub fn with_visible_variables(&self) -> Self {
        let mut visible = self.clone();
        let set = self.env.iter().filter_map(|(name, value)| Some([name.clone(), value.clone()?]));
        let mut words = Vec::from_iter(set.map(|pair| pair.join("=".as_ref())));
        if !words.is_empty() {
            words.push(std::mem::replace(&mut visible.program, "env".into()).into());
            visible.args.splice(..0, words);
        }
        visible
    }

    /// A line for `/bin/sh`, or on Windows for `cmd`.
    pub fn of_shell(line: &str) -> Self {
        if cfg!(windows) {
            Self::new("cmd", ["/C", line])
        } else {
            Self::new("/bin/sh", ["-c", line])
        }
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let words = [shell_word(&self.program)].into_iter().chain(self.args.iter().map(shell_word));
        let command = Vec::from_iter(words).join(" ");
        match &self.folder {
            Some(folder) => write!(formatter, "(cd {} && {command})", shell_word(folder)),
            None => formatter.write_str(&command),
        }
    }
}
