//! Stops a comparison whose runs use the work tree's files in place of their own.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use cli_support::warn;
use git_revisions::Isolation;
use suite_runner::Event;

/// What is opened in each of so many runs of a runnable is opened by it, and not by an editor.
const RUNS_WATCHED: u32 = 2;

pub(crate) struct Guard {
    isolation: Isolation,
    /// Files that the command names by absolute paths are meant to be the same for all.
    named: Vec<PathBuf>,
    /// Those opened in every run of the current runnable so far.
    strays: Option<BTreeSet<PathBuf>>,
    runs_left: u32,
    runnables_left: usize,
}

impl Guard {
    pub(super) fn new(isolation: Isolation, named: Vec<PathBuf>, runnables: usize) -> Self {
        Self { isolation, named, strays: None, runs_left: 0, runnables_left: runnables }
    }

    /// Says whether it has seen enough. Watching costs the runs a little, so it should then go.
    pub(crate) fn hear(&mut self, event: &Event) -> Result<bool> {
        match event {
            Event::RunnableStarting { planned_runs, .. } => {
                self.isolation.take_strays();
                self.strays = None;
                self.runs_left = RUNS_WATCHED.min(*planned_runs);
                self.runnables_left = self.runnables_left.saturating_sub(1);
            }
            Event::RunFinished { succeeded, .. } if self.runs_left > 0 => {
                return self.after_run(*succeeded);
            }
            _ => {}
        }
        Ok(false)
    }

    fn after_run(&mut self, has_succeeded: bool) -> Result<bool> {
        let mut opened = self.isolation.take_strays();
        opened.retain(|path| !self.named.contains(path));
        opened.retain(|path| self.strays.as_ref().is_none_or(|earlier| earlier.contains(path)));
        let strays = self.strays.insert(opened);
        self.runs_left -= 1;
        if let (0, Some(stray)) = (self.runs_left, strays.first()) {
            bail!(
                "the runs use {} of the work tree, where each revision has its own, so they would all look alike. \
                 Look for an editable install, a link or an absolute path that leads there; or, if all should use that file, add it with --copy",
                stray.display()
            );
        }
        let is_over = self.runs_left == 0 && self.runnables_left == 0;
        if is_over && has_succeeded && !self.isolation.has_met_difference() {
            warn(
                "no run used a file in which the revisions differ; check that the command runs what is built, and no installed copy",
            );
        }
        Ok(is_over)
    }
}
