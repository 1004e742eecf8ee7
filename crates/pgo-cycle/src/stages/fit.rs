//! Whether the workloads and the verification run the code that was built.

use std::path::PathBuf;

use pgo::{Input, Recording, TrainOptions};

use crate::building::Built;
use crate::cycle::Cycle;
use crate::profile::{GccFolder, Profile};
use crate::{Error, Work, Workload};

/// Shares of the counts that are from other code. A benchmark's harness has many of its own.
const NOTABLE: f64 = 0.05;
const MOST: f64 = 0.5;
const MOST_FOR_HARNESSES: f64 = 0.95;

const FOR_OUTPUTS: &str = "If the build writes programs or libraries outside the project, list their folders in `outputs`";
const FOR_HARNESSES: &str = "Only code that is compiled in the library or the binary itself counts. \
    Unit tests, and generic or inlined functions, are compiled apart. So is everything if \
    dev-dependencies change the features, or with panic = \"abort\"";

impl Cycle<'_> {
    pub(super) fn check_fit(&mut self, profile: &Profile, built: &Built) -> Result<(), Error> {
        let has_harness = self.plan.workloads.iter().any(|it| matches!(it.work, Work::Cargo(_)));
        if let Some(loaded) = profile.loaded_of(built) {
            self.check_libraries("the training", &loaded, built)?;
            // Another program may train the code that they share.
            let unrun = built
                .instrumented()
                .find(|(path, _)| **path == built.main && !loaded.contains(path));
            let share = unrun.and_then(|(_, binary)| profile.share_of(binary));
            if share.is_some_and(|share| share < NOTABLE)
                && !has_harness
                && !loaded.iter().any(|it| built.is_library(it))
            {
                return Err(Error::Untrained { binary: built.main.clone() });
            }
        }
        let Some(stale) = profile.stale_for(built) else { return Ok(()) };
        let (most, advice) =
            if has_harness { (MOST_FOR_HARNESSES, FOR_HARNESSES) } else { (MOST, FOR_OUTPUTS) };
        let example =
            stale.functions.into_iter().next().unwrap_or("its hottest function".to_owned());
        let finding = Error::OtherCode { share: stale.share, example, advice };
        if stale.share > most {
            return Err(finding);
        } else if stale.share > NOTABLE {
            self.warn(&finding.to_string());
        }
        Ok(())
    }

    /// Fails if a program that ran needs a library of the build, and got another.
    fn check_libraries(
        &self,
        work: &'static str,
        loaded: &[PathBuf],
        built: &Built,
    ) -> Result<(), Error> {
        for program in loaded.iter().filter(|path| !built.is_library(path)) {
            for name in self.libraries_of(program, &[]).keys() {
                let own = built.kept.paths().filter(|path| path.ends_with(name));
                let mut own = Vec::from_iter(own.map(crate::cycle::real_path));
                own.retain(|path| {
                    built.instrumented().any(|(instrumented, _)| instrumented == path)
                });
                if let Some(library) =
                    own.first().filter(|_| !own.iter().any(|it| loaded.contains(it)))
                {
                    return Err(Error::OtherLibrary {
                        work,
                        binary: program.clone(),
                        library: library.clone(),
                    });
                }
            }
        }
        Ok(())
    }

    /// Runs the verification once on the instrumented build, where there is any doubt what it runs.
    /// Returns the build's programs and libraries that it loads, unless that is unknown.
    pub(super) fn loaded_by_verification(
        &mut self,
        built: &Built,
    ) -> Result<Option<Vec<PathBuf>>, Error> {
        let Some(verify) = self.plan.verify.as_ref().filter(|_| self.options.measures) else {
            return Ok(None);
        };
        if verify.work.names_binary() && built.code.len() == 1 && !built.is_library(&built.main) {
            return Ok(Some(vec![built.main.clone()]));
        }
        let mut workload = Workload::new("verify", verify.work.clone());
        workload.timeout = verify.timeout;
        let failed = |cause: pgo::TrainError| Error::Verify(cause.to_string());
        let folder = pgo::raw_folder(&self.sides_folder(), "raw.").map_err(failed)?;
        let own = self.prepare(&workload, built, folder.join("1"))?;
        // What goes wrong with it is for the measuring to report.
        let mut options = TrainOptions::default();
        options.lenient = true;
        let mut warnings = Vec::new();
        let trained = pgo::train(&own, &options, self.cancel, |event| {
            if let pgo::TrainEvent::Warning(message) = event {
                warnings.push(message.to_owned());
            }
        });
        trained.map_err(failed)?;
        let profile = match own.recording {
            Recording::Gcc => GccFolder::read(&Recording::gcc_folder(&own.folder), &self.root)
                .ok()
                .map(Profile::Gcc),
            _ => pgo::merge(&[Input::new(&own.folder)], &self.merging, self.cancel, |_| {})
                .ok()
                .map(Profile::Llvm),
        };
        let _ = std::fs::remove_dir_all(folder);
        let Some(profile) = profile else {
            let is_sure_to_run = verify.work.names_binary() && !built.is_library(&built.main);
            return if is_sure_to_run {
                Ok(None)
            } else {
                Err(Error::VerifiesNothing(warnings.join("; ")))
            };
        };
        let loaded = profile.loaded_of(built);
        self.check_libraries("the verification", loaded.as_deref().unwrap_or_default(), built)?;
        Ok(loaded)
    }
}
