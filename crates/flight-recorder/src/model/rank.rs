use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A process's number in the whole job.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Rank(pub u32);

impl Rank {
    pub(crate) const LIMIT: u32 = 1 << 20;

    pub(crate) fn checked(number: impl TryInto<u32>) -> Option<Self> {
        number.try_into().ok().filter(|&number| number < Self::LIMIT).map(Self)
    }
}

impl fmt::Display for Rank {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Writes sorted ranks as ranges.
///
/// ```
/// use flight_recorder::{Rank, ranges};
/// assert_eq!(ranges(&[0, 1, 2, 4, 6, 7].map(Rank)), "0-2,4,6-7");
/// ```
pub fn ranges(ranks: &[Rank]) -> String {
    display_text::ranges(ranks.iter().map(|rank| rank.0))
}

/// Names sorted ranks in a sentence: `rank 3`, or `ranks 0-4,6`. A long list is cut, and counted.
pub fn name_ranks(ranks: &[Rank]) -> String {
    const LONGEST: usize = 80;
    let list = ranges(ranks);
    match list.get(..LONGEST).and_then(|start| start.rfind(',')) {
        _ if ranks.len() == 1 => format!("rank {list}"),
        Some(cut) => format!("ranks {},... ({} in all)", &list[..cut], ranks.len()),
        None => format!("ranks {list}"),
    }
}
