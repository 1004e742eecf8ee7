//! clang's driver adds the options in a variable to its own, whoever calls it and by whatever path.

use std::path::Path;

use super::{VALUE_COUNTERS, WARN_OF_MISSING};
use crate::options::{Variable, variable};
use crate::{Build, Options, Phase};

const OVERRIDE: &str = "CCC_OVERRIDE_OPTIONS";

pub(super) fn flags(build: Build, profile: &Path) -> Vec<String> {
    let mut flags = match build.phase() {
        Phase::Baseline => Vec::new(),
        Phase::Instrumented => vec!["-fprofile-generate".to_owned()],
        // Some builds take warnings for errors.
        Phase::Optimized => vec![
            format!("-fprofile-use={}", profile.display()),
            "-Wno-error=backend-plugin".to_owned(),
        ],
    };
    if build.has_lto() {
        flags.push("-flto=thin".to_owned());
        if cfg!(target_os = "linux") {
            flags.push("-fuse-ld=lld".to_owned());
        }
    }
    flags
}

/// What must not be given twice, or pass through libtool, so it never goes into `{flags}`.
pub(super) fn driver_flags(build: Build) -> Vec<String> {
    // The same flags go to calls that only assemble or link.
    let mut flags = vec!["-Qunused-arguments".to_owned()];
    match build.phase() {
        Phase::Baseline => {}
        Phase::Instrumented => flags.push(format!("-Wp,-mllvm,{VALUE_COUNTERS}")),
        Phase::Optimized => flags.push(format!("-Wp,-mllvm,{WARN_OF_MISSING}")),
    }
    flags
}

pub(super) fn override_variable(build: Build, flags: &[String], options: &Options) -> Variable {
    // A `#` at the start keeps the driver from reporting each change.
    let mut value = options.variable(OVERRIDE).filter(|own| !own.is_empty()).unwrap_or("#".into());
    for flag in flags.iter().chain(&driver_flags(build)) {
        value.push(format!(" +{flag}"));
    }
    variable(OVERRIDE, value)
}
