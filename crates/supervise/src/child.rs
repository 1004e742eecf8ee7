use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::capture::{Capture, Listener};
use crate::{Activity, CancelToken, Ending, Error, Invocation, Output, system};

/// Runs a program to its end, with nothing on its stdin.
pub fn run(invocation: &Invocation, cancel: &CancelToken) -> Result<Output, Error> {
    run_with_input(invocation, &[], cancel)
}

/// Runs a program to its end, with `input` on its stdin. It need not read all of that.
pub fn run_with_input(
    invocation: &Invocation,
    input: &[u8],
    cancel: &CancelToken,
) -> Result<Output, Error> {
    start_and_finish(invocation, input, cancel, None)
}

/// Like [`run`], and tells of its output as that comes. A slow `listener` holds the program up.
pub fn run_watched(
    invocation: &Invocation,
    cancel: &CancelToken,
    mut listener: impl FnMut(Activity<'_>),
) -> Result<Output, Error> {
    start_and_finish(invocation, &[], cancel, Some(&mut listener))
}

fn start_and_finish(
    invocation: &Invocation,
    input: &[u8],
    cancel: &CancelToken,
    listener: Option<Listener>,
) -> Result<Output, Error> {
    if cancel.is_cancelled() {
        return Ok(Output::new(Ending::Cancelled, Duration::ZERO));
    }
    Child::start(invocation, !input.is_empty())?.finish(input, cancel, listener)
}

/// A program that has been started. Dropping it kills the program.
///
/// A child inherits the affinity, priority and personality of the thread that starts it, and may
/// be awaited on another.
pub struct Child {
    program: PathBuf,
    bounds: Bounds,
    process: system::Process,
}

impl std::fmt::Debug for Child {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Child").field("program", &self.program).finish_non_exhaustive()
    }
}

pub(crate) struct Bounds {
    pub(crate) patience: Option<Duration>,
    #[cfg_attr(not(unix), allow(dead_code))]
    pub(crate) counts_leftovers: bool,
    /// As `NAME=value`.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub(crate) family_mark: Option<OsString>,
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub(crate) surveys_family: bool,
    pub(crate) timeout: Option<Duration>,
    pub(crate) output_limit: usize,
    keep_only_tail: bool,
}

impl Bounds {
    fn of(invocation: &Invocation) -> Self {
        let variable = invocation
            .env
            .iter()
            .rfind(|(name, _)| Some(name) == invocation.family_variable.as_ref());
        let family_mark = variable
            .and_then(|(name, value)| Some([name.clone(), value.clone()?].join("=".as_ref())));
        Self {
            patience: invocation.patience,
            counts_leftovers: invocation.counts_leftovers,
            family_mark,
            surveys_family: invocation.surveys_family,
            timeout: invocation.timeout,
            output_limit: invocation.output_limit,
            keep_only_tail: invocation.keep_only_tail,
        }
    }
}

impl Child {
    /// Starts a program, with nothing on its stdin.
    pub fn spawn(invocation: &Invocation) -> Result<Self, Error> {
        Self::start(invocation, false)
    }

    /// Its process id, which is no other's until it has been waited for.
    #[cfg(unix)]
    pub fn id(&self) -> i32 {
        self.process.id()
    }

    /// Captures the program's output until it ends.
    pub fn wait(self, cancel: &CancelToken) -> Result<Output, Error> {
        self.finish(&[], cancel, None)
    }

    fn start(invocation: &Invocation, has_input: bool) -> Result<Self, Error> {
        let program = invocation.program.clone();
        let bounds = Bounds::of(invocation);
        match system::Process::start(invocation, has_input) {
            Ok(process) => Ok(Self { program, bounds, process }),
            Err(cause) => Err(Error::Start { program, cause }),
        }
    }

    fn finish(
        self,
        input: &[u8],
        cancel: &CancelToken,
        listener: Option<Listener>,
    ) -> Result<Output, Error> {
        let Self { program, bounds, process } = self;
        let mut capture = if bounds.keep_only_tail {
            Capture::of_tail()
        } else {
            Capture::new(bounds.output_limit)
        };
        capture.listener = listener;
        process
            .finish(input, &bounds, capture, cancel)
            .map_err(|cause| Error::Follow { program, cause })
    }
}

/// The command for `invocation`, with `launcher` put before its program.
///
/// Nothing here may need `pre_exec`: that forces a fork, whose cost grows with our heap.
pub(crate) fn command(launcher: &[OsString], invocation: &Invocation, has_input: bool) -> Command {
    let mut words =
        launcher.iter().map(OsString::as_os_str).chain([invocation.program.as_os_str()]);
    #[allow(clippy::disallowed_methods, reason = "this is the one place")]
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).args(&invocation.args);
    command.stdin(if has_input { Stdio::piped() } else { Stdio::null() });
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    if let Some(folder) = &invocation.folder {
        command.current_dir(folder);
    }
    for (name, value) in &invocation.env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}
