//! A plan as it is written, in JSON5.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Command, Compiler, Plan, TIMEOUT, Verify, Work, Workload};

const MAX_BYTES: u64 = 1 << 20;
const WORK_FOLDER: &str = "pgo-work";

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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a plan, in braces")]
pub(super) struct File {
    /// For editors.
    #[serde(rename = "$schema")]
    _for_editors: Option<String>,
    #[schemars(extend("const" = 1))]
    version: Option<u32>,
    compiler: Compiler,
    /// It runs three times, and must compile again each time.
    build: Command,
    /// What the build makes.
    binary: PathBuf,
    #[schemars(length(min = 1))]
    workloads: Vec<Training>,
    /// What the gain is measured on: the first workload by default.
    verify: Option<Check>,
    /// Whether the workloads' shares follow their weights alone.
    #[serde(default)]
    balance: bool,
    /// For the profile, the logs and copies of both binaries.
    #[schemars(extend("default" = WORK_FOLDER))]
    work_folder: Option<PathBuf>,
}

/// Something to train on.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a workload, in braces")]
#[schemars(transform = command_or_suite)]
struct Training {
    name: Option<String>,
    command: Option<Command>,
    /// A run-perf suite, whose engine is the binary.
    suite: Option<PathBuf>,
    /// Picks the suite's runnables.
    filter: Option<String>,
    /// What its counts are multiplied by, or with balance its share.
    #[schemars(with = "Option<u32>", range(min = 1, max = u32::MAX), extend("default" = 1))]
    weight: Option<f64>,
    /// Seconds for each command.
    #[schemars(extend("exclusiveMinimum" = 0, "default" = TIMEOUT.as_secs()))]
    timeout: Option<f64>,
    /// Whether its processes add to one file.
    #[serde(default)]
    shared_file: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a verification, in braces")]
#[schemars(transform = command_or_suite)]
struct Check {
    command: Option<Command>,
    /// A run-perf suite, whose engine is the binary.
    suite: Option<PathBuf>,
    /// Picks the suite's runnables.
    filter: Option<String>,
    /// Pairs of runs: 20, or the suite's counts.
    #[schemars(with = "Option<u32>", range(min = 1, max = u32::MAX))]
    runs: Option<f64>,
    /// Go on until the intervals are within this many percent.
    #[schemars(extend("exclusiveMinimum" = 0))]
    precision: Option<f64>,
    /// Seconds for each command.
    #[schemars(extend("exclusiveMinimum" = 0, "default" = TIMEOUT.as_secs()))]
    timeout: Option<f64>,
}

impl Plan {
    /// Reads a plan of up to 1 MiB. Its paths, and its commands' folder, go by the file's own folder.
    pub fn load(path: &Path) -> Result<Self, PlanError> {
        let text = text_file::read(path, MAX_BYTES)?;
        let parse = || {
            if text.trim().is_empty() {
                return Err("it is empty".to_owned());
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
        let work_folder = folder.join(self.work_folder.unwrap_or(WORK_FOLDER.into()));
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
        verify.runs = count("runs", self.runs)?;
        verify.precision = self.precision.map(|percent| percent / 100.0);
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

/// Tells an editor what [`work`] demands.
fn command_or_suite(schema: &mut schemars::Schema) {
    schema.insert("oneOf".into(), json!([{"required": ["command"]}, {"required": ["suite"]}]));
    schema.insert("dependentRequired".into(), json!({"filter": ["suite"]}));
}

/// Read as a float, so that 0.5 is refused and not cut to 0.
fn count(key: &str, number: Option<f64>) -> Result<Option<NonZeroU32>, String> {
    let whole = |number: f64| {
        NonZeroU32::new(number as u32).filter(|whole| f64::from(whole.get()) == number)
    };
    number
        .map(|number| {
            whole(number).ok_or_else(|| {
                format!("needs a whole number from 1 to {} for `{key}`, not {number}", u32::MAX)
            })
        })
        .transpose()
}

fn seconds(number: Option<f64>) -> Result<Option<Duration>, &'static str> {
    let time = |number| Duration::try_from_secs_f64(number).ok().filter(|time| !time.is_zero());
    number.map(|number| time(number).ok_or("needs a `timeout` in seconds, above 0")).transpose()
}
