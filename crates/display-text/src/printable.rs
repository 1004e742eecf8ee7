use std::borrow::Cow;

/// Returns `text` with its control characters written as escapes, so that a name from a user's
/// file cannot add a line, move the cursor or reorder what is around it.
///
/// ```
/// assert_eq!(display_text::printable("a\n\x1b[2Jé"), r"a\n\u{1b}[2Jé");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(acts_on_display) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if acts_on_display(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

pub(crate) fn acts_on_display(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
