//! The steps, in their order.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use pgo::{Binary, Input, MergeOptions, Merged, Share, Tools, TrainEvent};
use supervise::CancelToken;
use text_file::LockFile;

use crate::{
    Compiler, Error, Event, Options, Phase, Plan, Step, Verification, Workload, cargo, flags, work,
};

/// With a greater share of the counts elsewhere, the binary alone does not show the gain.
const MOST_OUTSIDE: f64 = 0.05;

/// What a cycle made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// A copy of the optimised binary, which no later build replaces.
    pub binary: PathBuf,
    /// The profile that it was built by.
    pub profile: PathBuf,
    /// How it compares with the baseline.
    pub verification: Verification,
    /// How many faults in training leniency let pass.
    pub tolerated: usize,
}

pub(crate) struct Cycle<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) options: &'a Options,
    pub(crate) cancel: &'a CancelToken,
    pub(crate) on_event: &'a mut dyn FnMut(Event<'_>),
    /// Those that Cargo would use without us.
    pub(crate) rustflags: Vec<String>,
    tolerated: usize,
}

/// Builds a baseline, builds with instrumentation, trains, merges, rebuilds and verifies.
/// Each build is checked by the binary that it leaves, and not by its flags.
pub fn run(
    plan: &Plan,
    options: &Options,
    cancel: &CancelToken,
    mut on_event: impl FnMut(Event<'_>),
) -> Result<Outcome, Error> {
    flags::check_paths(plan)?;
    let verified = work::identities(&plan.verify.work)?;
    let trained: Vec<_> = plan
        .workloads
        .iter()
        .map(|workload| work::identities(&workload.work))
        .collect::<Result<_, _>>()?;
    let mut merging = MergeOptions::default();
    (merging.tools, merging.skip_damaged) =
        (Tools::from_variables(|name| options.variable(name))?, options.training.lenient);
    let _lock = claim(&plan.work_folder)?;
    let needs_rustflags = plan.compiler == Compiler::Cargo && !plan.build.takes_flags_itself();
    let rustflags = if needs_rustflags {
        cargo::settings(&plan.folder, options, cancel)?.rustflags
    } else {
        Vec::new()
    };
    let mut cycle =
        Cycle { plan, options, cancel, on_event: &mut on_event, rustflags, tolerated: 0 };

    let baseline = cycle.build(Phase::Baseline, Path::new(""))?;
    baseline.check_instrumentation(Phase::Baseline)?;
    // The two names are equally long, since the length of a path can change a program's speed.
    let old = cycle.keep_binary("baseline")?;

    let instrumented = cycle.build(Phase::Instrumented, Path::new(""))?;
    instrumented.check_instrumentation(Phase::Instrumented)?;
    merging.clang = instrumented.binary.clang();
    merging.tools.needed_for(
        instrumented.binary.check_trainable()?.as_slice(),
        merging.clang,
        cancel,
    )?;
    let merged = cycle.profile(&merging)?;
    cycle.warn_of_other_code(&merged, &instrumented.binary);

    // Build systems that track flags then notice a new profile.
    let profile = plan.work_folder.join(format!("{:016x}.profdata", merged.digest()));
    let save = |path: &Path| merged.save(path).map_err(|error| Error::writing(path)(error.cause));
    save(&profile)?;
    let optimized = if flags::is_plain(&profile) {
        cycle.build(Phase::Optimized, &profile)?
    } else {
        let folder = tempfile::tempdir().map_err(Error::writing("a temporary folder".as_ref()))?;
        let copy = folder.path().join("merged.profdata");
        save(&copy)?;
        cycle.build(Phase::Optimized, &copy)?
    };
    optimized.check_instrumentation(Phase::Optimized)?;
    if let Some(warning) = optimized.check_use_of(merged.profile(), &baseline.binary)? {
        cycle.warn(&warning);
    }
    let new = cycle.keep_binary("profiled")?;

    let is_on_training_work = trained.iter().any(|trained| !trained.is_disjoint(&verified));
    let verification = cycle.verify(&old, &new, is_on_training_work)?;
    Ok(Outcome { binary: new, profile, verification, tolerated: cycle.tolerated })
}

/// Makes the folder, and keeps other cycles out of it while the file is open.
fn claim(folder: &Path) -> Result<LockFile, Error> {
    let path = folder.join("lock");
    let file = fs::create_dir_all(folder)
        .and_then(|()| File::create(&path))
        .map_err(Error::writing(&path))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::InUse { folder: folder.to_owned() }),
        _ => Ok(file.into()),
    }
}

impl<'a> Cycle<'a> {
    fn warn(&mut self, message: &str) {
        (self.on_event)(Event::Warning(message));
    }

