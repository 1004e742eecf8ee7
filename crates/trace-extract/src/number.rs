/// Reads a number as Python's `float` does: with white space around it, and `_` between digits.
/// The result may be infinite or NaN.
///
/// ```
/// assert_eq!(trace_extract::parse_number(" 1_000.\r"), Some(1000.0));
/// assert_eq!(trace_extract::parse_number("1,5"), None);
/// ```
pub fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim();
    if let Ok(number) = text.parse() {
        return Some(number);
    }
    let mut plain = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '_' if plain.ends_with(|before: char| before.is_ascii_digit())
                && characters.peek().is_some_and(char::is_ascii_digit) => {}
            '0'..='9' | '+' | '-' | '.' | 'e' | 'E' => plain.push(character),
            _ => return None,
        }
    }
    plain.parse().ok()
}
