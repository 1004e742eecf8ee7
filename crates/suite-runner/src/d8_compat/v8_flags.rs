use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use supervise::{CancelToken, Ending, Invocation};

/// The flags that one node's V8 knows, and for each whether it takes a value.
pub(super) struct V8Flags(HashMap<String, bool>);

impl V8Flags {
    pub(super) fn of(node: &Path) -> Result<Self, String> {
        let mut invocation = Invocation::new(node, ["--v8-options"]);
        invocation.timeout = Some(Duration::from_secs(60));
        let output =
            supervise::run(&invocation, &CancelToken::new()).map_err(|error| error.to_string())?;

        if let ending @ Ending::TimedOut(_) = output.ending {
            return Err(format!("{} --v8-options {ending}", node.display()));
        }
        // Each entry reads `--name (purpose)`, and on a later line `type: bool  default: ...`.
        let mut flags = HashMap::new();
        let mut name = None;
        for line in String::from_utf8_lossy(&output.stdout).lines().map(str::trim) {
            if line.starts_with("--") {
                name = line.split(' ').next().map(canonical);
            } else if let Some(kind) = line.strip_prefix("type: ")
                && let Some(name) = name.take()
            {
                flags.insert(name, !kind.starts_with("bool") && !kind.starts_with("maybe_bool"));
            }
        }
        if flags.is_empty() {
            return Err(format!(
                "{} is not node: it lists no flags for --v8-options",
                node.display()
            ));
        }
        Ok(Self(flags))
    }

    pub(super) fn contains(&self, flag: &str) -> bool {
        let name = canonical(flag);
        let negated = name.strip_prefix("no").map(|rest| rest.trim_start_matches('-'));
        self.0.contains_key(&name) || negated.is_some_and(|name| self.0.contains_key(name))
    }

    /// Whether the flag's value must be the next argument.
    pub(super) fn awaits_value(&self, flag: &str) -> bool {
        !flag.contains('=') && self.0.get(&canonical(flag)) == Some(&true)
    }
}

fn canonical(flag: &str) -> String {
    flag.trim_start_matches('-').split('=').next().unwrap_or_default().replace('_', "-")
}
