//! Running a command that compiles, and listening to it.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use supervise::{Activity, Ending};

use super::Complaints;
use crate::cycle::Cycle;
use crate::error::temporary_folder;
use crate::{Build, Error, Event, Product};

const LAST_LINES: usize = 20;

#[derive(Default)]
pub(crate) struct Heard {
    pub(super) complaints: Complaints,
    /// Where Cargo said that the plan's binary is.
    pub(super) artifact: Option<PathBuf>,
}

impl Cycle<'_> {
    pub(crate) fn run_build_command(
        &mut self,
        build: Build,
        words: &[String],
        profile: &Path,
        log: &Path,
    ) -> Result<Heard, Error> {
        let scratch = temporary_folder()?;
        let mut invocation = self.options.invocation(words, &self.plan.folder)?;
        invocation.env = self.build_variables(build, profile, scratch.path())?;
        invocation.keep_only_tail = true;
        if build == Build::Instrumented {
            // Tools that the build makes and runs are instrumented too, and their counts are no training.
            self.toolchain.discarding().direct(&mut invocation, &scratch.path().join("counts"));
            invocation.family_variable = None;
        }

        let mut writer = BufWriter::new(File::create(log).map_err(Error::writing(log))?);
        let mut written = Ok(());
        let mut heard = Heard::default();
        let mut last_lines = VecDeque::new();
        let output = supervise::run_by_lines(&invocation, self.cancel, |line| {
            if let (Activity::Stdout(bytes), Product::Cargo(artifact)) = (line, &self.plan.binary)
                && let Ok(message) = serde_json::from_slice(bytes)
            {
                heard.artifact = artifact.path_in(message).or(heard.artifact.take());
                return;
            }
            if let Activity::Stdout(bytes) | Activity::Stderr(bytes) = line {
                if written.is_ok() {
                    written = writer.write_all(bytes);
                }
                let text =
                    anstream::adapter::strip_str(&String::from_utf8_lossy(bytes)).to_string();
                heard.complaints.hear(&text);
                last_lines.push_back(text.trim_end().to_owned());
                last_lines.drain(..last_lines.len().saturating_sub(LAST_LINES));
            }
            (self.on_event)(Event::Running(line));
        })?;
        written.and_then(|()| writer.flush()).map_err(Error::writing(log))?;
        if !log.exists() {
            let cause = "the build deleted it, so `work_folder` must be elsewhere";
            return Err(Error::Path { path: self.plan.work_folder.clone(), cause });
        }
        match output.ending {
            _ if self.cancel.is_cancelled() => Err(Error::Interrupted),
            Ending::Exited(0) => Ok(heard),
            ending => {
                let last_lines = Vec::from(last_lines).join("\n");
                Err(Error::Build { build, ending, log: log.to_owned(), last_lines })
            }
        }
    }
}
