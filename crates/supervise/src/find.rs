use std::env;
use std::ffi::OsStr;
use std::path::{self, Path, PathBuf};

/// Finds a program as a shell would, and returns its absolute path. A bare name is looked for in
/// the folders of `search_path`, which has the form of PATH.
pub fn find_tool(name: &Path, search_path: &OsStr) -> Option<PathBuf> {
    let is_bare = name.components().count() == 1;
    let folders =
        if is_bare { env::split_paths(search_path).collect() } else { vec![PathBuf::new()] };
    let suffixed = |path: PathBuf| [path.with_added_extension(env::consts::EXE_EXTENSION), path];
    let mut candidates = folders.into_iter().flat_map(|folder| suffixed(folder.join(name)));
    candidates.find(|path| is_executable(path)).and_then(|path| path::absolute(path).ok())
}

/// Whether `path` is a file that this process may execute.
pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    if rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_err() {
        return false;
    }
    path.is_file()
}
