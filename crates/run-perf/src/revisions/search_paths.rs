//! Keeps a revision from loading the work tree's code, which would make all sides one.

use std::collections::BTreeMap;
use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use supervise::{CancelToken, Invocation};

const VARIABLES: [&str; 7] = [
    "CLASSPATH",
    "DYLD_LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "NODE_PATH",
    "PATH",
    "PYTHONPATH",
    "RUBYLIB",
];

/// Prints the folder of each package that was installed with `pip install -e`.
const LIST_EDITABLE: &str = "
import importlib.metadata, json, urllib.parse, urllib.request
for package in importlib.metadata.distributions():
    origin = json.loads(package.read_text('direct_url.json') or '{}')
    if origin.get('dir_info', {}).get('editable'):
        print(urllib.request.url2pathname(urllib.parse.urlparse(origin['url']).path))
";

/// The lists of folders that point into the work tree.
pub(super) struct SearchPaths {
    root: PathBuf,
    lists: Vec<(&'static str, Vec<PathBuf>)>,
}

impl SearchPaths {
    /// `program` is the text of the line or the engine that will run.
    pub(super) fn new(
        root: &Path,
        program: &str,
        inherited: &BTreeMap<OsString, OsString>,
    ) -> Self {
        let mut lists = Vec::new();
        for name in VARIABLES {
            let mut folders =
                Vec::from_iter(inherited.get(OsStr::new(name)).into_iter().flat_map(split_paths));
            if name == "PYTHONPATH" {
                folders.extend(
                    editable_packages(program).into_iter().filter(|it| it.starts_with(root)),
                );
            }
            if folders.iter().any(|folder| folder.starts_with(root)) {
                lists.push((name, folders));
            }
        }
        Self { root: root.to_owned(), lists }
    }

    /// The variables for a revision. What it lacks, such as a virtual environment, stays the work tree's.
    pub(super) fn variables_for(&self, tree: &Path) -> Vec<(OsString, Option<OsString>)> {
        let moved = |(name, folders): &(&str, Vec<PathBuf>)| {
            let own = Vec::from_iter(folders.iter().map(|folder| self.moved(folder, tree)));
            let is_needed = own != *folders;
            Some((name.into(), Some(join_paths(own).ok().filter(|_| is_needed)?)))
        };
        self.lists.iter().filter_map(moved).collect()
    }

    /// The revision's counterpart of a path in the work tree, if it has one.
    pub(super) fn moved(&self, path: &Path, tree: &Path) -> PathBuf {
        let own = path.strip_prefix(&self.root).map(|inside| tree.join(inside));
        own.ok().filter(|own| own.exists()).unwrap_or_else(|| path.to_owned())
    }
}

/// The folders that Python imports editable packages from, wherever it runs.
fn editable_packages(program: &str) -> Vec<PathBuf> {
    let Some(word) =
        program.split_whitespace().find(|it| it.contains("python") || it.contains("pytest"))
    else {
        return Vec::new();
    };
    let python = if word.contains("python") {
        word.into()
    } else {
        Path::new(word).with_file_name("python3")
    };
    let mut list = Invocation::new(python, ["-c", LIST_EDITABLE]);
    list.timeout = Some(Duration::from_secs(30));
    let printed = supervise::run(&list, &CancelToken::new()).map(|output| output.stdout);
    let source_folder = |project: &str| {
        let project = Path::new(project);
        Some(project.join("src")).filter(|src| src.is_dir()).into_iter().chain([project.to_owned()])
    };
    String::from_utf8_lossy(&printed.unwrap_or_default()).lines().flat_map(source_folder).collect()
}
