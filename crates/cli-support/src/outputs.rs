//! Refuses, before the work, an output that would be lost or would destroy another file.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::OutputKind;

/// Enough of a file to tell what it is.
const START_BYTES: u64 = 4096;

/// Checks that each output can be written, and replaces no input, no other output, and no file of
/// another kind. Each input comes with what it is, such as `a suite`.
///
/// If an output is stdout, it gets that to itself: what the tool prints then goes to stderr.
pub fn check_outputs<'a>(
    inputs: impl IntoIterator<Item = (&'a Path, &'static str)>,
    outputs: impl IntoIterator<Item = (&'a Path, OutputKind)>,
) -> io::Result<()> {
    let mut files = HashMap::new();
    let mut on_stdout = None;
    for (path, kind) in outputs {
        if text_file::is_stdout(path) {
            if kind == OutputKind::Journal {
                return Err(io::Error::other("a journal is read back, so it cannot be stdout"));
            }
            // Each side's results are one line, so those can share it.
            if let Some(earlier) = on_stdout.replace(kind).filter(|&earlier| earlier != kind) {
                let (first, second) = (earlier.name(), kind.name());
                return Err(io::Error::other(format!(
                    "the {first} and the {second} cannot both go to stdout"
                )));
            }
            crate::stream::reserve_stdout();
            continue;
        }
        text_file::check_writable(path).map_err(io::Error::other)?;
        let Some(file) = identity(path) else { continue };
        if let Some((_, earlier)) = files.insert(file, (path, kind)) {
            let whose = if earlier == kind { "the other side's" } else { "the" };
            return Err(overwriting(path, &format!("{whose} {}", earlier.name())));
        }
    }
    if files.is_empty() {
        return Ok(());
    }
    for (input, what) in inputs {
        if let Some((path, _)) = identity(input).and_then(|file| files.get(&file)) {
            return Err(overwriting(path, what));
        }
    }
    for (path, kind) in files.into_values() {
        if !kind.may_replace(path, &start_of(path)) {
            let what = format!("not an earlier {}; delete it, or give another name", kind.name());
            return Err(overwriting(path, &what));
        }
    }
    Ok(())
}

fn overwriting(path: &Path, what: &str) -> io::Error {
    io::Error::other(format!("this would overwrite {}, which is {what}", path.display()))
}

/// The real path of a regular file, or of one that is yet to be made. Streams can be shared.
fn identity(path: &Path) -> Option<PathBuf> {
    if text_file::is_stream(path) {
        return None;
    } else if path.exists() {
        return path.canonicalize().ok();
    }
    let path = std::path::absolute(path).ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
    start
}
