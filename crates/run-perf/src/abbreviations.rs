//! V8's runner takes any unambiguous start of a flag. Only its own flags take part in that here,
//! so that no flag of ours can change what an old command line means.

use std::ffi::{OsStr, OsString};

use clap::CommandFactory;
use clap::error::ErrorKind;

use crate::flags::Flags;

const V8_FLAGS: [&str; 25] = [
    "affinitize",
    "arch",
    "binary-override-path",
    "buildbot",
    "checked-warmup",
    "confidence-level",
    "cpu-governor",
    "d8",
    "d8-path",
    "device",
    "dry-run",
    "dump-logcats-to",
    "extra-flags",
    "filter",
    "help",
    "json-test-results",
    "json-test-results-secondary",
    "max-total-duration",
    "noaslr",
    "outdir",
    "outdir-secondary",
    "prioritize",
    "repeat",
    "run-count",
    "verbose",
];

/// Returns the arguments with each abbreviated flag written out.
pub(crate) fn expand(
    args: impl IntoIterator<Item = OsString>,
) -> Result<Vec<OsString>, clap::Error> {
    let mut args: Vec<OsString> = args.into_iter().collect();
    let mut command = Flags::command();
    if args.get(1).is_some_and(|first| first == "help" || command.find_subcommand(first).is_some())
    {
        return Ok(args);
    }
    let mut rest = args.iter_mut().skip(1);
    while let Some(arg) = rest.next().filter(|arg| *arg != "--") {
        // Any text after `=` is a path or a value, and is kept as it is where that is possible.
        let text = arg.to_string_lossy().into_owned();
        let Some(flag) = text.strip_prefix("--") else { continue };
        let (name, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
        let meant: Vec<&str> = V8_FLAGS.into_iter().filter(|full| full.starts_with(name)).collect();
        let full = match meant[..] {
            [full] => full,
            [_, _, ..] if !meant.contains(&name) => {
                let message =
                    format!("--{name} is ambiguous: it could be --{}", meant.join(" or --"));
                return Err(command.error(ErrorKind::UnknownArgument, message));
            }
            _ => name,
        };
        if full != name && OsStr::new(&text) == *arg {
            *arg = format!("--{full}{value}").into();
        }
        // Its value is the engine's flag, not ours.
        if matches!(full, "extra-flags" | "extra-flags-secondary") && value.is_empty() {
            rest.next();
        }
    }
    Ok(args)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(line: &str) -> String {
        match expand(std::iter::once("run-perf").chain(line.split(' ')).map(OsString::from)) {
            Ok(args) => args[1..].join(OsStr::new(" ")).into_string().unwrap(),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn only_v8s_flags_are_abbreviated() {
        let cases = [
            ("--p --d8- a --ver --run=2", "--prioritize --d8-path a --verbose --run-count=2"),
            ("--outdir a --outdir-s b --d8 c", "--outdir a --outdir-secondary b --d8 c"),
            ("--extra --no --no", "--extra-flags --no --noaslr"),
            ("--qui --version -- --no", "--qui --version -- --no"),
            ("--extra-flags-secondary --no", "--extra-flags-secondary --no"),
            ("list --f x", "list --f x"),
        ];
        for (line, expected) in cases {
            assert_eq!(expanded(line), expected);
        }
        assert!(
            expanded("--json x")
                .contains("could be --json-test-results or --json-test-results-secondary")
        );
    }

    #[test]
    fn every_flag_of_v8s_is_ours() {
        Flags::command().debug_assert();
        for flag in V8_FLAGS {
            let refusal = Flags::command()
                .try_get_matches_from(["run-perf", &format!("--{flag}")])
                .unwrap_err();
            assert_ne!(refusal.kind(), ErrorKind::UnknownArgument, "{flag}");
        }
    }
}
