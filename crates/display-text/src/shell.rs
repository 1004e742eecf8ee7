use std::ffi::OsStr;

use crate::printable::acts_on_display;

/// One word of a command, quoted if a POSIX shell would need that. Characters that act on a
/// terminal are spelt out, so that the line shows all that it does.
///
/// ```
/// use display_text::shell_word;
/// assert_eq!(["--top=3", "A=1", "$x y", ""].map(shell_word), ["--top=3", "'A=1'", "'$x y'", "''"]);
/// assert_eq!(shell_word("a\rb"), r#"a"$(printf '\015')"b"#);
/// ```
pub fn shell_word(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    // `shlex` would quote each `--flag=value`, which no shell takes for an assignment.
    if word.starts_with('-')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=./".contains(c))
    {
        return word.into_owned();
    }
    if word.is_empty() {
        return quoted("");
    }
    let is_hidden = |character: char| acts_on_display(character) && !"\n\t".contains(character);
    let mut shown = String::new();
    for piece in word.split_inclusive(is_hidden) {
        let plain = piece.strip_suffix(is_hidden).unwrap_or(piece);
        if !plain.is_empty() {
            shown += &quoted(plain);
        }
        for byte in piece[plain.len()..].bytes() {
            shown += &format!(r#""$(printf '\{byte:03o}')""#);
        }
    }
    shown
}

fn quoted(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}
