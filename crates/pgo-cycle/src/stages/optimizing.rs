//! From a profile to a checked, measured and delivered build.

use std::path::{Path, PathBuf};

use display_text::{counted, first_few};

use crate::building::Built;
use crate::cycle::Cycle;
use crate::error::temporary_folder;
use crate::profile::Profile;
use crate::toolchain::is_plain;
use crate::{Answers, Build, Error, Outcome, Phase, Stale};

/// What the earlier stages leave. The instrumented build is still in place.
pub(super) struct Ground {
    pub(super) baseline: Built,
    pub(super) instrumented: Built,
    pub(super) profile: Profile,
    /// Only a saved profile has this.
    pub(super) stale: Option<Stale>,
    pub(super) is_on_training_work: bool,
}

impl Cycle<'_> {
    pub(super) fn optimize(&mut self, mut ground: Ground) -> Result<Outcome, Error> {
        let loaded = self.loaded_by_verification(&ground.instrumented)?;
        let baseline = &ground.baseline;
        let is_lost =
            |path: &&PathBuf| baseline.untouched.contains(*path) && !baseline.kept.contains(path);
        if let Some(path) = loaded.iter().flatten().find(is_lost) {
            return Err(baseline.not_rebuilt(path, "it is left from an earlier build"));
        }
        drop_bystanders(&mut ground.baseline, &ground.instrumented);
        let profile = self.work_folder.join(ground.profile.name());
        ground.profile.save(&profile, &self.root)?;
        let mut candidates = self.build_candidates(&ground, &profile)?;
        let missing_profiles = self.tell_of_missing_profiles(&candidates[0]);

        let answers = self.check_candidates(&ground.baseline, &mut candidates)?;
        let (best, mut verification) =
            self.verify(&ground.baseline, &candidates, loaded.as_deref())?;
        verification.is_on_training_work = ground.is_on_training_work;
        let best = &candidates[best];
        best.kept.put_back()?;

        let mut helpers = ground.profile.loaded_of(&ground.instrumented).unwrap_or_default();
        helpers.extend(loaded.unwrap_or_default());
        self.deliver(&ground.baseline, &helpers, "baseline")?;
        let (binary, companions) = self.deliver(best, &helpers, "profiled")?;
        Ok(Outcome {
            binary,
            companions,
            build: best.build,
            profile,
            verification,
            answers,
            stale: ground.stale,
            missing_profiles,
            tolerated: self.tolerated,
        })
    }

    /// The first is by the profile alone. It is built last, so that the project is left with
    /// object files that any linker reads.
    fn build_candidates(&mut self, ground: &Ground, profile: &Path) -> Result<Vec<Built>, Error> {
        let scratch = temporary_folder()?;
        let mut profile = profile.to_owned();
        if !is_plain(&profile) {
            profile = scratch.path().join(ground.profile.name());
            ground.profile.save(&profile, &self.root)?;
        }
        let mut with_lto = Vec::new();
        for build in [Build::Lto, Build::PgoAndLto].into_iter().filter(|_| self.options.tries_lto) {
            match self.build_candidate(build, ground, &profile) {
                Ok(built) => with_lto.push(built),
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Err(error) => self.warn(&format!("the {build} build is left out, since {error}")),
            }
        }
        let mut candidates = vec![self.build_candidate(Build::Pgo, ground, &profile)?];
        for built in with_lto {
            if built.has_code_of(&ground.baseline) || built.has_code_of(&candidates[0]) {
                self.note(&format!(
                    "the {} build is left out, since LTO did not change the code",
                    built.build
                ));
            } else {
                candidates.push(built);
            }
        }
        Ok(candidates)
    }

    fn build_candidate(
        &mut self,
        build: Build,
        ground: &Ground,
        profile: &Path,
    ) -> Result<Built, Error> {
        if let Profile::Gcc(folder) = &ground.profile {
            folder.clear_access_times(profile, &self.root);
        }
        let mut built = self.build_side(build, profile)?;
        drop_bystanders(&mut built, &ground.instrumented);
        built.check_not_instrumented()?;
        let is_left = |path: &&PathBuf| {
            built.untouched.contains(*path) && ground.baseline.kept.contains(path)
        };
        if let Some(path) = ground.instrumented.instrumented().map(|(path, _)| path).find(is_left) {
            return Err(built.not_rebuilt(path, "it is left from an earlier build"));
        }
        if build.phase() == Phase::Optimized {
            let stale = ground.stale.as_ref().map_or(0.0, |stale| stale.share);
            self.check_use(
                &ground.profile,
                profile,
                stale,
                [&ground.baseline, &ground.instrumented, &built],
            )?;
        }
        Ok(built)
    }

    fn tell_of_missing_profiles(&mut self, built: &Built) -> usize {
        let unknown = &built.complaints.unknown;
        let mut files = Vec::from_iter(unknown.iter().map(|(file, _)| file));
        files.dedup();
        if !unknown.is_empty() {
            self.note(&format!(
                "the compiler found no profile in {} ({}), which is code that training did not load or the linker dropped; see {}",
                counted(unknown.len(), "place"),
                display_text::printable(&first_few(files.into_iter(), 3).join(", ")),
                built.log.display()
            ));
        }
        unknown.len()
    }

    /// Drops a build with LTO that is wrong. If the first is wrong, the cycle fails.
    fn check_candidates(
        &mut self,
        baseline: &Built,
        candidates: &mut Vec<Built>,
    ) -> Result<Answers, Error> {
        let answers = self.check_answers(baseline, &candidates[0])?;
        for built in candidates.split_off(1) {
            match self.check_answers(baseline, &built) {
                Ok(_) => candidates.push(built),
                Err(error @ Error::WrongAnswer { .. }) => {
                    self.warn(&format!("{error}\nThat build is left out"))
                }
                Err(error) => return Err(error),
            }
        }
        Ok(answers)
    }

    /// Returns the copy of the binary, and those of its libraries and `helpers`.
    fn deliver(
        &self,
        built: &Built,
        helpers: &[PathBuf],
        name: &str,
    ) -> Result<(PathBuf, Vec<PathBuf>), Error> {
        let mut kept = built.kept.clone();
        kept.retain(|path| {
            path == built.main || built.is_library(path) || helpers.iter().any(|it| it == path)
        });
        let mut copies = kept.deliver(&self.plan.work_folder.join(name))?;
        let binary = copies.remove(&built.main).unwrap_or_default();
        Ok((binary, copies.into_values().filter(|path| !path.is_symlink()).collect()))
    }
}

/// Forgets programs that our flags do not reach, such as those with which CMake tries the compiler.
fn drop_bystanders(built: &mut Built, instrumented: &Built) {
    let is_reached = |path: &Path| instrumented.instrumented().any(|(own, _)| own == path);
    let mut bystanders = Vec::from_iter(built.code.keys().cloned());
    bystanders.retain(|path| *path != built.main && !built.is_library(path) && !is_reached(path));
    built.kept.retain(|path| !bystanders.iter().any(|bystander| bystander == path));
    built.code.retain(|path, _| !bystanders.contains(path));
}
