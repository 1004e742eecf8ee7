//! Calling `llvm-profdata`.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use supervise::{CancelToken, Ending, Invocation};

use super::ToolError;
use crate::Format;

const LINES_SHOWN: usize = 5;

/// Its major version. Version 14 answers only under `merge`, and Apple's numbers are not LLVM's.
pub(super) fn version(tool: &Path, cancel: &CancelToken) -> Option<u32> {
    let mut invocation = Invocation::new(tool, ["merge", "--version"]);
    invocation.timeout = Some(Duration::from_secs(10));
    let text = String::from_utf8(supervise::run(&invocation, cancel).ok()?.stdout).ok()?;
    let (vendor, number) = text.split_once("LLVM version ")?;
    number.split('.').next()?.parse().ok().filter(|_| !vendor.contains("Apple"))
}

/// Returns the indexed file, and the tool's warnings.
pub(crate) fn merge(
    tool: &Path,
    files: &[(PathBuf, u64)],
    cancel: &CancelToken,
) -> Result<(Vec<u8>, Vec<String>), ToolError> {
    let failed = |cause: String| ToolError::Failed { tool: tool.to_owned(), cause };
    let scratch = tempfile::tempdir()
        .map_err(|cause| failed(format!("needs a temporary folder: {cause}")))?;
    let (list, output) = (scratch.path().join("inputs"), scratch.path().join("merged.profdata"));
    // Tens of thousands of names do not fit on a command line.
    let mut lines = Vec::new();
    for (path, weight) in files {
        let name = path.as_os_str().as_encoded_bytes();
        if name.contains(&b'\n') {
            return Err(failed(format!(
                "cannot be given {}, whose name has a line break",
                path.display()
            )));
        }
        lines.extend([format!("{weight},").as_bytes(), name, b"\n"].concat());
    }
    fs::write(&list, lines)
        .map_err(|cause| failed(format!("needs a list of its inputs: {cause}")))?;

    let args: [&OsStr; 5] =
        ["merge".as_ref(), "-o".as_ref(), output.as_ref(), "-f".as_ref(), list.as_ref()];
    let ran = supervise::run(&Invocation::new(tool, args), cancel)
        .map_err(|error| failed(format!("did not run: {error}")))?;
    let said = String::from_utf8_lossy(&ran.stderr);
    let said =
        Vec::from_iter(said.lines().filter(|line| !line.trim().is_empty()).take(LINES_SHOWN));
    if ran.ending != Ending::Exited(0) {
        return Err(failed(format!("{}:\n{}", ran.ending, said.join("\n"))));
    }
    let bytes = fs::read(&output)
        .ok()
        .filter(|bytes| Format::of_header(bytes).is_ok_and(|format| !format.is_raw()));
    let warnings = said.iter().map(|line| format!("llvm-profdata said: {line}")).collect();
    Ok((bytes.ok_or_else(|| failed("wrote no indexed profile".to_owned()))?, warnings))
}
