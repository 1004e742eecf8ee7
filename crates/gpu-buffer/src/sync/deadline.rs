use std::time::{Duration, Instant};

/// When a wait gives up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Deadline {
    At(Instant),
    Never,
}

impl Deadline {
    pub(crate) fn after(length: Option<Duration>) -> Self {
        let end = length.and_then(|length| Instant::now().checked_add(length));
        end.map_or(Self::Never, Self::At)
    }

    pub(crate) fn remaining(self) -> Option<Duration> {
        match self {
            Self::At(end) => Some(end.saturating_duration_since(Instant::now())),
            Self::Never => None,
        }
    }

    pub(crate) fn has_passed(self) -> bool {
        self.remaining() == Some(Duration::ZERO)
    }
}
