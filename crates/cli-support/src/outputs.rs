use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

/// Refuses now what would lose an output, or another file, later. Each path comes with what it is,
/// such as `the page`.
pub fn check_outputs<'a>(
    inputs: impl IntoIterator<Item = (&'a Path, &'static str)>,
    outputs: impl IntoIterator<Item = (&'a Path, &'static str)>,
) -> io::Result<()> {
    let mut taken = HashMap::new();
    for (path, what) in outputs {
        text_file::check_writable(path).map_err(io::Error::other)?;
        if let Some((_, owner)) = identity(path).and_then(|file| taken.insert(file, (path, what))) {
            return Err(overwriting(path, owner));
        }
    }
    for (input, what) in inputs.into_iter().take_while(|_| !taken.is_empty()) {
        if let Some((path, _)) = identity(input).and_then(|file| taken.get(&file)) {
            return Err(overwriting(path, what));
        }
    }
    Ok(())
}

fn overwriting(path: &Path, owner: &str) -> io::Error {
    io::Error::other(format!("this would overwrite {}, which is {owner}", path.display()))
}

/// The real path of a regular file, or of one that is yet to be made. Streams can be shared.
fn identity(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return path.canonicalize().ok().filter(|real| real.is_file());
    }
    let path = std::path::absolute(path).ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}
