use std::fmt;

/// One of the things that are measured. Of several, the first is the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Side {
    place: usize,
    count: usize,
}

impl Side {
    pub(crate) fn all(count: usize) -> impl DoubleEndedIterator<Item = Self> + Clone {
        (0..count).map(move |place| Self { place, count })
    }

    /// Its place among the sides, from 0.
    pub fn place(self) -> usize {
        self.place
    }

    /// Whether there are other sides, which are compared with this one.
    pub fn is_baseline(self) -> bool {
        self.place == 0 && self.count > 1
    }

    /// What V8's runner adds to the names of this side's logs and files. Its primary side, which
    /// is the last, gets nothing.
    pub fn v8_suffix(self) -> Option<String> {
        match self.place {
            place if place + 1 == self.count => None,
            0 => Some("secondary".to_owned()),
            place => Some(format!("side{place}")),
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.count {
            _ if self.is_baseline() => formatter.write_str("the baseline"),
            ..=2 => formatter.write_str("the candidate"),
            _ => write!(formatter, "candidate {}", self.place),
        }
    }
}
