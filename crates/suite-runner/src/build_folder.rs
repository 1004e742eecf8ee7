use std::env::consts::EXE_EXTENSION;
use std::path::{Path, PathBuf};

use suite_model::Arch;

/// Why no one build could be chosen.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildFolderError {
    /// None of these folders holds an engine.
    #[error("no build found: there is no d8 or node in {}", list(.0, " or "))]
    NotFound(Vec<PathBuf>),
    /// Each of these does.
    #[error("more than one build found: {}", list(.0, " and "))]
    Ambiguous(Vec<PathBuf>),
}

/// Finds the one folder with a d8 or node in it among `ARCH.release`, `build` and `Release`.
pub fn find_build_folder(outdir: &Path, arch: Arch) -> Result<PathBuf, BuildFolderError> {
    let candidates = [&format!("{arch}.release"), "build", "Release"].map(|name| outdir.join(name));
    let has_engine = |folder: &&PathBuf| {
        ["d8", "node"].iter().any(|name| folder.join(name).with_extension(EXE_EXTENSION).is_file())
    };
    let mut builds: Vec<PathBuf> = candidates.iter().filter(has_engine).cloned().collect();
    match builds.len() {
        0 => Err(BuildFolderError::NotFound(candidates.to_vec())),
        1 => Ok(builds.remove(0)),
        _ => Err(BuildFolderError::Ambiguous(builds)),
    }
}

fn list(folders: &[PathBuf], separator: &str) -> String {
    folders.iter().map(|folder| folder.to_string_lossy()).collect::<Vec<_>>().join(separator)
}
