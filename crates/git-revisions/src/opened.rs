//! Which files of some folders are opened, by any process. Only Linux tells.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Each takes a kilobyte of the kernel's memory. Those nearest the root come first.
const MOST_FOLDERS: usize = 4000;

#[derive(Debug)]
pub(crate) struct Opened {
    #[cfg(target_os = "linux")]
    queue: std::os::fd::OwnedFd,
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    folders: HashMap<i32, PathBuf>,
}

/// The folders of a tree, by its root, and any that Python would keep their compiled files in.
pub(crate) fn folders_of(tree: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(tree)
        .into_iter()
        .filter_entry(|it| it.file_type().is_dir() && it.file_name() != ".git");
    let mut folders = Vec::from_iter(
        entries.flatten().filter_map(|it| Some(it.path().strip_prefix(tree).ok()?.to_owned())),
    );
    folders.sort_by_key(|folder| folder.components().count());
    folders.truncate(MOST_FOLDERS);
    folders.into_iter().flat_map(|folder| [folder.join("__pycache__"), folder]).collect()
}

#[cfg(target_os = "linux")]
impl Opened {
    /// Watches those of `folders` that exist below each of `roots`.
    pub(crate) fn watch(roots: &[PathBuf], folders: &[PathBuf]) -> Option<Self> {
        use rustix::fs::inotify::{CreateFlags, WatchFlags, add_watch, init};

        let queue = init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        let mut watched = HashMap::new();
        for folder in roots.iter().flat_map(|root| folders.iter().map(|folder| root.join(folder))) {
            let flags = WatchFlags::OPEN | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW;
            watched.extend(add_watch(&queue, &folder, flags).map(|id| (id, folder)));
        }
        Some(Self { queue, folders: watched })
    }

    /// The files that were opened since this was last asked. A `.pyc` stands for its source.
    pub(crate) fn take(&mut self) -> BTreeSet<PathBuf> {
        use std::os::unix::ffi::OsStrExt;

        use rustix::fs::inotify::{ReadFlags, Reader};

        let mut buffer = [std::mem::MaybeUninit::uninit(); 4096];
        let (mut reader, mut files) = (Reader::new(&self.queue, &mut buffer), BTreeSet::new());
        while let Ok(event) = reader.next() {
            let Some((folder, name)) = self.folders.get(&event.wd()).zip(event.file_name()) else {
                continue;
            };
            if !event.events().contains(ReadFlags::ISDIR) {
                let name = std::ffi::OsStr::from_bytes(name.to_bytes());
                let module = name.to_str().and_then(|name| name.split('.').next());
                files.insert(match module.filter(|_| folder.ends_with("__pycache__")) {
                    Some(module) => folder.with_file_name(format!("{module}.py")),
                    None => folder.join(name),
                });
            }
        }
        files
    }
}

#[cfg(not(target_os = "linux"))]
impl Opened {
    pub(crate) fn watch(_: &[PathBuf], _: &[PathBuf]) -> Option<Self> {
        None
    }

    pub(crate) fn take(&mut self) -> BTreeSet<PathBuf> {
        BTreeSet::new()
    }
}
