use std::ffi::OsStr;
use std::path::{self, Path, PathBuf};

/// Finds a program as a shell would, and returns its absolute path. A bare name is looked for in
/// the folders of `search_path`, which has the form of PATH.
pub fn find_tool(name: &Path, search_path: &OsStr) -> Option<PathBuf> {
    let found = which::which_in(name, Some(search_path), ".").ok()?;
    path::absolute(found).ok()
}

/// Whether `path` is a file that this process may execute.
pub fn is_executable(path: &Path) -> bool {
    find_tool(&Path::new(".").join(path), OsStr::new("")).is_some()
}
