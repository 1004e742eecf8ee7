//! GCC's profile on disk. Each file is named for the whole path of its object file, so a saved
//! folder records where the project was.

use std::fs::{self, File, FileTimes};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use pgo::GccProfile;

use crate::Error;

const BUILT_IN: &str = "built-in.txt";

pub(crate) struct GccFolder {
    pub(super) counts: GccProfile,
    files: Vec<(PathBuf, Vec<u8>)>,
    built_in: PathBuf,
}

impl GccFolder {
    /// `built_in` is the project's root, unless the folder records another.
    pub(crate) fn read(folder: &Path, built_in: &Path) -> Result<Self, Error> {
        let counts = GccProfile::read(folder)?;
        if counts.total() == 0 {
            let cause = "it has no .gcda file with counts, so it is no profile of GCC's";
            return Err(Error::Path { path: folder.to_owned(), cause });
        }
        let mut files = Vec::new();
        for (name, _) in counts.files() {
            let path = folder.join(name);
            let bytes =
                fs::read(&path).map_err(|cause| pgo::MergeError::Unreadable { path, cause })?;
            files.push((name.to_owned(), bytes));
        }
        let recorded = text_file::read(&folder.join(BUILT_IN), 1 << 16).ok();
        let built_in =
            recorded.map_or(built_in.to_owned(), |text| text.trim_end_matches('\n').into());
        Ok(Self { counts, files, built_in })
    }

    /// Fails if saving to `folder` would destroy anything but an earlier profile.
    pub(crate) fn check_replaceable(folder: &Path) -> Result<(), Error> {
        let is_empty = folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if folder.exists() && !is_empty && !folder.join(BUILT_IN).is_file() {
            let cause = "it is not an earlier profile; delete it, or give another name";
            return Err(Error::Path { path: folder.to_owned(), cause });
        }
        Ok(())
    }

    pub(super) fn save(&self, folder: &Path, root: &Path) -> Result<(), Error> {
        Self::check_replaceable(folder)?;
        let replace = || {
            let draft = tempfile::tempdir_in(folder.parent().unwrap_or(folder))?;
            let new = draft.path().join("new");
            for (name, bytes) in &self.files {
                let path = new.join(self.name_under(name, root));
                fs::create_dir_all(path.parent().unwrap_or(&new))?;
                fs::write(path, bytes)?;
            }
            fs::write(new.join(BUILT_IN), format!("{}\n", root.display()))?;
            if folder.exists() {
                fs::rename(folder, draft.path().join("old"))?;
            }
            fs::rename(new, folder)
        };
        replace().map_err(Error::writing(folder))
    }

    /// GCC spells the path with `#` if `-o` was relative, and otherwise as folders.
    fn name_under(&self, name: &Path, root: &Path) -> PathBuf {
        let [old, new] = [&self.built_in, root].map(|root| format!("{}/", root.display()));
        let name = name.to_string_lossy();
        if let Some(rest) = name.strip_prefix(&old.replace('/', "#")) {
            format!("{}{rest}", new.replace('/', "#")).into()
        } else if let Some(rest) = name.strip_prefix(old.trim_start_matches('/')) {
            format!("{}{rest}", new.trim_start_matches('/')).into()
        } else {
            name.into_owned().into()
        }
    }

    /// Prepares a saved `folder` to show which files get read. Builds often hide GCC's warnings.
    pub(crate) fn clear_access_times(&self, folder: &Path, root: &Path) {
        let names = self.files.iter().map(|(name, _)| self.name_under(name, root));
        for name in names.chain([BUILT_IN.into()]) {
            let never = FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH);
            let _ = File::open(folder.join(name)).and_then(|file| file.set_times(never));
        }
    }

    /// The files that were not read since, and their counts. None if the disk does not record reads.
    pub(super) fn unread(&self, folder: &Path, root: &Path) -> Option<Vec<(&Path, u128)>> {
        let was_read = |name: &Path| {
            let accessed = folder.join(name).metadata().and_then(|facts| facts.accessed());
            accessed.is_ok_and(|time| time != SystemTime::UNIX_EPOCH)
        };
        fs::read(folder.join(BUILT_IN)).ok()?;
        let unread =
            self.counts.files().filter(|(name, _)| !was_read(&self.name_under(name, root)));
        was_read(BUILT_IN.as_ref()).then(|| unread.collect())
    }
}
