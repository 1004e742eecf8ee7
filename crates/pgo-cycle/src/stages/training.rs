//! From an instrumented build to a profile.

use std::fs;
use std::path::{Path, PathBuf};

use pgo::{Fault, Input, Merged, Recording, Share, TrainError, TrainEvent};
use side_files::Kept;

use crate::building::Built;
use crate::cycle::Cycle;
use crate::error::temporary_folder;
use crate::profile::{GccFolder, Profile};
use crate::toolchain::Toolchain;
use crate::work::Tasks;
use crate::{Build, Compiler, Error, Event, Step, Work, Workload};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Counts for each second. Less is no fault by itself, but is one beside code that has no counters.
const USUAL_RATE: f64 = 1e8;
const C_UNDER_CARGO: &str = "C and C++ under Cargo get the flags only if CC and CXX name a clang \
    whose LLVM writes the same raw profiles as rustc's";

impl<'a> Cycle<'a> {
    /// Puts the first stage's files in the project for as long as that takes.
    pub(super) fn train_kept_build(&mut self) -> Result<Profile, Error> {
        let (kept, binary) = Kept::open(&self.instrumented_folder(), &self.root)
            .map_err(|cause| Error::NoInstrumentedBuild { cause })?;
        let present = kept.paths().filter(|path| path.symlink_metadata().is_ok());
        let displaced = Kept::new(&self.sides_folder().join("displaced"), &self.root, present)?;
        let trained = kept.put_back().map_err(Error::from).and_then(|()| {
            let built = Built::new(Build::Instrumented, binary, kept.clone());
            self.check_trainable(&built)?;
            self.train(&built)
        });
        kept.paths().for_each(|path| _ = fs::remove_file(path));
        displaced.put_back()?;
        trained
    }

    /// The raw profiles stay only if it fails.
    pub(super) fn train(&mut self, built: &Built) -> Result<Profile, Error> {
        let failed = |cause, folder: &Path| Error::Training { cause, folder: folder.to_owned() };
        let folder = pgo::raw_folder(&self.work_folder, "raw.")
            .map_err(|cause| failed(cause.into(), &self.work_folder))?;
        let mut inputs = Vec::new();
        for (number, workload) in (1..).zip(&self.plan.workloads) {
            (self.on_event)(Event::Starting(Step::Train(workload)));
            let own = self.prepare(workload, built, folder.join(number.to_string()));
            let own = own.inspect_err(|_| _ = fs::remove_dir(&folder))?;
            if self.run_workload(&own, built).map_err(|cause| failed(cause, &folder))? {
                let mut input = Input::new(own.folder);
                input.weight = workload.weight;
                inputs.push((workload, input));
            }
        }
        let profile =
            self.add_up(&inputs, built, &folder).map_err(|cause| failed(cause, &folder))?;
        let _ = fs::remove_dir_all(folder);
        self.check_fit(&profile, built)?;
        Ok(profile)
    }

    pub(super) fn prepare(
        &mut self,
        workload: &Workload,
        built: &Built,
        folder: PathBuf,
    ) -> Result<pgo::Workload, Error> {
        let mut variables = Vec::new();
        if let Work::Cargo(words) = &workload.work {
            // Compiling is no part of the workload's time.
            let words = [&words[..], &["--no-run".to_owned()]].concat();
            let log = self.work_folder.join("build-workload.log");
            let before = self.products(&built.binary);
            let compiled = self.run_build_command(Build::Instrumented, &words, Path::new(""), &log);
            self.touched
                .extend(self.products(&built.binary).since(&before).paths().map(Path::to_owned));
            compiled?;
            variables = self.build_variables(
                Build::Instrumented,
                Path::new(""),
                temporary_folder()?.path(),
            )?;
        } else if built.kept.built_in() != self.root && !built.library_folders().is_empty() {
            // The binary may know its libraries by their paths in the other checkout.
            variables.push(self.options.with_folders("LD_LIBRARY_PATH", &built.library_folders()));
        }
        let mut own =
            pgo::Workload::new(format!("the workload `{}`", workload.name), Vec::new(), folder);
        own.recording = self.toolchain.recording(workload);
        let tasks = Tasks::new(self, &built.binary);
        for mut task in tasks.of(&workload.work)? {
            task.command.timeout = Some(workload.timeout);
            task.command.env.extend_from_slice(&variables);
            own.commands.push(task.command);
            own.server = task.server;
        }
        if let Some(server) = &mut own.server {
            server.command.env.extend(variables);
        }
        Ok(own)
    }

    /// Says whether it left a profile.
    fn run_workload(&mut self, workload: &pgo::Workload, built: &Built) -> Result<bool, Failure> {
        let trained =
            pgo::train(workload, &self.options.training, self.cancel, |event| match event {
                TrainEvent::Running(line) => (self.on_event)(Event::Running(line)),
                TrainEvent::Warning(message) => (self.on_event)(Event::Warning(message)),
                _ => {}
            });
        let trained = match trained {
            Err(error @ TrainError::Fault { fault: Fault::TooFewCounts { .. }, .. })
                if self.plan.compiler == Compiler::Cargo =>
            {
                return Err(format!("{error}. {C_UNDER_CARGO}").into());
            }
            other => other?,
        };
        self.tolerated += trained.tolerated;
        let is_slow = trained.rate.is_some_and(|rate| rate < USUAL_RATE);
        if let Some(path) =
            built.leftovers.first().filter(|_| is_slow && !self.options.training.lenient)
        {
            return Err(format!(
                "{} left few counts for its CPU time, so its work is probably in {}, which was not compiled with the flags. Have the build clean first, or pass --lenient",
                workload.name,
                path.display()
            )
            .into());
        }
        Ok(trained.files > 0)
    }

    fn add_up(
        &mut self,
        trained: &[(&'a Workload, Input)],
        built: &Built,
        folder: &Path,
    ) -> Result<Profile, Failure> {
        if self.toolchain == Toolchain::Gcc {
            let counts = Recording::gcc_folder(&folder.join("1"));
            return Ok(Profile::Gcc(GccFolder::read(&counts, built.kept.built_in())?));
        }
        (self.on_event)(Event::Starting(Step::Merge));
        let inputs = Vec::from_iter(trained.iter().map(|(_, input)| input.clone()));
        let mix = pgo::mix(&inputs, self.plan.balance, &self.merging, self.cancel, |_| {})?;
        let shares: Vec<(&Workload, Share)> =
            trained.iter().map(|(workload, _)| *workload).zip(mix.shares.iter().copied()).collect();
        if !shares.is_empty() {
            (self.on_event)(Event::Shares(&shares));
        }
        if let Some(place) = mix.swamping().filter(|_| !self.plan.balance) {
            let (workload, share) = shares[place];
            self.warn(&format!(
                "`{}` has {:.0}% of the counts, so the other workloads' code may be taken for cold; --balance gives each its share",
                workload.name,
                100.0 * share.fraction
            ));
        }
        self.tell_of_merge(&mix.merged);
        Ok(Profile::Llvm(mix.merged))
    }

    pub(super) fn tell_of_merge(&mut self, merged: &Merged) {
        merged.warnings.iter().for_each(|warning| self.warn(warning));
        merged.skipped.iter().for_each(|damaged| self.warn(&format!("left out: {damaged}")));
        self.tolerated += merged.skipped.len();
    }
}
