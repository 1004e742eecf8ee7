use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// What came of running a program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// How it ended.
    pub ending: Ending,
    /// What it wrote to stdout, however it ended.
    pub stdout: Vec<u8>,
    /// What it wrote to stderr.
    pub stderr: Vec<u8>,
    /// From before its start to its exit, or to when we began to stop it, on a monotonic clock.
    pub duration: Duration,
    /// The most bytes resident in it, or in any one child that it waited for. Present if asked
    /// for, where the platform can tell.
    pub peak_memory: Option<u64>,
    /// User and system time, its own and that of the children that it waited for. Present where
    /// the platform can tell.
    pub cpu_time: Option<Duration>,
    /// The part of `cpu_time` that was spent outside the kernel.
    pub user_time: Option<Duration>,
    /// Whether descendants were still running when we stopped waiting for them.
    pub was_outlived: bool,
    /// It and its descendants, if asked for, on Linux. They are looked at 20 times a second, so
    /// short-lived ones are missing.
    pub family: Vec<Member>,
}

/// A process, for as long as it ran one program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its id, as it saw that itself.
    pub id: i32,
    /// The file that it ran.
    pub program: PathBuf,
    /// The shared libraries that it had loaded.
    pub libraries: Vec<PathBuf>,
    /// Its own CPU time outside the kernel, when it was last seen.
    pub user_time: Duration,
    /// Its time in the kernel.
    pub system_time: Duration,
    /// Whether it is a copy of its parent, and has started no program of its own.
    pub is_fork: bool,
}

impl Member {
    /// A process that has loaded no library.
    pub fn new(id: i32, program: PathBuf, user_time: Duration) -> Self {
        Self {
            id,
            program,
            libraries: Vec::new(),
            user_time,
            system_time: Duration::ZERO,
            is_fork: false,
        }
    }
}

impl Output {
    /// An output with nothing written, for a [`Platform`](crate::Platform) to fill in.
    pub fn new(ending: Ending, duration: Duration) -> Self {
        Self {
            ending,
            stdout: Vec::new(),
            stderr: Vec::new(),
            duration,
            peak_memory: None,
            cpu_time: None,
            user_time: None,
            was_outlived: false,
            family: Vec::new(),
        }
    }

    /// The last line of its stderr, or else of its stdout, fit to be shown.
    pub fn last_line(&self) -> Option<String> {
        [&self.stderr, &self.stdout].into_iter().find_map(|bytes| {
            let text = String::from_utf8_lossy(bytes);
            Some(display_text::printable(text.trim_end().lines().next_back()?).into_owned())
        })
    }
}

/// How a run ended. It displays as a phrase such as `exited with code 3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// By itself, with this code.
    Exited(i32),
    /// By this signal, which we did not send.
    Signalled(i32),
    /// We stopped it after this long.
    TimedOut(Duration),
    /// We stopped it for writing more than this many bytes.
    Flooded(usize),
    /// We stopped it, or never started it, because of the token. Or it got the signal that cancelled the token.
    Cancelled,
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Exited(code) => write!(formatter, "exited with code {code}"),
            Self::Signalled(signal) => {
                write!(formatter, "was killed by signal {signal}")?;
                signal_hook::low_level::signal_name(signal)
                    .map_or(Ok(()), |name| write!(formatter, " ({name})"))
            }
            Self::TimedOut(limit) => write!(formatter, "timed out after {}s", limit.as_secs_f64()),
            Self::Flooded(limit) => {
                write!(formatter, "printed more than the limit of {limit} bytes")
            }
            Self::Cancelled => formatter.write_str("was interrupted"),
        }
    }
}

/// What happens while a program is [watched](crate::run_watched).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Activity<'a> {
    /// It has written this to stdout.
    Stdout(&'a [u8]),
    /// Or to stderr.
    Stderr(&'a [u8]),
    /// It has exited, and its descendants are being waited for.
    Outlived,
    /// This comes several times a second.
    Tick,
}

impl<'a> Activity<'a> {
    /// Stream 0 is stdout, and 1 is stderr.
    pub(crate) fn of_stream(stream: usize, bytes: &'a [u8]) -> Self {
        if stream == 0 { Self::Stdout(bytes) } else { Self::Stderr(bytes) }
    }
}
