//! Builds revisions of a git repository, each in a folder of its own, and keeps them for next time.
//!
//! It only reads the repository: the work tree, the index and the list of worktrees stay as they are.
//!
//! ```no_run
//! use git_revisions::{Recipe, Repository, Source, Store};
//! use supervise::CancelToken;
//!
//! # fn main() -> Result<(), git_revisions::Error> {
//! let repository = Repository::around(".".as_ref())?;
//! let store = Store::new("/var/tmp/builds".into(), 10_000_000_000);
//! let recipe = Recipe::new(Some("make".to_owned()));
//!
//! let main = Source::of_commit(repository.commit("main")?);
//! let build = store.build(&repository, &main, &recipe, &CancelToken::new(), |_| {})?;
//! assert!(build.root().join("app").exists());
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod ancestry;
mod build;
mod checkout;
mod confinement;
mod error;
mod isolation;
mod opened;
mod overlay;
mod recipe;
mod repository;
mod source;
mod store;

pub use build::Build;
pub use error::Error;
pub use isolation::Isolation;
pub use recipe::Recipe;
pub use repository::Repository;
pub use source::Source;
pub use store::{Event, Store};

/// With these set, git and Cargo in every build would use one and the same folder. Whatever runs
/// in a build's tree must not inherit them.
pub const SHARED_FOLDER_VARIABLES: [&str; 7] = [
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_TARGET_DIR",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
];
