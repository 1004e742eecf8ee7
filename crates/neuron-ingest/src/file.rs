use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use sha2::{Digest, Sha256};

use crate::trace_name::{TraceName, capture_stems, is_of_session};

/// A file that the runtime or a capture wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProfileFile {
    /// Its path, by way of the folder that was searched.
    pub path: PathBuf,
    /// Its bytes.
    pub size: u64,
    /// When it was last written.
    pub modified: SystemTime,
    /// The name of the `<instance>_pid_<P>` folder that it is in, if any.
    pub worker: Option<String>,
    /// Its path with no links.
    pub(crate) real: PathBuf,
    /// Whether it is itself a link. A file that is found twice goes by its own path.
    pub(crate) is_link: bool,
}

impl ProfileFile {
    pub(crate) fn at(path: PathBuf, real: PathBuf, worker: Option<String>) -> io::Result<Self> {
        let metadata = fs::metadata(&path)?;
        // Reading a pipe would never end.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
        Ok(Self { path, size: metadata.len(), modified, worker, real, is_link: false })
    }

    pub(crate) fn name(&self) -> Cow<'_, str> {
        self.path.file_name().unwrap_or_default().to_string_lossy()
    }

    pub(crate) fn stem(&self) -> Cow<'_, str> {
        self.path.file_stem().unwrap_or_default().to_string_lossy()
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Whether it is a trace whose name is not one that the runtime gives.
    pub(crate) fn is_replay(&self) -> bool {
        let stem = self.stem();
        self.name().ends_with(".ntff")
            && !is_of_session(&stem)
            && TraceName::of(&stem).runtime_id.is_none()
    }

    /// The targets with which a capture could have written it.
    pub(crate) fn capture_targets(&self) -> [PathBuf; 3] {
        capture_stems(&self.stem()).map(|stem| self.path.with_file_name(format!("{stem}.ntff")))
    }

    /// Its first `most` bytes.
    pub(crate) fn head(&self, most: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(most);
        File::open(&self.path)?.take(most as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// The readable files of a folder whose names are wanted, in the order of those.
pub(crate) fn files_in(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<ProfileFile> {
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut names: Vec<_> = names.filter(|name| is_wanted(&name.to_string_lossy())).collect();
    names.sort();
    let read = |path: PathBuf| ProfileFile::at(path.clone(), path.canonicalize().ok()?, None).ok();
    names.into_iter().filter_map(|name| read(folder.join(name))).collect()
}

/// It changes when any of the files does, and takes no reading.
pub(crate) fn stamp<'a>(files: impl IntoIterator<Item = &'a ProfileFile>) -> String {
    let mut text = String::new();
    for file in files {
        let time =
            file.modified.duration_since(UNIX_EPOCH).unwrap_or_else(|early| early.duration());
        text += &format!("{}/{}/{}\n", file.name(), file.size, time.as_nanos());
    }
    digest(text.as_bytes())
}

/// 32 hexadecimal digits.
pub(crate) fn digest(bytes: &[u8]) -> String {
    let start = Sha256::digest(bytes).into_iter().take(16);
    format!("{:032x}", start.fold(0, |number, byte| number << 8 | u128::from(byte)))
}

/// A path as text that no other path has.
pub(crate) fn key_of(path: &Path) -> String {
    let unique = || format!("{} {}", path.display(), digest(path.as_os_str().as_encoded_bytes()));
    path.to_str().map_or_else(unique, str::to_owned)
}

/// The same path, in a form that no program takes for a flag.
pub(crate) fn undashed(path: &Path) -> PathBuf {
    let has_dash = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    if has_dash { Path::new(".").join(path) } else { path.to_owned() }
}
