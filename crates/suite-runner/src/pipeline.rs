//! Makes a shell's line fail when an early stage of a pipeline does, or a command is not found.
//!
//! `pipefail` would also fail `yes | head`, and change what `&&` runs after it. So bash looks at
//! each stage's code between commands, and leaves the line's own logic alone.

use std::ffi::OsString;

use supervise::{Invocation, find_tool};

use crate::Options;
use crate::preflight::Findings;

/// 141 is SIGPIPE, which only says that a later stage had read enough.
const CHECKS: &str = concat!(
    r#"_stages() { while [ $# -gt 1 ]; do case $1 in 0|141) ;; *) _failed=$1;; esac; shift; done; }; "#,
    r#"trap '_code=$? _codes=("${PIPESTATUS[@]}"); _stages "${_codes[@]}"; "#,
    r#"[ -z "${_failed-}" ] || echo "A stage of a pipeline exited with code $_failed. If that is fine, write it as (STAGE || true)." >&2; "#,
    r#"exit "${_failed:-$_code}"' EXIT; "#,
    r#"trap '_stages "${PIPESTATUS[@]}"' DEBUG; "#,
);
/// With these, bash reads a line as `sh` does.
const AS_SH: [&str; 3] = ["--posix", "-O", "xpg_echo"];

/// A shell's start takes time, so every side gets the checks if one has a pipeline.
pub(crate) fn check_stages(
    commands: &mut [Invocation],
    options: &Options,
    findings: &mut Findings,
) {
    if !commands.iter().any(|command| line_of(command).is_some_and(has_pipeline)) {
        return;
    }
    let bash = find_tool("bash".as_ref(), options.variable("PATH").unwrap_or("/bin".as_ref()));
    for command in commands {
        let Some(line) = line_of(command) else { continue };
        let script = OsString::from(format!("{CHECKS}{line}"));
        let shell = command.program.file_name().unwrap_or_default();
        match &bash {
            _ if shell == "bash" => command.args[1] = script,
            Some(bash) if shell == "sh" || shell == "dash" => {
                command.args[1] = script;
                command.args.splice(..0, AS_SH.map(OsString::from));
                command.program.clone_from(bash);
            }
            _ => findings.warning(
                "a failure in an early stage of a pipeline will go unseen: only bash tells of it"
                    .to_owned(),
                None,
            ),
        }
    }
}

/// Whether a shell complained of a command that it could not find, as in `sortt data; rm out`.
pub(crate) fn lacks_a_command(stderr: &str) -> bool {
    stderr.lines().any(|line| {
        let speaker = line.split(':').next().unwrap_or_default();
        speaker.ends_with("sh")
            && (line.ends_with(": not found") || line.ends_with(": command not found"))
    })
}

fn line_of(command: &Invocation) -> Option<&str> {
    let is_shell = command.program.to_string_lossy().ends_with("sh");
    match &command.args[..] {
        [flag, line, ..] if is_shell && flag == "-c" => line.to_str(),
        _ => None,
    }
}

/// A quoted bar counts too, which costs only the checks.
fn has_pipeline(line: &str) -> bool {
    line.replace("||", "").contains('|')
}
