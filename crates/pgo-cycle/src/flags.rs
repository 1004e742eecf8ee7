//! The flags of each build, and the variables that carry them.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::{Compiler, Error, Options, Phase, Plan};

/// Else clang says nothing of a function whose source path is spelt differently. Some builds take
/// warnings for errors, and hand the same flags to the linker.
const CLANG_COMPLAINS: [&str; 4] =
    ["-mllvm", "-pgo-warn-missing-function", "-Wno-error=backend-plugin", "-Qunused-arguments"];

/// `profile` is for the last phase.
pub(crate) fn of(compiler: Compiler, phase: Phase, profile: &Path) -> Vec<String> {
    let prefix = if compiler == Compiler::Clang { "-fprofile" } else { "-Cprofile" };
    let complaints =
        CLANG_COMPLAINS.into_iter().filter(|_| compiler == Compiler::Clang).map(str::to_owned);
    match phase {
        Phase::Baseline => Vec::new(),
        Phase::Instrumented => vec![format!("{prefix}-generate")],
        Phase::Optimized => {
            [format!("{prefix}-use={}", profile.display())].into_iter().chain(complaints).collect()
        }
    }
}

/// Whether a path survives being split and quoted by make and by shells.
pub(crate) fn is_plain(path: &Path) -> bool {
    let extra = if cfg!(windows) { r"/._-+:\~" } else { "/._-+" };
    path.to_str()
        .is_some_and(|path| path.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c)))
}

/// Refuses now what would fail a later build in the compiler's or the shell's words.
pub(crate) fn check_paths(plan: &Plan) -> Result<(), Error> {
    let temporary = tempfile::env::temp_dir();
    let (path, cause) = if plan.binary.to_str().is_none() {
        (plan.binary.clone(), "it is not UTF-8, so it cannot go into a command")
    } else if !is_plain(&plan.work_folder) && !is_plain(&temporary) {
        let cause = "the profile's path goes into the build's flags, so this or the work folder \
            must have only letters, digits and / . _ - +; set TMPDIR";
        (temporary, cause)
    } else {
        return Ok(());
    };
    Err(Error::Path { path, cause })
}

/// `rustflags` are those that Cargo would use without us.
pub(crate) fn variables(
    plan: &Plan,
    options: &Options,
    phase: Phase,
    flags: &[String],
    rustflags: &[String],
) -> Vec<(OsString, Option<OsString>)> {
    let mut variables =
        vec![("PGO_PHASE", phase.to_string().into()), ("PGO_FLAGS", flags.join(" ").into())];
    let added_to = |name, usual: &str| {
        let own = options.variable(name).unwrap_or(usual.into());
        (name, [own, flags.join(" ").into()].join(OsStr::new(" ")))
    };
    match plan.compiler {
        _ if plan.build.takes_flags_itself() => {}
        // Setting these at all takes the place of a build system's own -O2.
        Compiler::Clang => variables.extend([
            added_to("CFLAGS", "-O2"),
            added_to("CXXFLAGS", "-O2"),
            added_to("LDFLAGS", ""),
        ]),
        Compiler::Cargo => variables
            .push(("CARGO_ENCODED_RUSTFLAGS", [rustflags, flags].concat().join("\x1f").into())),
        Compiler::Rustc => {}
    }
    variables.into_iter().map(|(name, value)| (name.into(), Some(value))).collect()
}
