use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use supervise::{CancelToken, Ending, Invocation, Output};

use crate::file::{stamp, undashed};
use crate::{Error, ProfileFile};

const NAME: &str = "neuron-explorer";
const IN_RUNFILES: &str = ".runfiles/+neuron_packages+libpjrt_neuron/sandbox/bin/neuron-explorer";
const INSTALL_FOLDER: &str = "/opt/aws/neuron/bin";

/// AWS's `neuron-explorer`, and the calls that we make of it.
#[derive(Clone, Debug)]
pub struct Explorer {
    program: PathBuf,
}

impl Explorer {
    /// The explorer at this path.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into() }
    }

    /// Looks in the Bazel runfiles of each of `own_paths`, then in `search_path`, which has the form
    /// of PATH, and then where AWS installs it.
    pub fn find(own_paths: &[PathBuf], search_path: &OsStr) -> Option<Self> {
        let in_runfiles = own_paths
            .iter()
            .map(|own| [own.as_os_str(), IN_RUNFILES.as_ref()].join(OsStr::new("")).into());
        let mut places = in_runfiles.chain([NAME.into(), Path::new(INSTALL_FOLDER).join(NAME)]);
        places.find_map(|place: PathBuf| supervise::find_tool(&place, search_path)).map(Self::new)
    }

    /// Its path.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// What `--version` prints. If that is nothing, or fails, it is a stamp of the program's file.
    pub fn version(&self, cancel: &CancelToken) -> Result<String, Error> {
        let output =
            supervise::run(&self.invocation(["--version"], Some(Duration::from_secs(60))), cancel)?;
        let said = [&output.stdout, &output.stderr]
            .map(|bytes| String::from_utf8_lossy(bytes.trim_ascii()));
        match (output.ending, said.into_iter().find(|text| !text.is_empty())) {
            (Ending::Cancelled, _) => Err(Error::Cancelled),
            (Ending::Exited(0), Some(text)) => Ok(text.chars().take(200).collect()),
            _ => Ok(stamp(&ProfileFile::at(self.program.clone(), PathBuf::new(), None).ok())),
        }
    }

    pub(crate) fn invocation(
        &self,
        args: impl IntoIterator<Item: Into<OsString>>,
        timeout: Option<Duration>,
    ) -> Invocation {
        let mut invocation = Invocation::new(&self.program, args);
        invocation.timeout = timeout;
        invocation
    }
}

pub(crate) fn folder_args(folder: &Path) -> Vec<OsString> {
    vec!["-d".into(), undashed(folder).into()]
}

pub(crate) fn pair_args(neff: &Path, trace: &Path) -> Vec<OsString> {
    vec!["-n".into(), neff.into(), "-s".into(), trace.into()]
}

pub(crate) fn view_args(data_path: &Path, name: &str, source: Vec<OsString>) -> Vec<OsString> {
    let flags = ["view", "--ingest-only", "--force", "--data-path"].map(OsString::from);
    [&flags[..], &[undashed(data_path).into(), "--display-name".into(), name.into()], &source]
        .concat()
}

pub(crate) fn capture_args(neff: &Path, trace: &Path, more: &[OsString]) -> Vec<OsString> {
    let flags = ["--num-exec=2", "--profile-nth-exec=2", "--io-from=neff"].map(OsString::from);
    [&["capture".into()][..], &pair_args(neff, trace), &flags, more].concat()
}

/// How a call ended, with the line of its output that is likeliest to say why.
pub(crate) fn failure(output: &Output) -> String {
    let said = [&output.stderr, &output.stdout].map(|bytes| String::from_utf8_lossy(bytes));
    let last =
        said.iter().find_map(|text| text.lines().map(str::trim).rfind(|line| !line.is_empty()));
    let reason = last.filter(|_| matches!(output.ending, Ending::Exited(_)));
    let reason =
        reason.map_or(String::new(), |line| ": ".chars().chain(line.chars().take(300)).collect());
    format!("the explorer {}{reason}", output.ending)
}
