use result_compare::Decision;

/// The exit codes of V8's runner, which build bots tell apart, and the gate's. A later one
/// outranks an earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Fine,
    Undecided,
    Regressed,
    BenchmarkFailed,
    CouldNotRun,
}

impl From<Decision> for Exit {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Passes => Self::Fine,
            Decision::Regressed => Self::Regressed,
            Decision::Incomplete => Self::BenchmarkFailed,
            _ => Self::Undecided,
        }
    }
}

impl Exit {
    pub(crate) fn code(self) -> u8 {
        match self {
            Self::Fine => 0,
            Self::Undecided => 4,
            Self::Regressed => 3,
            Self::BenchmarkFailed => 1,
            Self::CouldNotRun => 87,
        }
    }
}
