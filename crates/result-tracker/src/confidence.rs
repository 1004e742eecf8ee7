use crate::Series;

/// V8's rule for when a trace has enough runs: `level` standard errors fit within 0.1% of the mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConfidenceRule {
    level: f64,
}

impl ConfidenceRule {
    /// No trace meets the rule with fewer values.
    pub const MIN_RUNS: u32 = 10;

    /// Levels 1, 2 and 3 stand for about 68%, 95% and 99.7%.
    pub fn new(level: f64) -> Self {
        Self { level }
    }

    /// The level that it asks for.
    pub fn level(self) -> f64 {
        self.level
    }

    /// The level that `series` has reached, once it has enough values. With no spread it is infinite.
    pub fn level_of(series: &Series) -> Option<f64> {
        let count = series.values().len();
        let spread = series.spread().filter(|_| count >= Self::MIN_RUNS as usize)?;
        let standard_error = spread / (count as f64).sqrt();
        Some(if spread == 0.0 {
            f64::INFINITY
        } else {
            series.mean().abs() / 1000.0 / standard_error
        })
    }

    /// Whether `series` needs no more values.
    pub fn is_met(self, series: &Series) -> bool {
        Self::level_of(series).is_some_and(|level| level > self.level)
    }
}
