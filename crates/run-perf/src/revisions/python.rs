//! Where the user's Python keeps its packages, which a revision must neither use nor change.

use std::path::{Path, PathBuf};
use std::time::Duration;

use supervise::{CancelToken, Invocation};

const PROJECT_FILES: [&str; 3] = ["pyproject.toml", "setup.cfg", "setup.py"];

/// Prints each folder of packages after `S`, and each that `pip install -e` added after `E`.
const SURVEY: &str = "
import importlib.metadata, json, site, sys, urllib.parse, urllib.request
for folder in [*site.getsitepackages(), site.getusersitepackages()]:
    print('S' + folder)
for folder in sys.path:
    if folder and 'site-packages' not in folder:
        print('E' + folder)
for package in importlib.metadata.distributions():
    origin = json.loads(package.read_text('direct_url.json') or '{}')
    if origin.get('dir_info', {}).get('editable'):
        print('E' + urllib.request.url2pathname(urllib.parse.urlparse(origin['url']).path))
";

#[derive(Default)]
pub(super) struct Python {
    /// Where packages are installed.
    pub(super) sites: Vec<PathBuf>,
    /// The other folders that it imports from, wherever it runs.
    pub(super) editable: Vec<PathBuf>,
}

impl Python {
    /// Asks the one on PATH, if any of `folders` is a Python project, or `program` mentions Python.
    pub(super) fn survey(folders: [&Path; 2], program: &str) -> Self {
        let is_project = folders
            .iter()
            .any(|folder| PROJECT_FILES.iter().any(|name| folder.join(name).exists()));
        if !is_project && !program.contains("python") && !program.contains("pytest") {
            return Self::default();
        }
        let mut survey = Invocation::new("python3", ["-c", SURVEY]);
        survey.timeout = Some(Duration::from_secs(30));
        let printed = supervise::run(&survey, &CancelToken::new()).map(|output| output.stdout);
        let printed = String::from_utf8_lossy(printed.as_deref().unwrap_or_default());
        let marked = |mark| {
            printed.lines().filter_map(|line| line.strip_prefix(mark)).map(PathBuf::from).collect()
        };
        Self { sites: marked('S'), editable: marked('E') }
    }
}
