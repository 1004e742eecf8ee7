/// A count with its noun, such as `1 run` or `2 runs`. The noun's plural must be a regular one.
///
/// ```
/// assert_eq!([0, 1].map(|count| text_file::counted(count, "run")), ["0 runs", "1 run"]);
/// ```
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
