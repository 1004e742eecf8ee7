//! What a CI service or a container's runtime puts before each line of a log.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;

/// So many lines, from all over the text, decide whether it has prefixes.
const SAMPLE: usize = 16;

static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) ^(?:
          [\w.-]+[-_]\d+\x20+\|                # docker compose
        | \[pod/[^\]]+\]                       # kubectl
        | (?:[^\t]*\t[^\t]*\t)?\x{feff}?       # gh's job and step
          \[?(?:\d{4}-\d\d-\d\dT)?\d\d:\d\d:\d\d(?:\.\d+)?Z?\]?
          (?:\x20\d\d[OE]\+?)?                 # GitLab's stream
        )(?:\x20|$)";
    Regex::new(pattern).expect("it is valid")
});

pub(crate) fn without(text: &str) -> Cow<'_, str> {
    let lines = Vec::from_iter(text.lines());
    let sample = lines.iter().step_by(lines.len() / SAMPLE + 1);
    if 2 * sample.clone().filter(|line| PREFIX.is_match(line)).count() <= sample.count() {
        return text.into();
    }
    let rest = lines.iter().map(|line| &line[PREFIX.find(line).map_or(0, |it| it.end())..]);
    String::from_iter(rest.flat_map(|line| [line, "\n"])).into()
}
