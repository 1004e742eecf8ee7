use display_text::printable;
use pgo::Share;

/// Each input's part in a profile, or nothing if there are none.
pub(crate) fn table<'a>(shares: impl Iterator<Item = (&'a str, Share)>) -> String {
    let lines = shares.map(|(name, share)| {
        format!(
            "{:>6.1}%  {:>15}  {:>8}  {}\n",
            100.0 * share.fraction,
            share.counts,
            share.weight,
            printable(name)
        )
    });
    let lines: String = lines.collect();
    if lines.is_empty() {
        lines
    } else {
        format!("{:>7}  {:>15}  {:>8}  Workload\n{lines}", "Share", "Counts", "Weight")
    }
}

/// How much of a profile no longer fits, from two shares of its counts.
pub(crate) fn staleness(changed: f64, absent: f64) -> String {
    let [all, changed, absent] = [changed + absent, changed, absent].map(|share| 100.0 * share);
    format!(
        "{all:.1}% of the counts: {changed:.1}% in changed functions, and {absent:.1}% in ones that the binary lacks"
    )
}
