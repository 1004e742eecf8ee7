//! Choosing an `llvm-profdata`. It reads only its own raw version, and a compiler reads no later
//! indexed version than its own. So the right one is the oldest that reads the files.

mod run;
mod search;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use supervise::CancelToken;

pub(crate) use self::run::merge;
use self::search::Places;
use crate::Format;

/// Where to get an `llvm-profdata`. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Tools {
    /// It then does every merge.
    pub(crate) chosen: Option<PathBuf>,
    places: Option<Places>,
}

/// Why no `llvm-profdata` merged the files.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum ToolError {
    /// `LLVM_PROFDATA` names no program.
    #[error("llvm-profdata not found. Set LLVM_PROFDATA to the tool from your Clang toolchain. It is now {}.", named.display())]
    NotFound { named: PathBuf },
    /// None that was found reads the format, and writes what the compiler reads.
    #[error("merging {format} needs the llvm-profdata of the compiler's own LLVM, and none was found{}. Install it, or set LLVM_PROFDATA to it", passed_over.iter().map(|tool| format!("; {tool}")).collect::<String>())]
    NoneFits { format: Format, passed_over: Vec<String> },
    /// The one that `LLVM_PROFDATA` names is of the wrong version.
    #[error(
        "LLVM_PROFDATA will not do: {cause}. Unset it, or set it to the tool from the compiler's own LLVM"
    )]
    WrongVersion { cause: String },
    /// It ran, and made no profile.
    #[error("{} {cause}", tool.display())]
    Failed { tool: PathBuf, cause: String },
}

impl Tools {
    /// Goes by `LLVM_PROFDATA`, `PATH`, `VCINSTALLDIR` and `ProgramFiles`, as `variable` gives them.
    pub fn from_variables(variable: impl Fn(&str) -> Option<OsString>) -> Result<Self, ToolError> {
        let variable = |name| variable(name).filter(|value| !value.is_empty());
        let places = Places {
            path: variable("PATH").unwrap_or_default(),
            visual_cpp: variable("VCINSTALLDIR"),
            program_files: variable("ProgramFiles"),
        };
        let find = |named: PathBuf| {
            supervise::find_tool(&named, &places.path).ok_or(ToolError::NotFound { named })
        };
        let chosen = variable("LLVM_PROFDATA").map(|named| find(named.into())).transpose()?;
        Ok(Self { chosen, places: Some(places) })
    }

    /// The tool that would merge files in these formats for this major version of clang, or none if we would.
    pub fn needed_for(
        &self,
        formats: &[Format],
        clang: Option<u32>,
        cancel: &CancelToken,
    ) -> Result<Option<PathBuf>, ToolError> {
        let is_needed =
            self.chosen.is_some() || !formats.iter().all(|format| format.is_mergeable());
        is_needed.then(|| self.find(formats, clang, cancel)).transpose()
    }

    /// There must be a format, unless a tool is chosen.
    pub(crate) fn find(
        &self,
        formats: &[Format],
        clang: Option<u32>,
        cancel: &CancelToken,
    ) -> Result<PathBuf, ToolError> {
        if let Some(tool) = &self.chosen {
            let fault =
                run::version(tool, cancel).and_then(|version| fault(tool, version, formats, clang));
            return fault
                .map_or_else(|| Ok(tool.clone()), |cause| Err(ToolError::WrongVersion { cause }));
        }
        let found =
            self.places.iter().flat_map(|places| places.tools(std::env::consts::OS, cancel));
        let mut found = Vec::from_iter(found.map(|tool| (run::version(&tool, cancel), tool)));
        // One of no known version, such as Apple's, can only be tried.
        found.sort_by_key(|(version, _)| version.unwrap_or(u32::MAX));
        found.dedup_by_key(|(version, _)| *version);
        let mut passed_over = Vec::new();
        for (version, tool) in found {
            match version.and_then(|version| fault(&tool, version, formats, clang)) {
                Some(fault) => passed_over.push(fault),
                None => return Ok(tool),
            }
        }
        let format = formats
            .iter()
            .copied()
            .min_by_key(|format| format.is_mergeable())
            .unwrap_or(Format::raw(0));
        Err(ToolError::NoneFits { format, passed_over })
    }
}

/// Whether code from these two major versions of LLVM can be instrumented into one program.
pub fn share_a_runtime(first: u32, second: u32) -> bool {
    let [raw, other] = [first, second].map(|llvm| versions_of(llvm).0);
    first == second || (raw.is_some() && raw == other)
}

/// The raw and the indexed version of a release of LLVM, as far as they are known.
fn versions_of(llvm: u32) -> (Option<u32>, Option<u32>) {
    match llvm {
        14..=17 => (Some(8), Some(llvm - 7)),
        18 => (Some(9), Some(11)),
        19..=21 => (Some(10), Some(12)),
        22 => (Some(10), Some(13)),
        23 => (Some(11), Some(14)),
        _ => (None, None),
    }
}

fn fault(tool: &Path, llvm: u32, formats: &[Format], clang: Option<u32>) -> Option<String> {
    let ((raw, indexed), tool) = (versions_of(llvm), tool.display());
    let is_read = |format: &&Format| match (format.is_raw(), raw) {
        (true, Some(raw)) => raw == format.version(),
        (true, None) => {
            if llvm < 14 {
                format.version() < 8
            } else {
                format.version() >= 11
            }
        }
        (false, _) => indexed.is_none_or(|indexed| format.version() <= indexed),
    };
    if let Some(format) = formats.iter().find(|format| !is_read(format)) {
        return Some(format!("{tool} is from LLVM {llvm}, which does not read {format}"));
    }
    let too_old = clang.filter(|&clang| {
        versions_of(clang).1.zip(indexed).is_some_and(|(read, written)| read < written)
    });
    too_old.map(|clang| {
        format!("{tool} is from LLVM {llvm}, whose profiles clang {clang} does not read")
    })
}
