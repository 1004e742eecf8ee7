/// Which way a trace gets better.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Direction {
    /// As for scores and rates.
    HigherIsBetter,
    /// As for times and sizes.
    LowerIsBetter,
}

const TIMES: &str = "ps ns us µs μs ms s sec nsec usec msec second millisecond microsecond \
    nanosecond min minute h hr hour time";
const COSTS: &str = "b kb mb gb tb kib mib gib tib bit byte kilobyte megabyte gigabyte kbyte mbyte \
    sizeinbytes cycle instruction alloc allocation j mj joule";
const MERITS: &str = "score point hz khz mhz ghz fps rps qps tps iops rpm bps kbps mbps gbps mips \
    flops mflops gflops tflops throughput";

impl Direction {
    /// Reads it from units such as `ms`, `score`, `MB/s` or `ns per op`, in any case.
    pub fn of_units(units: &str) -> Option<Self> {
        let units = units.trim().to_lowercase();
        // Chromium's histograms say it outright.
        if units.ends_with("biggerisbetter") {
            return Some(Self::HigherIsBetter);
        } else if units.ends_with("smallerisbetter") {
            return Some(Self::LowerIsBetter);
        }
        let parts = ["/", " per ", "_per_"].into_iter().find_map(|per| units.split_once(per));
        let (what, per) = parts.unwrap_or((&units, ""));
        match (is_in(TIMES, what), is_in(TIMES, per)) {
            (true, true) => None,
            (false, true) => Some(Self::HigherIsBetter),
            (true, false) => Some(Self::LowerIsBetter),
            _ if is_in(MERITS, what) => Some(Self::HigherIsBetter),
            // Instructions per cycle are a merit, and cycles per instruction a cost.
            _ if is_in(COSTS, what) && !is_in(COSTS, per) => Some(Self::LowerIsBetter),
            _ => None,
        }
    }

    /// A change, with its sign set so that more is worse.
    pub(crate) fn harm(self, change: f64) -> f64 {
        if self == Self::LowerIsBetter { change } else { -change }
    }
}

fn is_in(words: &str, word: &str) -> bool {
    let word = word.trim();
    let singular = word.strip_suffix('s').filter(|singular| singular.len() > 2);
    words.split_whitespace().any(|known| known == word || Some(known) == singular)
}
