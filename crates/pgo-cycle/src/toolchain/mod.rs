//! What each compiler needs: its flags, and a way to add them to every call of it.

mod cargo;
mod clang;
mod gcc;

use std::path::Path;

use pgo::{Instrumentation, Recording};

use crate::cycle::Cycle;
use crate::options::{Variable, variable};
use crate::{Build, Compiler, Error, Phase, Plan, Product, Workload};

/// LLVM's default of 1 leaves hot indirect calls with no target.
const VALUE_COUNTERS: &str = "-vp-counters-per-site=32";
/// Otherwise LLVM says nothing of a function for which it has no counts.
const WARN_OF_MISSING: &str = "-pgo-warn-missing-function";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Toolchain {
    Clang,
    Gcc,
    Rustc,
}

impl Toolchain {
    pub(crate) fn of(plan: &Plan) -> Result<Self, Error> {
        let is_weighted = plan.balance || plan.workloads.iter().any(|it| it.weight.get() > 1);
        match plan.compiler {
            Compiler::Clang => Ok(Self::Clang),
            Compiler::Cargo | Compiler::Rustc => Ok(Self::Rustc),
            Compiler::Gcc if is_weighted => Err(Error::Unsupported(
                "GCC adds up its counts as the workloads run, so `weight` and `balance` cannot \
                apply; make a workload longer, or list it again",
            )),
            Compiler::Gcc => Ok(Self::Gcc),
        }
    }

    /// `profile` is for the builds that use one.
    pub(crate) fn flags(self, build: Build, profile: &Path) -> Vec<String> {
        match self {
            Self::Clang => clang::flags(build, profile),
            Self::Gcc => gcc::flags(build, profile),
            Self::Rustc => rustc_flags(build, profile),
        }
    }

    pub(crate) fn recording(self, workload: &Workload) -> Recording {
        match self {
            Self::Gcc => Recording::Gcc,
            _ if workload.shared_file => Recording::SharedFile,
            _ => Recording::ByProcess,
        }
    }

    /// For counts that nobody will read.
    pub(crate) fn discarding(self) -> Recording {
        if self == Self::Gcc { Recording::Gcc } else { Recording::SharedFile }
    }

    /// Whether this is how its instrumented builds look.
    pub(crate) fn makes(self, instrumentation: Instrumentation) -> bool {
        match instrumentation {
            Instrumentation::Gcov => self == Self::Gcc,
            Instrumentation::Llvm(_) => self != Self::Gcc,
            _ => false,
        }
    }
}

impl Cycle<'_> {
    /// The changes to a build's environment. They may name files in `scratch`.
    pub(crate) fn build_variables(
        &self,
        build: Build,
        profile: &Path,
        scratch: &Path,
    ) -> Result<Vec<Variable>, Error> {
        let flags = self.toolchain.flags(build, profile);
        let mut variables = vec![
            variable("PGO_PHASE", build.phase().to_string()),
            variable("PGO_FLAGS", flags.join(" ")),
        ];
        if build == Build::Baseline {
            return Ok(variables);
        }
        let unplaced = if self.plan.build.takes_flags_itself() { &[] } else { &flags[..] };
        match self.plan.compiler {
            Compiler::Clang => {
                variables.push(clang::override_variable(build, unplaced, self.options))
            }
            _ if unplaced.is_empty() => {}
            Compiler::Gcc => variables.push(self.gcc_specs_variable(unplaced, scratch)?),
            Compiler::Cargo => variables.extend(self.cargo_variables(build, profile, unplaced)?),
            Compiler::Rustc => {}
        }
        if self.toolchain != Toolchain::Rustc {
            // A cache sees neither flags that come this way, nor what is in the profile.
            variables.push(variable("CCACHE_DISABLE", "1"));
            variables.push(variable("SCCACHE_C_CUSTOM_CACHE_BUSTER", flags.join(" ")));
        }
        Ok(variables)
    }
}

fn rustc_flags(build: Build, profile: &Path) -> Vec<String> {
    let mut flags = match build.phase() {
        Phase::Baseline => Vec::new(),
        Phase::Instrumented => {
            vec!["-Cprofile-generate=.".to_owned(), format!("-Cllvm-args={VALUE_COUNTERS}")]
        }
        Phase::Optimized => vec![
            format!("-Cprofile-use={}", profile.display()),
            format!("-Cllvm-args={WARN_OF_MISSING}"),
        ],
    };
    if build.has_lto() {
        // Cargo's own setting for it would rename every symbol, and the profile would not fit.
        flags.extend(["-Clto=thin", "-Cembed-bitcode=yes"].map(str::to_owned));
    }
    flags
}

/// Whether a path survives being split and quoted by make and by shells.
pub(crate) fn is_plain(path: &Path) -> bool {
    let extra = if cfg!(windows) { r"/._-+:\~" } else { "/._-+" };
    path.to_str()
        .is_some_and(|path| path.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c)))
}

/// Refuses now what would fail a later build in the compiler's or the shell's words.
pub(crate) fn check_paths(plan: &Plan) -> Result<(), Error> {
    let named = match &plan.binary {
        Product::File(path) => path,
        Product::Cargo(_) => &plan.work_folder,
    };
    if named.to_str().is_none() {
        let cause = "it is not UTF-8, so it cannot go into a command";
        return Err(Error::Path { path: named.clone(), cause });
    }
    let temporary = tempfile::env::temp_dir();
    if !is_plain(&plan.work_folder) && !is_plain(&temporary) {
        let cause = "the profile's path goes into the build's flags, so this or the work folder \
            must have only letters, digits and / . _ - +; set TMPDIR";
        return Err(Error::Path { path: temporary, cause });
    }
    Ok(())
}
