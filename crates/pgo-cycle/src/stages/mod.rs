//! The stages, and the ways of running them: all in a row, or each alone.

mod fit;
mod instrumenting;
mod optimizing;
mod training;

use std::fs;
use std::path::{Path, PathBuf};

use pgo::Input;
use side_files::Kept;
use supervise::CancelToken;

use self::optimizing::Ground;
use crate::cycle::Cycle;
use crate::profile::{GccFolder, Profile};
use crate::toolchain::Toolchain;
use crate::{Build, Compiler, Error, Event, Instrumented, Options, Outcome, Plan, Trained, work};

/// Builds a baseline, builds with instrumentation, trains, rebuilds, checks the answers and measures.
/// Each build is judged by the files that it leaves, and not by its flags. After a failure, the
/// project has nothing instrumented in it.
pub fn run(
    plan: &Plan,
    options: &Options,
    cancel: &CancelToken,
    mut on_event: impl FnMut(Event<'_>),
) -> Result<Outcome, Error> {
    let is_on_training_work = verifies_on_training_work(plan)?;
    Cycle::begin(plan, options, cancel, &mut on_event)?.carry_out(|cycle| {
        let baseline = cycle.build_baseline()?;
        let instrumented = cycle.build_instrumented(&cycle.side_folder(Build::Instrumented))?;
        let profile = cycle.train(&instrumented)?;
        let ground = Ground { baseline, instrumented, profile, stale: None, is_on_training_work };
        cycle.optimize(ground)
    })
}

/// The first stage: builds with instrumentation, and keeps what [`train`] needs in the work folder.
pub fn instrument(
    plan: &Plan,
    options: &Options,
    cancel: &CancelToken,
    mut on_event: impl FnMut(Event<'_>),
) -> Result<Instrumented, Error> {
    verifies_on_training_work(plan)?;
    Cycle::begin(plan, options, cancel, &mut on_event)?.carry_out(|cycle| {
        let folder = cycle.instrumented_folder();
        if folder.exists() && !Kept::is_listed(&folder) {
            let cause = "it is not an earlier instrumented build; delete it, or set `work_folder`";
            return Err(Error::Path { path: folder, cause });
        }
        let built =
            cycle.build_instrumented(&folder).inspect_err(|_| _ = fs::remove_dir_all(&folder))?;
        built.kept.save_list(&built.binary)?;
        cycle.clean_up();
        Ok(Instrumented { folder })
    })
}

/// The second stage: trains the kept build, in this checkout or another, and saves the `profile`.
/// It needs no compiler, unless a workload is Cargo's.
pub fn train(
    plan: &Plan,
    profile: &Path,
    options: &Options,
    cancel: &CancelToken,
    mut on_event: impl FnMut(Event<'_>),
) -> Result<Trained, Error> {
    verifies_on_training_work(plan)?;
    if plan.compiler == Compiler::Gcc {
        GccFolder::check_replaceable(profile)?;
    }
    Cycle::begin(plan, options, cancel, &mut on_event)?.carry_out(|cycle| {
        let profile = std::path::absolute(profile).map_err(Error::writing(profile))?;
        cycle.train_kept_build()?.save(&profile, &cycle.root)?;
        Ok(Trained { profile, tolerated: cycle.tolerated })
    })
}

/// The last stage: [`run`] with a saved `profile` in place of the training. The instrumented build
/// then shows how stale that is. For LLVM it is anything that [`pgo::merge`] takes.
pub fn build_from(
    plan: &Plan,
    profile: &Path,
    options: &Options,
    cancel: &CancelToken,
    mut on_event: impl FnMut(Event<'_>),
) -> Result<Outcome, Error> {
    let is_on_training_work = verifies_on_training_work(plan)?;
    Cycle::begin(plan, options, cancel, &mut on_event)?.carry_out(|cycle| {
        let saved = cycle.read_profile(profile)?;
        let baseline = cycle.build_baseline()?;
        let instrumented = cycle.build_instrumented(&cycle.side_folder(Build::Instrumented))?;
        let stale = saved.stale_for(&instrumented);
        let limit = options.most_stale;
        match &stale {
            Some(stale) if stale.share > limit => {
                return Err(Error::Stale {
                    profile: profile.to_owned(),
                    share: stale.share,
                    limit,
                });
            }
            Some(_) => {}
            None => cycle.warn(
                "how stale the profile is cannot be told, since only LLVM's tools read its format",
            ),
        }
        cycle.optimize(Ground {
            baseline,
            instrumented,
            profile: saved,
            stale,
            is_on_training_work,
        })
    })
}

impl Plan {
    /// Where the stages keep the profile between them, unless they are told another place.
    pub fn usual_profile(&self) -> PathBuf {
        let is_gcc = self.compiler == Compiler::Gcc;
        self.work_folder.join(if is_gcc { "trained.gcda" } else { "trained.profdata" })
    }
}

impl Cycle<'_> {
    fn carry_out<T>(
        mut self,
        stages: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let result = stages(&mut self);
        if result.is_err() {
            self.clean_up();
        }
        let _ = fs::remove_dir_all(self.sides_folder());
        if result.is_err()
            && self.cancel.is_cancelled()
            && !matches!(result, Err(Error::Training { .. }))
        {
            return Err(Error::Interrupted);
        }
        result
    }

    fn read_profile(&mut self, path: &Path) -> Result<Profile, Error> {
        if self.toolchain == Toolchain::Gcc {
            return Ok(Profile::Gcc(GccFolder::read(path, &self.root)?));
        }
        let merged = pgo::merge(&[Input::new(path)], &self.merging, self.cancel, |_| {})?;
        self.tell_of_merge(&merged);
        Ok(Profile::Llvm(merged))
    }
}

/// It reads every suite, so a broken one shows before the first build.
fn verifies_on_training_work(plan: &Plan) -> Result<bool, Error> {
    let verified = plan.verify.as_ref().map(|verify| work::identities(&verify.work)).transpose()?;
    let mut is_shared = false;
    for workload in &plan.workloads {
        let trained = work::identities(&workload.work)?;
        is_shared |= verified.as_ref().is_some_and(|verified| !trained.is_disjoint(verified));
    }
    Ok(is_shared)
}
