//! A plan as it is written, in JSON5.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use super::{Command, Compiler, Plan, Verify, Work, Workload, nesting};

const MAX_BYTES: u64 = 1 << 20;
/// The parser recurses, and each level takes a bracket.
const MAX_BRACKETS_OPEN: usize = 64;

/// Why a file gives no plan.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum PlanError {
    /// It is not readable text.
    #[error(transparent)]
    Read(#[from] text_file::ReadError),
    /// It is text, but no plan.
    #[error("{} is not a usable plan: {cause}", path.display())]
    Invalid { path: PathBuf, cause: String },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a plan, in braces")]
struct File {
    version: Option<u32>,
    compiler: Compiler,
    build: Command,
    binary: PathBuf,
    workloads: Vec<Training>,
    verify: Option<Check>,
    #[serde(default)]
    balance: bool,
    work_folder: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a workload, in braces")]
struct Training {
    name: Option<String>,
    command: Option<Command>,
    suite: Option<PathBuf>,
    filter: Option<String>,
    weight: Option<f64>,
    timeout: Option<f64>,
    #[serde(default)]
    shared_file: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a verification, in braces")]
struct Check {
    command: Option<Command>,
    suite: Option<PathBuf>,
    filter: Option<String>,
    runs: Option<f64>,
    precision: Option<f64>,
    timeout: Option<f64>,
}

impl Plan {
    /// Reads a plan of up to 1 MiB. Its paths, and its commands' folder, go by the file's own folder.
    pub fn load(path: &Path) -> Result<Self, PlanError> {
        let text = text_file::read(path, MAX_BYTES)?;
        let parse = || {
            if text.trim().is_empty() {
                return Err("it is empty".to_owned());
            } else if nesting::deepest(&text) > MAX_BRACKETS_OPEN {
                return Err(format!("its brackets are nested more than {MAX_BRACKETS_OPEN} deep"));
            }
            let file: File = json5::from_str(&text).map_err(|error| error.to_string())?;
            let absolute = std::path::absolute(path).map_err(|error| error.to_string())?;
            file.into_plan(absolute.parent().unwrap_or(&absolute))
        };
        parse().map_err(|cause| PlanError::Invalid { path: path.to_owned(), cause })
    }
}

impl File {
    fn into_plan(self, folder: &Path) -> Result<Plan, String> {
        if let Some(version) = self.version.filter(|&version| version != 1) {
            return Err(format!("it has `version` {version}, and this release reads 1"));
        } else if self.build.is_empty() {
            return Err("`build` is empty".to_owned());
        } else if self.compiler == Compiler::Rustc && !self.build.takes_flags_itself() {
            return Err(
                "rustc reads no flags from the environment, so `build` must pass it {flags}"
                    .to_owned(),
            );
        }
        let workloads = (1..).zip(self.workloads).map(|(number, training)| {
            training.into_workload(folder).map_err(|cause| format!("workload {number} {cause}"))
        });
        let workloads: Vec<Workload> = workloads.collect::<Result<_, _>>()?;
        let first = workloads.first().ok_or("`workloads` is empty")?;
        let verify = match self.verify {
            Some(check) => {
                check.into_verify(folder).map_err(|cause| format!("`verify` {cause}"))?
            }
            None => Verify::new(first.work.clone()),
        };
        if matches!(&verify.work, Work::Command(command) if !command.names_binary()) {
            return Err("the command for `verify`, which by default is the first workload's, must call the binary as {binary}, or both sides would run the same build".to_owned());
        }
        let work_folder = folder.join(self.work_folder.unwrap_or("pgo-work".into()));
        Ok(Plan {
            folder: folder.to_owned(),
            work_folder,
            compiler: self.compiler,
            build: self.build,
            binary: folder.join(self.binary),
            workloads,
            verify,
            balance: self.balance,
        })
    }
}

impl Training {
    fn into_workload(self, folder: &Path) -> Result<Workload, String> {
        let usual_name = self
            .suite
            .as_ref()
            .map(|suite| suite.display().to_string())
            .or(self.command.as_ref().map(Command::to_string));
        let work = work(self.command, self.suite, self.filter, folder)?;
        let mut workload = Workload::new(self.name.or(usual_name).unwrap_or_default(), work);
        workload.weight = count("weight", self.weight)?.map_or(workload.weight, NonZeroU64::from);
        workload.timeout = seconds(self.timeout)?.unwrap_or(workload.timeout);
        workload.shared_file = self.shared_file;
        Ok(workload)
    }
}

impl Check {
    fn into_verify(self, folder: &Path) -> Result<Verify, String> {
        let mut verify = Verify::new(work(self.command, self.suite, self.filter, folder)?);
        if self.precision.is_some_and(|percent| !(percent > 0.0 && percent.is_finite())) {
            return Err("needs a `precision` in percent, above 0".to_owned());
        }
        (verify.runs, verify.precision) =
            (count("runs", self.runs)?, self.precision.map(|percent| percent / 100.0));
        verify.timeout = seconds(self.timeout)?.unwrap_or(verify.timeout);
        Ok(verify)
    }
}

fn work(
    command: Option<Command>,
    suite: Option<PathBuf>,
    filter: Option<String>,
    folder: &Path,
) -> Result<Work, &'static str> {
    match (command, suite) {
        (Some(command), None) if command.is_empty() => Err("has an empty `command`"),
        (Some(_), None) if filter.is_some() => Err("has a `filter`, which is only for a `suite`"),
        (Some(command), None) => Ok(Work::Command(command)),
        (None, Some(suite)) => Ok(Work::Suite { path: folder.join(suite), filter }),
        _ => Err("needs either a `command` or a `suite`"),
    }
}

/// Read as a float, so that 0.5 is refused and not cut to 0.
fn count(key: &str, number: Option<f64>) -> Result<Option<NonZeroU32>, String> {
    let whole = |number: f64| {
        NonZeroU32::new(number as u32).filter(|whole| f64::from(whole.get()) == number)
    };
    number
        .map(|number| {
            whole(number)
                .ok_or_else(|| format!("needs a whole number from 1 for `{key}`, not {number}"))
        })
        .transpose()
}

fn seconds(number: Option<f64>) -> Result<Option<Duration>, &'static str> {
    let time = |number| Duration::try_from_secs_f64(number).ok().filter(|time| !time.is_zero());
    number.map(|number| time(number).ok_or("needs a `timeout` in seconds, above 0")).transpose()
}
