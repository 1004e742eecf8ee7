/// Writes a number with four significant digits, or with all those before its point.
pub(crate) fn rounded(value: f64) -> String {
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
pub(crate) fn percent_change(ratio: f64) -> String {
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
pub(crate) fn as_given(fraction: f64) -> String {
    format!("{}%", (fraction * 1e10).round() / 1e8)
}
