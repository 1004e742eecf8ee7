//! A plan as it is written, in JSON5.

use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::entries::{Measuring, Training};
use super::{Command, Compiler, Plan, Product, Verify, Work};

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
    /// It runs for the baseline, with instrumentation, and with the profile.
    build: Command,
    /// The program or shared library that the build makes.
    binary: PathBuf,
    /// Folders outside the project that the build writes programs or libraries to.
    #[serde(default)]
    outputs: Vec<PathBuf>,
    #[schemars(length(min = 1))]
    workloads: Vec<Training>,
    /// What the gain is measured on: the first workload by default.
    verify: Option<Measuring>,
    /// It must succeed with the optimised build, and print what it does with the baseline.
    check: Option<Command>,
    /// Whether the workloads and the verification must print the same with both builds.
    #[schemars(extend("default" = true))]
    compare_output: Option<bool>,
    /// Whether the workloads' shares follow their weights alone.
    #[serde(default)]
    balance: bool,
    /// For the profile, the logs and copies of both binaries.
    #[schemars(extend("default" = WORK_FOLDER))]
    work_folder: Option<PathBuf>,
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
        } else if self.check.as_ref().is_some_and(Command::is_empty) {
            return Err("`check` is empty".to_owned());
        } else if self.compiler == Compiler::Rustc && !self.build.takes_flags_itself() {
            return Err(
                "rustc reads no flags from the environment, so `build` must pass it {flags}"
                    .to_owned(),
            );
        }
        let workloads = (1..).zip(self.workloads).map(|(number, training)| {
            training.into_workload(folder).map_err(|cause| format!("workload {number} {cause}"))
        });
        let workloads: Vec<_> = workloads.collect::<Result<_, _>>()?;
        let (first, figure) = workloads.first().ok_or("`workloads` is empty")?;
        let verify = match self.verify {
            Some(entry) => {
                entry.into_verify(folder).map_err(|cause| format!("`verify` {cause}"))?
            }
            None => Verify { figure: figure.clone(), ..Verify::new(first.work.clone()) },
        };
        if matches!(verify.work, Work::Served { .. }) && verify.figure.is_none() {
            return Err("a server's gain is read from what its load prints, so `verify`, which by default is the first workload, needs a `figure` and `better`".to_owned());
        }
        // A plan may be in a folder of the project, and name the binary from there.
        let steps_up = self.binary.components().take_while(|part| *part == Component::ParentDir);
        Ok(Plan {
            folder: folder.to_owned(),
            root: folder.join(PathBuf::from_iter(steps_up)),
            outputs: self.outputs.iter().map(|output| folder.join(output)).collect(),
            work_folder: folder.join(self.work_folder.unwrap_or(WORK_FOLDER.into())),
            compiler: self.compiler,
            build: self.build,
            binary: Product::File(folder.join(self.binary)),
            workloads: workloads.into_iter().map(|(workload, _)| workload).collect(),
            verify: Some(verify),
            check: self.check,
            compares_output: self.compare_output.unwrap_or(true),
            balance: self.balance,
        })
    }
}
