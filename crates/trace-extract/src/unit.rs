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
const COUNTED: [&str; 10] = [
    "B byte bytes Bytes",
    "b bit bits",
    "ops op Ops",
    "Hz",
    "bps",
    "flops FLOPS Flops FLOP flop",
    "items item",
    "elem elems",
    "chars char",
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

/// The units that all multiples of `units` convert to, and the factor that does so. A time becomes
/// nanoseconds, a size bytes, and a rate one per second. What is not known stays as it is.
///
/// ```
/// use trace_extract::in_base_units;
///
/// assert_eq!(in_base_units("µs/op"), ("ns/op".to_owned(), 1e3));
/// assert_eq!(in_base_units("KiB/ms"), ("B/s".to_owned(), 1024e3));
/// assert_eq!(in_base_units("stars"), ("stars".to_owned(), 1.0));
/// ```
pub fn in_base_units(units: &str) -> (String, f64) {
    let parts = ["/", " per "].into_iter().find_map(|per| units.split_once(per));
    let (what, per) = parts.unwrap_or((units, ""));
    let amount = Unit::of(what);
    let (name, factor) = match amount.seconds() {
        // A lone `m` is more often metres or a prefix.
        _ if what.trim() == "m" => ("m", 1.0),
        Some(seconds) if seconds >= 1e-9 => ("ns", (seconds * 1e9).round()),
        Some(seconds) => ("ns", seconds * 1e9),
        None if amount.base.is_empty() && amount.is_known => ("1", amount.scale),
        None if amount.is_known => (amount.base.as_str(), amount.scale),
        None => (what.trim(), 1.0),
    };
    match Unit::of(per).seconds() {
        _ if per.is_empty() => (name.to_owned(), factor),
        Some(seconds) => (format!("{name}/s"), factor / seconds),
        None => (format!("{name}/{}", per.trim()), factor),
    }
}
