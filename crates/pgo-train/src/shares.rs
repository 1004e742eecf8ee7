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
