use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};
use supervise::CancelToken;

use crate::trace_name::{TraceName, capture_stems, is_of_session};

const PACKED_TRACE: &str = ".ntff.gz";
/// Real traces shrink to about a fifth.
const LARGEST_GROWTH: u64 = 200;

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

/// The path of a file that is not packed, for as long as this lives.
pub(crate) struct Plain {
    pub(crate) path: PathBuf,
    _folder: Option<tempfile::TempDir>,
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
        stem_of(&self.path)
    }

    /// Whether it is a gzipped trace.
    pub(crate) fn is_packed(&self) -> bool {
        self.name().ends_with(PACKED_TRACE)
    }

    /// Its bytes, unpacked if need be.
    pub(crate) fn open(&self) -> io::Result<Box<dyn Read>> {
        let file = File::open(&self.path)?;
        Ok(if self.is_packed() { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
    }

    /// Its own path, or for a gzipped trace that of a temporary copy that is not.
    pub(crate) fn plain(&self, cancel: &CancelToken) -> io::Result<Plain> {
        if !self.is_packed() {
            return Ok(Plain { path: self.path.clone(), _folder: None });
        }
        let folder = tempfile::tempdir()?;
        Ok(Plain { path: self.unpack_into(folder.path(), cancel)?, _folder: Some(folder) })
    }

    /// Unpacks a gzipped trace into `folder`, for what can read only a plain one.
    pub(crate) fn unpack_into(&self, folder: &Path, cancel: &CancelToken) -> io::Result<PathBuf> {
        const PIECE: u64 = 1 << 24;
        let path = folder.join(self.path.file_stem().unwrap_or_default());
        let (mut packed, mut plain) = (self.open()?, File::create_new(&path)?);
        let mut written = 0;
        while !cancel.is_cancelled() {
            match io::copy(&mut packed.by_ref().take(PIECE), &mut plain)? {
                0 => return Ok(path),
                count => written += count,
            }
            if written > self.size.saturating_mul(LARGEST_GROWTH).max(PIECE) {
                return Err(io::Error::other("it unpacks to over 200 times its size"));
            }
        }
        Err(io::ErrorKind::Interrupted.into())
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Whether it is a trace whose name is not one that the runtime gives.
    pub(crate) fn is_replay(&self) -> bool {
        let stem = self.stem();
        is_trace(&self.name()) && !is_of_session(&stem) && TraceName::of(&stem).runtime_id.is_none()
    }

    /// The targets with which a capture could have written it.
    pub(crate) fn capture_targets(&self) -> [PathBuf; 3] {
        capture_stems(&self.stem()).map(|stem| self.path.with_file_name(format!("{stem}.ntff")))
    }

    /// Its first `most` bytes.
    pub(crate) fn head(&self, most: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(most);
        self.open()?.take(most as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

pub(crate) fn is_trace(name: &str) -> bool {
    name.ends_with(".ntff") || name.ends_with(PACKED_TRACE)
}

/// A file's name less its extension, and less any `.gz` after that.
pub(crate) fn stem_of(path: &Path) -> Cow<'_, str> {
    let stem = path.file_stem().unwrap_or_default();
    let is_packed = path.extension().is_some_and(|it| it == "gz");
    (if is_packed { Path::new(stem).file_stem().unwrap_or(stem) } else { stem }).to_string_lossy()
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
