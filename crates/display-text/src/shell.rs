use std::ffi::OsStr;

/// One word of a command, quoted if a POSIX shell would need that.
///
/// ```
/// use display_text::shell_word;
/// assert_eq!(["--top=3", "A=1", "$x y", ""].map(shell_word), ["--top=3", "'A=1'", "'$x y'", "''"]);
/// ```
pub fn shell_word(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    // `shlex` would quote each `--flag=value`, which no shell takes for an assignment.
    if word.starts_with('-')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=./".contains(c))
    {
        return word.into_owned();
    }
    shlex::Quoter::new().allow_nul(true).quote(&word).unwrap_or_default().into_owned()
}