    fn keep_binary(&self, name: &str) -> Result<PathBuf, Error> {
        let folder = self.plan.work_folder.join(name);
        let (copy, draft) =
            (folder.join(self.plan.binary.file_name().unwrap_or_default()), folder.join(".draft"));
        // An earlier copy may be running, and then cannot be written to.
        let copied = fs::create_dir_all(&folder)
            .and_then(|()| fs::copy(&self.plan.binary, &draft))
            .and_then(|_| fs::rename(&draft, &copy));
        copied.inspect_err(|_| _ = fs::remove_file(&draft)).map_err(Error::writing(&copy))?;
        Ok(copy)
    }

    /// Trains and merges. The raw profiles stay only if that fails.
    fn profile(&mut self, merging: &MergeOptions) -> Result<Merged, Error> {
        let commands = self
            .plan
            .workloads
            .iter()
            .map(|workload| work::training_commands(workload, self.plan, self.options));
        let commands = commands.collect::<Result<Vec<_>, _>>()?;
        let failed = |cause, folder: &Path| Error::Training { cause, folder: folder.to_owned() };
        let folder = pgo::raw_folder(&self.plan.work_folder, "raw.")
            .map_err(|cause| failed(cause.into(), &self.plan.work_folder))?;
        let inputs =
            self.train(commands, &folder).map_err(|cause| failed(cause.into(), &folder))?;
        let merged = self.merge(&inputs, merging).map_err(|cause| failed(cause.into(), &folder))?;
        let _ = fs::remove_dir_all(folder);
        Ok(merged)
    }

    fn train(
        &mut self,
        commands: Vec<Vec<supervise::Invocation>>,
        folder: &Path,
    ) -> Result<Vec<(&'a Workload, Input)>, pgo::TrainError> {
        let mut inputs = Vec::new();
        for ((number, workload), commands) in (1..).zip(&self.plan.workloads).zip(commands) {
            (self.on_event)(Event::Starting(Step::Train(workload)));
            let mut own = pgo::Workload::new(
                format!("the workload `{}`", workload.name),
                commands,
                folder.join(number.to_string()),
            );
            if workload.shared_file {
                own.pattern = "%m.profraw".to_owned();
            }
            let trained =
                pgo::train(&own, &self.options.training, self.cancel, |event| match event {
                    TrainEvent::Running(line) => (self.on_event)(Event::Running(line)),
                    TrainEvent::Tolerated(fault) => {
                        (self.on_event)(Event::Warning(&format!("{} {fault}", own.name)))
                    }
                    _ => {}
                })?;
            self.tolerated += trained.tolerated;
            let mut input = Input::new(own.folder);
            input.weight = workload.weight;
            inputs.extend((trained.files > 0).then_some((workload, input)));
        }
        Ok(inputs)
    }

    fn merge(
        &mut self,
        trained: &[(&Workload, Input)],
        merging: &MergeOptions,
    ) -> Result<Merged, pgo::MergeError> {
        (self.on_event)(Event::Starting(Step::Merge));
        let inputs = Vec::from_iter(trained.iter().map(|(_, input)| input.clone()));
        let mix = pgo::mix(&inputs, self.plan.balance, merging, self.cancel, |_| {})?;
        let shares: Vec<(&Workload, Share)> =
            trained.iter().map(|(workload, _)| *workload).zip(mix.shares.iter().copied()).collect();
        if !shares.is_empty() {
            (self.on_event)(Event::Shares(&shares));
        }
        if let Some((workload, share)) =
            mix.swamping().filter(|_| !self.plan.balance).map(|place| shares[place])
        {
            let (name, percent) = (&workload.name, 100.0 * share.fraction);
            self.warn(&format!("`{name}` has {percent:.0}% of the counts, so the other workloads' code may be taken for cold; --balance gives each its share"));
        }
        mix.merged.warnings.iter().for_each(|warning| self.warn(warning));
        mix.merged.skipped.iter().for_each(|damaged| self.warn(&format!("left out: {damaged}")));
        self.tolerated += mix.merged.skipped.len();
        Ok(mix.merged)
    }

    fn warn_of_other_code(&mut self, merged: &Merged, binary: &Binary) {
        let staleness = merged.profile().and_then(|profile| profile.staleness(binary).ok());
        if let Some(share) = staleness
            .map(|stale| stale.absent + stale.changed)
            .filter(|&share| share > MOST_OUTSIDE)
        {
            self.warn(&format!(
                "{:.0}% of the counts are from other programs or shared libraries. Only the binary is swapped to measure the gain, so theirs will not show",
                100.0 * share
            ));
        }
    }
}
