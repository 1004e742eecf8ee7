//! Short words for many things.

/// A count with its noun, such as `1 run` or `2 runs`. The noun's plural must be a regular one.
///
/// ```
/// assert_eq!([0, 1].map(|count| display_text::counted(count, "run")), ["0 runs", "1 run"]);
/// ```
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// At most `shown` of the items, and then one that counts the rest.
///
/// ```
/// assert_eq!(display_text::first_few(1..6, 2), ["1", "2", "and 3 more"]);
/// assert_eq!(display_text::first_few(1..3, 2), ["1", "2"]);
/// ```
pub fn first_few(items: impl ExactSizeIterator<Item: ToString>, shown: usize) -> Vec<String> {
    let rest = (items.len() > shown).then(|| format!("and {} more", items.len() - shown));
    items.take(shown).map(|item| item.to_string()).chain(rest).collect()
}

/// Writes rising numbers as ranges.
///
/// ```
/// assert_eq!(display_text::ranges([0, 1, 2, 4, 6, 7]), "0-2,4,6-7");
/// ```
pub fn ranges(numbers: impl IntoIterator<Item = u32>) -> String {
    let numbers = Vec::from_iter(numbers);
    let spans = numbers.chunk_by(|a, b| a.checked_add(1) == Some(*b)).map(|span| match span {
        [first, .., last] => format!("{first}-{last}"),
        _ => span[0].to_string(),
    });
    Vec::from_iter(spans).join(",")
}
