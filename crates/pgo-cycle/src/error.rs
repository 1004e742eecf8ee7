use std::io;
use std::path::{Path, PathBuf};

use supervise::Ending;

use crate::Build;

const REBUILD: &str = "The build command must compile everything again, with the compiler that the plan names. Have it clean first, and if it clears the environment, sets LIBRARY_PATH or cross-compiles with GCC, or runs in a container, pass {flags} to every call that compiles or links";

/// Why a cycle gave no verified binary.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum Error {
    /// A command's first word is no program.
    #[error("{} is not a program", named.display())]
    NoProgram { named: PathBuf },
    /// A file or a folder of ours could not be made.
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    /// A path would not survive being put into a command.
    #[error("cannot use {}: {cause}", path.display())]
    Path { path: PathBuf, cause: &'static str },
    /// Another cycle has the work folder.
    #[error("another cycle is at work in {}", folder.display())]
    InUse { folder: PathBuf },
    /// The build command did not succeed.
    #[error("the {build} build {ending}. All its output is in {}, and ends:\n{last_lines}", log.display())]
    Build { build: Build, ending: Ending, log: PathBuf, last_lines: String },
    /// It succeeded, but the binary is not what its flags should have made it.
    #[error("the {build} build did not rebuild {}: {sign}. {REBUILD}", binary.display())]
    NotRebuilt { build: Build, binary: PathBuf, sign: &'static str },
    /// The compiler went on without the profile, or without much of it.
    #[error("the compiler ignored the profile: {sign}. The build's output is in {}", log.display())]
    Ignored { sign: String, log: PathBuf },
    /// The plan asks for what its compiler cannot do.
    #[error("{0}")]
    Unsupported(&'static str),
    /// A program took another library in place of the one that was built.
    #[error("in {work}, {} left no counts though {} needs it. The program probably loaded another library of that name, such as the system's: set LD_LIBRARY_PATH in the command, or with libtool name its script as `binary`. Or else the library was linked without the flags", library.display(), binary.display())]
    OtherLibrary { work: &'static str, binary: PathBuf, library: PathBuf },
    /// The workloads ran other programs of the build.
    #[error("no workload ran {}, or much of the code in it; call it as {{binary}}", binary.display())]
    Untrained { binary: PathBuf },
    /// The workloads ran other instrumented code than the build's.
    #[error("{:.0}% of the counts, such as those of {example}, are from code that is not in what the build made. {advice}", 100.0 * share)]
    OtherCode { share: f64, example: String, advice: &'static str },
    /// Too much of a saved profile no longer fits the code.
    #[error("{:.1}% of the counts in {} no longer fit the code, and the limit is {:.1}%. Train again; the source paths must be spelt alike in both builds", 100.0 * share, profile.display(), 100.0 * limit)]
    Stale { profile: PathBuf, share: f64, limit: f64 },
    /// An optimised build does not do what the baseline does.
    #[error("the {build} build does not give the baseline's answers: `{command}` {difference}")]
    WrongAnswer { build: Build, command: String, difference: String },
    /// The plan's `check` says nothing of the optimised build.
    #[error("`check` fails with the baseline too: it {0}")]
    BrokenCheck(String),
    /// Both sides would be the same.
    #[error(
        "the verification runs nothing that the build made, so both sides would be the same; call the binary as {{binary}}. On the instrumented build, {0}"
    )]
    VerifiesNothing(String),
    /// A command built the project again, so it did not run the side that was meant.
    #[error("{} was written while it was being checked or measured; only `build` may build", path.display())]
    Replaced { path: PathBuf },
    /// Training apart needs the first stage's files.
    #[error("{cause}. The instrument stage makes that folder; bring all of it to this checkout")]
    NoInstrumentedBuild { cause: side_files::Error },
    /// Cargo could not say what to build, or with which flags.
    #[error("{0}")]
    Cargo(String),
    /// A suite cannot run.
    #[error("{}: {cause}", path.display())]
    Suite { path: PathBuf, cause: String },
    /// Training or merging failed. The raw profiles stay in `folder`.
    #[error("{cause}\nThe raw profiles are in {}", folder.display())]
    Training { cause: Box<dyn std::error::Error + Send + Sync>, folder: PathBuf },
    /// The verification did not run to its end on both builds.
    #[error("the gain could not be measured: {0}")]
    Verify(String),
    /// A profile cannot be read.
    #[error(transparent)]
    Profile(#[from] pgo::MergeError),
    /// A build's files cannot be kept, or put back.
    #[error(transparent)]
    Files(#[from] side_files::Error),
    /// A server did not run as it should.
    #[error(transparent)]
    Server(#[from] supervise::ServerError),
    /// The binary cannot be read, or trained.
    #[error(transparent)]
    Binary(#[from] pgo::BinaryError),
    /// Its profiles need an `llvm-profdata` that is not there.
    #[error(transparent)]
    Tool(#[from] pgo::ToolError),
    /// A command would not start.
    #[error(transparent)]
    Start(#[from] supervise::Error),
    /// The token was cancelled.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }
}

pub(crate) fn temporary_folder() -> Result<tempfile::TempDir, Error> {
    tempfile::tempdir().map_err(Error::writing(&tempfile::env::temp_dir()))
}
