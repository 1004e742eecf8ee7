//! GCC's driver reads a `specs` file from the folders in `LIBRARY_PATH`, and that can add options
//! to its own, whoever calls it and by whatever path.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use regex_lite::Regex;

use crate::cycle::Cycle;
use crate::options::Variable;
use crate::{Build, Error, Phase};

const DRIVER_NAME: &str = r"^(.+-)?(gcc|g\+\+|cc|c\+\+)(-[0-9.]+)?$";
/// Threads lose counts, which the first allows for. `configure` compiles other programs under one name.
const FOR_USE: [&str; 3] =
    ["-fprofile-correction", "-Wno-error=missing-profile", "-Wno-error=coverage-mismatch"];

pub(super) fn flags(build: Build, profile: &Path) -> Vec<String> {
    let mut flags = Vec::new();
    match build.phase() {
        Phase::Baseline => {}
        Phase::Instrumented => flags.push(pgo::GCC_GENERATE.to_owned()),
        Phase::Optimized => {
            flags.push(format!("-fprofile-use={}", profile.display()));
            flags.extend(FOR_USE.map(str::to_owned));
        }
    }
    if build.has_lto() {
        flags.push("-flto=auto".to_owned());
    }
    flags
}

impl Cycle<'_> {
    /// Such a file replaces the driver's own specs, so each GCC gets one, where only it looks.
    pub(super) fn gcc_specs_variable(
        &self,
        flags: &[String],
        scratch: &Path,
    ) -> Result<Variable, Error> {
        let folder = scratch.join("specs-by-target");
        for driver in self.gcc_drivers() {
            let Some((place, specs)) = self.specs_of(&driver.to_string_lossy()) else { continue };
            let path = folder.join(&place).join("specs");
            let text = format!("{}\n\n*self_spec:\n+ {}\n\n", specs.trim_end(), flags.join(" "));
            fs::create_dir_all(folder.join(place))
                .and_then(|()| fs::write(&path, text))
                .map_err(Error::writing(&path))?;
        }
        Ok(self.options.with_folders("LIBRARY_PATH", &[folder]))
    }

    /// Where a driver looks below a folder of libraries, and its specs.
    fn specs_of(&self, driver: &str) -> Option<(PathBuf, String)> {
        let ask = |question| self.options.ask(&[driver, question], &self.plan.folder, self.cancel);
        let built_in = ask("-dumpspecs")?;
        let own_file = PathBuf::from(ask("-print-file-name=specs")?.trim());
        let specs =
            if own_file.is_absolute() { fs::read_to_string(own_file).ok()? } else { built_in };
        Some((Path::new(ask("-dumpmachine")?.trim()).join(ask("-dumpversion")?.trim()), specs))
    }

    /// Those on PATH, and those that the build command, `CC` or `CXX` names.
    fn gcc_drivers(&self) -> BTreeSet<PathBuf> {
        let mut candidates = Vec::new();
        for folder in env::split_paths(&self.options.variable("PATH").unwrap_or_default()) {
            candidates
                .extend(folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()));
        }
        let variables = ["CC", "CXX"].into_iter().filter_map(|name| self.options.variable(name));
        let texts = variables.map(|value| value.to_string_lossy().into_owned());
        for text in texts.chain([self.plan.build.to_string()]) {
            let words = text.split([' ', '=', '"', '\'', ';']);
            candidates.extend(words.map(|word| self.plan.folder.join(word)));
        }
        let name = Regex::new(DRIVER_NAME).expect("the pattern is valid");
        candidates.retain(|path| {
            path.file_name().is_some_and(|own| name.is_match(&own.to_string_lossy()))
                && supervise::is_executable(path)
        });
        candidates.into_iter().collect()
    }
}
