//! Units as benchmarks print them: `µs`, `MiB/s`, `k ops/sec`.

const TIMES: [(&str, f64); 7] = [
    ("ps", 1e-12),
    ("ns nsec nsecs nanosecond nanoseconds", 1e-9),
    ("us µs μs usec usecs microsecond microseconds", 1e-6),
    ("ms msec msecs millisecond milliseconds", 1e-3),
    ("s sec secs second seconds", 1.0),
    ("m min mins minute minutes", 60.0),
    ("h hr hrs hour hours", 3600.0),
];
const PREFIXES: [(&str, f64); 9] = [
    ("Ki", 1024.0),
    ("Mi", 1_048_576.0),
    ("Gi", 1_073_741_824.0),
    ("Ti", 1_099_511_627_776.0),
    ("k", 1e3),
    ("K", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
];
/// What can follow a prefix. The first name of each is the one that stands for it.
const COUNTED: [&str; 9] = [
    "B byte bytes",
    "b bit bits",
    "ops op Ops",
    "Hz",
    "bps",
    "flops FLOPS Flops FLOP flop",
    "items item",
    "elem elems",
    "cycles cycle",
];

/// A multiple of a base unit.
#[derive(Debug, PartialEq)]
pub(crate) struct Unit {
    base: String,
    scale: f64,
    /// Whether it is surely a unit, and not just the next word.
    pub(crate) is_known: bool,
}

impl Unit {
    pub(crate) fn of(text: &str) -> Self {
        let text: String = text.split_whitespace().collect();
        let Some((what, per)) = text.split_once('/') else { return Self::simple(&text) };
        let (what, per) = (Self::simple(what), Self::simple(per));
        Self {
            base: format!("{}/{}", what.base, per.base),
            scale: what.scale / per.scale,
            is_known: what.is_known || per.is_known,
        }
    }

    fn simple(text: &str) -> Self {
        let known = |base: &str, scale| Self { base: base.to_owned(), scale, is_known: true };
        if let Some((_, scale)) = TIMES.iter().find(|(names, _)| has(names, &text.to_lowercase()))
            && text != "M"
        {
            return known("s", *scale);
        }
        for (prefix, scale) in [("", 1.0)].into_iter().chain(PREFIXES) {
            let Some(rest) = text.strip_prefix(prefix) else { continue };
            if let Some(names) = COUNTED.iter().find(|names| has(names, rest)) {
                return known(names.split(' ').next().unwrap_or_default(), scale);
            } else if rest.is_empty() && !prefix.is_empty() {
                return known("", scale);
            }
        }
        Self { base: text.to_owned(), scale: 1.0, is_known: false }
    }

    /// What turns a value in this unit into one in `target`, if they measure the same thing.
    pub(crate) fn factor_to(&self, target: &Self) -> Option<f64> {
        // A bare `k` or `M` multiplies whatever the target counts.
        let is_multiplier = self.base.is_empty() && target.scale == 1.0;
        (self.base == target.base || is_multiplier).then(|| self.scale / target.scale)
    }

    /// Its length in seconds, if it is a time.
    pub(crate) fn seconds(&self) -> Option<f64> {
        (self.base == "s").then_some(self.scale)
    }

    /// Whether one of the two is a time, perhaps per operation, and the other a rate.
    pub(crate) fn is_inverse_of(&self, other: &Self) -> bool {
        let is_time = |unit: &Self| unit.base == "s" || unit.base.starts_with("s/");
        let is_rate =
            |unit: &Self| unit.base == "Hz" || (unit.base.ends_with("/s") && !is_time(unit));
        (is_time(self) && is_rate(other)) || (is_rate(self) && is_time(other))
    }

    /// A text that is the same for every spelling of this unit.
    pub(crate) fn key(&self) -> String {
        format!("{:e} {}", self.scale, self.base)
    }
}

fn has(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}
