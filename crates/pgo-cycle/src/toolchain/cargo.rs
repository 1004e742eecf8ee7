//! Under Cargo, rustc takes flags from a variable, and the `cc` crate takes its compiler from one.

use std::fs;
use std::path::Path;

use display_text::shell_word;

use super::clang;
use crate::cargo::Settings;
use crate::cycle::Cycle;
use crate::options::{Variable, variable};
use crate::{Build, Error, Phase, Product};

impl Cycle<'_> {
    pub(super) fn cargo_variables(
        &self,
        build: Build,
        profile: &Path,
        flags: &[String],
    ) -> Result<Vec<Variable>, Error> {
        let arguments = match &self.plan.binary {
            Product::Cargo(artifact) => &artifact.settings[..],
            Product::File(_) => &[],
        };
        let settings = Settings::probe(&self.plan.folder, arguments, self.options, self.cancel)?;
        let rustflags = [&settings.rustflags, flags].concat().join("\x1f");
        let mut variables = vec![variable("CARGO_ENCODED_RUSTFLAGS", rustflags)];
        // C takes no part in rustc's LTO.
        let c_build = match build.phase() {
            Phase::Instrumented if cfg!(unix) => Build::Instrumented,
            Phase::Optimized if cfg!(unix) => Build::Pgo,
            _ => return Ok(variables),
        };
        let c_flags = [clang::flags(c_build, profile), clang::driver_flags(c_build)].concat();
        for (name, compiler) in [("CC", &settings.c_compiler), ("CXX", &settings.cpp_compiler)] {
            let compiler =
                if Path::new(compiler).is_file() { shell_word(compiler) } else { compiler.clone() };
            if !self.shares_a_runtime(&compiler, &settings) {
                continue;
            }
            let wrapper = self.work_folder.join(if name == "CC" { "clang" } else { "clang++" });
            write_wrapper(&wrapper, &compiler, &c_flags).map_err(Error::writing(&wrapper))?;
            for target in [settings.triple.clone(), settings.triple.replace(['-', '.'], "_")] {
                variables.push(variable(format!("{name}_{target}"), &wrapper));
            }
        }
        Ok(variables)
    }

    /// `compiler` is a line for the shell.
    fn shares_a_runtime(&self, compiler: &str, settings: &Settings) -> bool {
        let question = format!("{compiler} --version");
        let answer =
            self.options.ask(&["/bin/sh", "-c", &question], &self.plan.folder, self.cancel);
        let clang = answer.and_then(|answer| {
            let (vendor, version) = answer.split_once("clang version ")?;
            version.split('.').next()?.parse().ok().filter(|_| !vendor.contains("Apple"))
        });
        clang.zip(settings.llvm).is_some_and(|(clang, rustc)| pgo::share_a_runtime(clang, rustc))
    }
}

/// C for build scripts and macros gets no flags, since their Rust has no runtime for it.
fn write_wrapper(path: &Path, compiler: &str, flags: &[String]) -> std::io::Result<()> {
    let flags = flags.join(" ");
    let script = format!(
        "#!/bin/sh\n\
        case $CARGO_ENCODED_RUSTFLAGS in *-Cprofile-*) exec {compiler} {flags} \"$@\" ;; esac\n\
        exec {compiler} \"$@\"\n"
    );
    fs::write(path, script)?;
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}
