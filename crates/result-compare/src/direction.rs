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
const SIZES: &str = "b kb mb gb tb kib mib gib tib bit byte kilobyte megabyte gigabyte kbyte mbyte \
    kbit mbit gbit sizeinbytes";
/// Effort that is spent. A faster program also spends more of it in a second.
const EFFORTS: &str = "cycle instruction insn alloc allocation malloc j mj joule branch branches \
    miss misses mispredict misprediction fault switch switches migration stall syscall gc pause deopt";
/// Fewer of these is better, however they are counted.
const MISHAPS: &str =
    "error failure fail timeout retry retries drop dropped crash crashes exception";
const MERITS: &str = "score point hz khz mhz ghz fps rps qps tps iops rpm bps kbps mbps gbps mips \
    flops mflops gflops tflops throughput";
/// Work that is done, of which more in a second is better. With none, the rate is `1/s`.
const WORK: &str = "1 k m g op ops operation run iter iteration it loop call item elem element req \
    request response query queries transaction txn tx token tok frame image img sample step batch \
    batches row record line message msg event packet pkt task job doc document file page node key \
    word char pixel hash hashes flop read write insert lookup connection inference sequence seq example";

impl Direction {
    /// Reads it from units such as `ms`, `score`, `MB/s` or `ns per op`, in any case.
    /// Units that it does not know have none.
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
        let (what, per) = (what.trim(), per.trim());
        if is_in(TIMES, per) { Self::of_rate(what) } else { Self::of_amount(what, per) }
    }

    fn of_rate(what: &str) -> Option<Self> {
        let has_word = |list| words(what).any(|word| is_in(list, word));
        let unprefixed = what.strip_prefix(['k', 'm', 'g', 't']).unwrap_or(what);
        if has_word(MISHAPS) || what.contains("failed") {
            Some(Self::LowerIsBetter)
        } else if has_word(EFFORTS) || words(what).any(|word| word.starts_with("alloc")) {
            None
        } else if has_word(WORK) || has_word(SIZES) || has_word(MERITS) || is_in(WORK, unprefixed) {
            Some(Self::HigherIsBetter)
        } else {
            None
        }
    }

    fn of_amount(what: &str, per: &str) -> Option<Self> {
        // The last word says what is counted, as in `L1-dcache-load-misses`.
        let counted = words(what).last().unwrap_or_default();
        let is_cost = |word| is_in(SIZES, word) || is_in(EFFORTS, word) || is_in(MISHAPS, word);
        if is_in(TIMES, counted) {
            Some(Self::LowerIsBetter)
        } else if is_in(MERITS, what) {
            Some(Self::HigherIsBetter)
        } else {
            // Instructions per cycle are a merit, and cycles per instruction a cost.
            (is_cost(counted) && !is_cost(per)).then_some(Self::LowerIsBetter)
        }
    }

    /// A change, with its sign set so that more is worse.
    pub fn harm(self, change: f64) -> f64 {
        if self == Self::LowerIsBetter { change } else { -change }
    }
}

/// perf adds a modifier after a colon, as in `cycles:u`.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let text = text.split(':').next().unwrap_or_default();
    text.split([' ', '-', '_']).filter(|word| !word.is_empty())
}

fn is_in(words: &str, word: &str) -> bool {
    let singular = word.strip_suffix('s').filter(|singular| singular.len() > 2);
    words.split_whitespace().any(|known| known == word || Some(known) == singular)
}
