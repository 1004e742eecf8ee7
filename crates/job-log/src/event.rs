//! One line that matters.

use std::sync::Arc;

use crate::{Cause, Frame, Group, Quote, Symptom, TimeOfYear};

/// A higher number is no rank.
pub(crate) const RANK_LIMIT: u32 = 1 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub(crate) source: Source,
    pub(crate) rank: Option<u32>,
    pub(crate) time: Option<TimeOfYear>,
    pub(crate) quote: Quote,
    pub(crate) fact: Fact,
}

/// Who wrote a line, by what launchers put before it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    /// srun's or mpirun's label. A task is a rank, or a launcher with several.
    pub(crate) task: Option<u32>,
    /// A host, a pod or an address.
    pub(crate) host: Option<Arc<str>>,
    pub(crate) local_rank: Option<u32>,
    /// Ray's worker.
    pub(crate) pid: Option<u32>,
}

impl Source {
    /// The launcher's own lines have only this much.
    pub(crate) fn node(&self) -> Self {
        Self { task: self.task, host: self.host.clone(), ..Self::default() }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Fact {
    /// torchrun's first words.
    Banner,
    WorldSize(u32),
    /// NCCL has made a communicator, in which the process has this place.
    Communicator {
        host: String,
        pid: u32,
        place: u32,
        size: u32,
    },
    /// A launcher says where ranks run. Ray also gives the process.
    Placed {
        host: String,
        ranks: Vec<u32>,
        pid: Option<u32>,
    },
    /// The job has only this host.
    OnlyHost(String),

    /// A watchdog repeats the text as it ends the process.
    Timeout {
        place: Option<u32>,
        seq: u32,
        operation: String,
        elements: Option<[u64; 2]>,
        is_repeat: bool,
    },
    /// The group of the time-out with this number.
    Group {
        group: Group,
        place: u32,
        seq: u32,
    },
    Counters {
        enqueued: i64,
        completed: i64,
    },
    /// This rank timed out, and told the others to dump. `None` is the writer itself.
    Signalled(Option<u32>),
    StuckWatchdog,
    Absent(Vec<u32>),
    Stack(Arc<[Frame]>),
    /// Only PyTorch's own prefix shows that an exception was not caught. A chained one was raised
    /// while the one before was handled.
    Error {
        class: Class,
        is_fatal: bool,
        is_chained: bool,
    },

    /// A launcher has begun to stop its processes.
    Stopping {
        pid: Option<u32>,
    },
    /// A launcher's process has failed. DeepSpeed does not say which, and only torchrun gives its own id.
    ChildFailed {
        local_rank: Option<u32>,
        ending: Ending,
        launcher: Option<u32>,
    },
    /// torchrun has given up, and lists its processes next.
    Summary,
    /// One entry of that list.
    Exit {
        host: String,
        local_rank: u32,
        pid: Option<u32>,
        ending: Ending,
    },
    TaskExit {
        host: String,
        tasks: Vec<u32>,
        ending: Ending,
    },
    /// With the time that Slurm gives.
    Cancelled(Cancellation, Option<TimeOfYear>),
    /// After an end, the file's first line has come again.
    FirstLineAgain,
    HostFailure(String),
    /// A port of this host's network has gone down.
    PortDown(String),
    OutOfHostMemory,
    Folded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Class {
    Own(Cause),
    Symptom(Symptom),
    /// What a process raises when it is told to stop, or a launcher when its process has failed.
    Stopped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cancellation {
    /// One run of srun or torchrun.
    Step,
    /// After a host's failure, Slurm may or may not run it again.
    Job,
    Requeue,
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ending {
    /// An error code or SIGABRT, which a victim ends with too.
    Error,
    Killed,
    OutOfMemory,
    Crashed,
    /// It was told to stop, by its launcher as a rule.
    Terminated,
    Finished,
}

impl Ending {
    /// A signal's number is negative, or 128 higher if a shell has passed it on.
    pub(crate) fn of_code(code: i64) -> Self {
        match if code > 128 { 128 - code } else { code } {
            -9 => Self::Killed,
            -4 | -7 | -8 | -11 => Self::Crashed,
            -1 | -2 | -15 => Self::Terminated,
            0 => Self::Finished,
            _ => Self::Error,
        }
    }
}

impl Fact {
    /// Whether a job prints it as it starts.
    pub(crate) fn is_start(&self) -> bool {
        matches!(self, Self::Banner | Self::WorldSize(_) | Self::Communicator { .. })
            || matches!(self, Self::Placed { .. } | Self::OnlyHost(_))
    }

    /// Whether a launcher prints it once a process is gone.
    pub(crate) fn is_end(&self) -> bool {
        matches!(self, Self::ChildFailed { .. } | Self::Summary | Self::Exit { .. })
            || matches!(self, Self::TaskExit { .. } | Self::Cancelled(..))
    }

    /// Whether a process prints it only as it fails.
    pub(crate) fn is_fatal(&self) -> bool {
        match self {
            Self::Error { class, is_fatal, .. } => *is_fatal && *class != Class::Stopped,
            Self::Timeout { .. } | Self::Counters { .. } => true,
            _ => false,
        }
    }

    pub(crate) fn is_timeout(&self) -> bool {
        matches!(
            self,
            Self::Timeout { .. }
                | Self::Counters { .. }
                | Self::Error { class: Class::Symptom(Symptom::TimedOut), .. }
        )
    }
}
