//! How deep JSON5 nests, found without the recursion that its parser needs.

/// The most brackets and braces that are open at once, outside strings and comments.
pub(super) fn deepest(text: &str) -> usize {
    let (mut depth, mut deepest) = (0_usize, 0);
    let mut rest = text.chars();
    while let Some(character) = rest.next() {
        match character {
            '[' | '{' => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            '"' | '\'' => {
                while rest.find(|&next| next == character || next == '\\') == Some('\\') {
                    rest.next();
                }
            }
            '/' if rest.as_str().starts_with('/') => {
                rest.find(|next| matches!(next, '\n' | '\r' | '\u{2028}' | '\u{2029}'));
            }
            '/' if rest.as_str().starts_with('*') => {
                rest = rest.as_str()[1..].split_once("*/").map_or("", |(_, after)| after).chars();
            }
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
