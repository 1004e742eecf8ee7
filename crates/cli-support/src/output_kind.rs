use std::path::Path;

/// What a tool writes to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the glossary has each")]
pub enum OutputKind {
    Results,
    Journal,
    Page,
    Profile,
    Timeline,
    Pickle,
    RecoveredTrace,
}

impl OutputKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Results => "results file",
            Self::Journal => "journal",
            Self::Page => "report page",
            Self::Profile => "merged profile",
            Self::Timeline => "timeline",
            Self::Pickle => "report pickle",
            Self::RecoveredTrace => "recovered trace",
        }
    }

    /// Whether the file at `path`, which begins with `start`, is an earlier output of this kind or
    /// a mere placeholder.
    pub(crate) fn may_replace(self, path: &Path, start: &[u8]) -> bool {
        let text = text_file::decode(start);
        let text = text.trim();
        let (is_same_kind, extension) = match self {
            Self::Results => {
                let key = first_key(text);
                (matches!(key, Some("traces" | "errors" | "runnables" | "perfwright")), "json")
            }
            // A journal is only ever added to, and checks that itself.
            Self::Journal => return true,
            Self::Page => (text.contains(PAGE_POLICY), "html"),
            Self::Profile => (start.starts_with(b"\xfflprofi\x81"), "profdata"),
            Self::Timeline => (first_key(text) == Some("displayTimeUnit"), "json"),
            // A trace that a program wrote itself has events that the buffer's file does not.
            Self::RecoveredTrace => {
                (start.starts_with(b"\n") && text.contains("recovered by gpu-trace"), "pftrace")
            }
            Self::Pickle => {
                // The second key is in torchfrtrace's output, and in no dump.
                let has_key = text.contains("format_version") || text.contains("host_name");
                (start.starts_with(b"\x80") && has_key, "pkl")
            }
        };
        let name_fits = path.extension().is_none_or(|own| own == extension);
        is_same_kind || text.is_empty() || (name_fits && is_placeholder(text))
    }
}

/// Every page of ours has it, since none loads anything.
const PAGE_POLICY: &str = r#"content="default-src 'none'; style-src 'unsafe-inline'""#;

fn first_key(json: &str) -> Option<&str> {
    let key = json.strip_prefix('{')?.trim_start().strip_prefix('"')?;
    key.split('"').next()
}

/// Such as `{}` or `no results yet`, which a script leaves in case the tool fails.
fn is_placeholder(text: &str) -> bool {
    text.len() < 80 && text.chars().all(|it| it.is_ascii_alphanumeric() || " .-{}[]".contains(it))
}
