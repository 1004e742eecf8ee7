//! A bisection's measurements, on disk. Given the same ones, it takes the same turns, so a
//! resumed search replays them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bisection::Measured;
use result_tracker::{Journal, JournalError, Origin, Results, Setup};
use serde::{Deserialize, Serialize};

use crate::flags::SessionFlags;
use crate::session::with_next_step;

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Request {
    pub(super) commits: Vec<String>,
    pub(super) rounds: u32,
    pub(super) trace: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
struct Step {
    #[serde(flatten)]
    request: Request,
    /// The text of each side's results file.
    sides: Vec<String>,
    /// A commit, and why.
    unusable: Option<(String, String)>,
}

pub(super) struct Steps {
    journal: Journal,
    path: PathBuf,
    /// Whether the file is ours, and goes when the search is over.
    is_own: bool,
    earlier: Vec<Step>,
}

impl Steps {
    /// Without `--journal`, the file `own` is resumed if it is of the same setup, and else replaced.
    pub(super) fn open(
        flags: &SessionFlags,
        own: PathBuf,
        setup: &Setup,
        may_resume_own: bool,
    ) -> Result<Self> {
        let origin = || Origin::now(platform_desktop::host_name(), Vec::new());
        let journal = match &flags.journal {
            Some(path) if flags.resume => Journal::resume(path, setup, origin()),
            Some(path) => Journal::create(path, setup, origin()),
            None => match (if may_resume_own { Journal::resume } else { Journal::create })(
                &own,
                setup,
                origin(),
            ) {
                Err(
                    JournalError::OtherSetup { .. }
                    | JournalError::Exists { .. }
                    | JournalError::Invalid { .. },
                ) => {
                    fs::remove_file(&own)
                        .with_context(|| format!("cannot remove {}", own.display()))?;
                    Journal::create(&own, setup, origin())
                }
                other => other,
            },
        };
        let journal = journal.map_err(|error| with_next_step(error.into()))?;
        let path = flags.journal.clone().unwrap_or(own);
        let earlier = journal.earlier_steps().map(|step| serde_json::from_str(&step));
        let earlier = earlier.collect::<Result<_, _>>().with_context(|| damaged(&path))?;
        Ok(Self { journal, path, is_own: flags.journal.is_none(), earlier })
    }

    pub(super) fn earlier(&self) -> usize {
        self.earlier.len()
    }

    /// Each earlier step answers once.
    pub(super) fn replay(&mut self, request: &Request) -> Result<Option<Measured>> {
        let Some(place) = self.earlier.iter().position(|step| step.request == *request) else {
            return Ok(None);
        };
        let step = self.earlier.remove(place);
        if let Some((commit, cause)) = step.unusable {
            return Ok(Some(Measured::Unusable(commit, cause)));
        }
        anyhow::ensure!(step.sides.len() == request.commits.len(), damaged(&self.path));
        let sides = step.sides.iter().map(|text| Results::parse(text, &self.path));
        Ok(Some(Measured::Sides(sides.collect::<Result<_, _>>()?)))
    }

    pub(super) fn add(&mut self, request: Request, measured: &Measured) -> Result<()> {
        let (sides, unusable) = match measured {
            Measured::Sides(sides) => (sides.iter().map(Results::to_json).collect(), None),
            Measured::Unusable(commit, cause) => {
                (Vec::new(), Some((commit.clone(), cause.clone())))
            }
        };
        Ok(self.journal.append_step(&Step { request, sides, unusable })?)
    }

    pub(super) fn finish(self) -> Result<()> {
        drop(self.journal);
        if self.is_own {
            fs::remove_file(&self.path)
                .with_context(|| format!("cannot remove {}", self.path.display()))?;
        }
        Ok(())
    }
}

fn damaged(path: &Path) -> String {
    format!("the journal {} has a damaged step", path.display())
}
