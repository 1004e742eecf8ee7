//! Numbers, as reports write them.

/// Writes a number with four significant digits, or with all those before its point.
pub fn rounded(value: f64) -> String {
    let size = value.abs();
    if size == 0.0 {
        "0".to_owned()
    } else if (1e-4..1e15).contains(&size) {
        let decimals = (3.0 - size.log10().floor()).max(0.0) as usize;
        format!("{value:.decimals$}")
    } else {
        format!("{value:.3e}")
    }
}

/// A ratio as a change, such as `+4.2%`. Small ones get a second decimal.
pub fn percent_change(ratio: f64) -> String {
    let change = 100.0 * (ratio - 1.0);
    match change.abs() {
        0.0 => "0%".to_owned(),
        ..0.995 => format!("{change:+.2}%"),
        ..999.95 => format!("{change:+.1}%"),
        _ => format!("×{}", rounded(ratio)),
    }
}

pub(crate) fn signed(value: f64) -> String {
    if value > 0.0 { format!("+{}", rounded(value)) } else { rounded(value) }
}

/// A fraction that a user gave in percent, without the noise of having been divided.
pub fn as_given(fraction: f64) -> String {
    format!("{}%", (fraction * 1e10).round() / 1e8)
}

/// A count with commas between its thousands.
pub(crate) fn grouped(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), count % 1000),
    }
}

/// The multiple of a trace's units that its values are shown in. Harnesses' values are all stored
/// in nanoseconds and bytes, and nobody reads `1500000000 ns`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scale {
    /// Its name.
    pub units: String,
    /// How many of the trace's own units it is.
    pub size: f64,
}

impl Scale {
    /// One in which `typical` has at most four digits before its point.
    pub fn fitting(units: &str, typical: f64) -> Self {
        let (what, per) = units.split_at(units.find('/').unwrap_or(units.len()));
        let names: &[&str] = match what {
            "ns" => &["ns", "µs", "ms", "s"],
            "B" => &["B", "kB", "MB", "GB", "TB"],
            _ => &[what],
        };
        let (mut place, mut size) = (0, 1.0);
        while place + 1 < names.len() && typical.abs() / size >= 1e4 {
            place += 1;
            size *= 1e3;
        }
        Self { units: format!("{}{per}", names[place]), size }
    }

    /// A value in the trace's own units, in these.
    pub fn show(&self, value: f64) -> String {
        rounded(value / self.size)
    }
}
