/// How several matches in one output become one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named for what it takes")]
pub enum Choice {
    First,
    Last,
    Min,
    Max,
    Mean,
    Median,
    Sum,
}

impl Choice {
    /// Each choice, by the name that a suite gives it.
    pub const BY_NAME: [(&str, Self); 7] = [
        ("first", Self::First),
        ("last", Self::Last),
        ("min", Self::Min),
        ("max", Self::Max),
        ("mean", Self::Mean),
        ("median", Self::Median),
        ("sum", Self::Sum),
    ];

    /// There must be a value.
    pub(crate) fn apply(self, mut values: Vec<f64>) -> f64 {
        let count = values.len();
        match self {
            Self::First => values[0],
            Self::Last => values[count - 1],
            Self::Min => values.into_iter().fold(f64::INFINITY, f64::min),
            Self::Max => values.into_iter().fold(f64::NEG_INFINITY, f64::max),
            Self::Mean => values.iter().sum::<f64>() / count as f64,
            Self::Sum => values.iter().sum(),
            Self::Median => {
                values.sort_unstable_by(f64::total_cmp);
                values[(count - 1) / 2].midpoint(values[count / 2])
            }
        }
    }
}
