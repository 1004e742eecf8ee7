use schemars::JsonSchema;
use serde::Serialize;

/// A program's executions on one rank of the job itself. The first is cold, so the spread is of the
/// later ones, if there are any.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Executions {
    /// How many there were, the first included.
    pub count: usize,
    /// How many more began, and had not ended when the trace did.
    pub unended: usize,
    /// The time of the first.
    pub first_seconds: f64,
    /// The shortest time.
    pub min_seconds: f64,
    /// The median.
    pub median_seconds: f64,
    /// The longest.
    pub max_seconds: f64,
}

impl Executions {
    pub(super) fn of(nanoseconds: &[u64], unended: usize) -> Option<Self> {
        let (first, later) = nanoseconds.split_first()?;
        let mut sorted = if later.is_empty() { vec![*first] } else { later.to_vec() };
        sorted.sort_unstable();
        // A time of 0 would make a ratio infinite.
        let seconds = |nanoseconds: u64| nanoseconds.max(1) as f64 / 1e9;
        let middle = [sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2]];
        Some(Self {
            count: nanoseconds.len(),
            unended,
            first_seconds: seconds(*first),
            min_seconds: seconds(sorted[0]),
            median_seconds: middle.map(seconds).iter().sum::<f64>() / 2.0,
            max_seconds: seconds(sorted[sorted.len() - 1]),
        })
    }

    pub(super) fn is_cold(&self) -> bool {
        self.count == 1
    }
}
