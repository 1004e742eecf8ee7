/// Why a pattern cannot be handed down to a child.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TemplateError {
    /// There is nowhere to put the name.
    #[error("it has no %s for the name")]
    NoPlaceholder,
    /// There is one name, and several places for it.
    #[error("it has more than one %s")]
    SeveralPlaceholders,
    /// A `%` is followed by neither `s` nor `%`.
    #[error("it has a lone %, which must be written %% in a pattern that is inherited")]
    LonePercent,
}

/// Puts `name` in place of the one `%s` in `template`, escaped as by Python's `re.escape`, and
/// turns each `%%` into `%`.
///
/// ```
/// let filled = trace_extract::fill_template("^%s: (.+)%%$", "Map.get");
/// assert_eq!(filled.as_deref(), Ok(r"^Map\.get: (.+)%$"));
/// ```
pub fn fill_template(template: &str, name: &str) -> Result<String, TemplateError> {
    let mut filled = String::with_capacity(template.len() + name.len() + 4);
    let mut placed = false;
    let mut characters = template.chars();
    while let Some(character) = characters.next() {
        if character != '%' {
            filled.push(character);
            continue;
        }
        match characters.next() {
            Some('%') => filled.push('%'),
            Some('s') if placed => return Err(TemplateError::SeveralPlaceholders),
            Some('s') => {
                placed = true;
                push_escaped(&mut filled, name);
            }
            _ => return Err(TemplateError::LonePercent),
        }
    }
    if placed { Ok(filled) } else { Err(TemplateError::NoPlaceholder) }
}

/// The exact set matters: the pattern appears in error strings that dashboards match.
fn push_escaped(pattern: &mut String, name: &str) {
    for character in name.chars() {
        if "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
}
