//! One workload's commands, and what is made of how they went.

use std::path::Path;

use supervise::{Activity, CancelToken, Ending, Invocation, Output, Server, ServerError};

use super::accounting::{Finding, Spent};
use super::{Fault, TrainError, TrainEvent, TrainOptions, Trained, Workload};

/// With these words a runtime says that counts are lost. The last are GCC's.
const RUNTIME_ERRORS: [&str; 4] = [
    "LLVM Profile Error:",
    "LLVM Profile Warning: Unable to merge",
    "profiling:/",
    "libgcov profiling error:",
];
const OUT_OF_VALUE_COUNTERS: &str = "LLVM Profile Warning: Unable to track new values";

pub(super) struct Training<'a> {
    workload: &'a Workload,
    options: &'a TrainOptions,
    cancel: &'a CancelToken,
    on_event: &'a mut dyn FnMut(TrainEvent),
    spent: Spent,
    tolerated: usize,
    lacks_value_counters: bool,
}

impl<'a> Training<'a> {
    pub(super) fn new(
        workload: &'a Workload,
        options: &'a TrainOptions,
        cancel: &'a CancelToken,
        on_event: &'a mut dyn FnMut(TrainEvent),
    ) -> Self {
        let spent = Spent::default();
        Self {
            workload,
            options,
            cancel,
            on_event,
            spent,
            tolerated: 0,
            lacks_value_counters: false,
        }
    }

    /// `folder` is the workload's, made and absolute.
    pub(super) fn carry_out(mut self, folder: &Path) -> Result<Trained, TrainError> {
        let earlier_counts = self.workload.recording.earlier_counts(folder)?;
        if let Some(server) = &self.workload.server {
            let scratch = tempfile::tempdir()
                .map_err(|cause| TrainError::Folder { folder: tempfile::env::temp_dir(), cause })?;
            let ending = self.serve(server, folder, &scratch.path().join("load"))?;
            return self.finish(folder, earlier_counts, Fault::ServerLeftNone(ending));
        }
        for command in &self.workload.commands {
            let output = self.run(command, folder)?;
            self.spent.add(output);
        }
        self.finish(folder, earlier_counts, Fault::NoProfile)
    }

    fn recorded(&self, command: &Invocation, folder: &Path) -> Invocation {
        let mut command = command.clone();
        self.workload.recording.direct(&mut command, folder);
        command.keep_only_tail = true;
        command.measure_memory = false;
        command.surveys_family = true;
        command.patience = Some(self.options.patience);
        command
    }

    fn run(&mut self, command: &Invocation, folder: &Path) -> Result<Output, TrainError> {
        let mut complaint = None;
        let output =
            supervise::run_by_lines(&self.recorded(command, folder), self.cancel, |line| {
                // A workload may have sent its stderr to its stdout.
                if let Activity::Stdout(text) | Activity::Stderr(text) = line {
                    complaint = complaint.take().or(self.hear(text));
                }
                (self.on_event)(TrainEvent::Running(line));
            })?;
        if self.cancel.is_cancelled() {
            return Err(TrainError::Interrupted);
        } else if output.ending != Ending::Exited(0) {
            let last_words = output.last_line().unwrap_or_default();
            self.judge(Fault::Failed { ending: output.ending, last_words })?;
        }
        self.judge_end(complaint, &output)?;
        Ok(output)
    }

    /// The load may come from an instrumented program too, whose counts go to `scratch`.
    fn serve(
        &mut self,
        server: &Server,
        folder: &Path,
        scratch: &Path,
    ) -> Result<Ending, TrainError> {
        let mut server = server.clone();
        server.command = self.recorded(&server.command, folder);
        for command in server.helpers_mut() {
            self.workload.recording.direct(command, scratch);
        }
        let commands = &self.workload.commands;
        let served = server.around(self.cancel, || {
            commands.iter().try_for_each(|command| self.run(command, scratch).map(drop))
        });
        let (loaded, output) = served.map_err(|cause| match cause {
            ServerError::Interrupted => TrainError::Interrupted,
            cause => TrainError::Server { workload: self.workload.name.clone(), cause },
        })?;
        loaded?;
        let complaint = output.stderr.split(|&byte| byte == b'\n').find_map(|line| self.hear(line));
        self.judge_end(complaint, &output)?;
        let ending = output.ending;
        self.spent.add(output);
        Ok(ending)
    }

    /// Returns what a runtime said of lost counts.
    fn hear(&mut self, line: &[u8]) -> Option<String> {
        let line = String::from_utf8_lossy(line);
        self.lacks_value_counters |= line.contains(OUT_OF_VALUE_COUNTERS);
        let start = RUNTIME_ERRORS.iter().find_map(|sign| line.find(sign))?;
        Some(line[start..].trim_end().to_owned())
    }

    fn judge_end(&mut self, complaint: Option<String>, output: &Output) -> Result<(), TrainError> {
        if let Some(complaint) = complaint {
            self.judge(Fault::Runtime(complaint))?;
        }
        if output.was_outlived {
            self.judge(Fault::Outlived(self.options.patience))?;
        }
        Ok(())
    }

    fn finish(
        mut self,
        folder: &Path,
        earlier_counts: u128,
        no_profile: Fault,
    ) -> Result<Trained, TrainError> {
        let recording = self.workload.recording;
        let written = recording.written(folder, earlier_counts)?;
        let has_nothing = written.files == 0 && written.damaged.is_empty();
        if written.silent_processes > 0 && !(has_nothing && self.workload.server.is_some()) {
            self.judge(Fault::Unwritten(written.silent_processes))?;
        }
        let mut rate = None;
        if has_nothing {
            self.judge(no_profile)?;
        } else if !written.damaged.is_empty() {
            self.judge(Fault::Damaged(written.damaged.clone()))?;
        } else {
            match self.spent.account(&written, recording) {
                Finding::Sound(found) => rate = found,
                Finding::Doubt(doubt, found) => {
                    self.warn(&doubt);
                    rate = found;
                }
                Finding::Fault(fault) => self.judge(fault)?,
            }
        }
        if self.lacks_value_counters {
            self.warn(
                "ran out of counters for values, so some indirect calls have no targets in the \
                profile; build with `-mllvm -vp-counters-per-site=32`, or more",
            );
        }
        let tolerated = self.tolerated;
        Ok(Trained { files: written.files, formats: written.formats, rate, tolerated })
    }

    fn judge(&mut self, fault: Fault) -> Result<(), TrainError> {
        if !self.options.lenient {
            return Err(TrainError::Fault { workload: self.workload.name.clone(), fault });
        }
        self.tolerated += 1;
        self.warn(&fault.to_string());
        Ok(())
    }

    fn warn(&mut self, phrase: &str) {
        (self.on_event)(TrainEvent::Warning(&format!("{} {phrase}", self.workload.name)));
    }
}
