//! Finds what a build made, keeps a copy of it, and puts that back in place.
//!
//! Several builds of one project can so be measured where they were built. Each then loads its own
//! shared libraries, and finds its files, however it looks for them.
//!
//! ```
//! use side_files::{Kept, Products};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let (project, store) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! let (root, library) = (project.path(), project.path().join("libfast.so"));
//! let before = Products::find(&[root.to_owned()], &[]);
//! std::fs::write(&library, b"\x7fELF, the first build")?;
//! let made = Products::find(&[root.to_owned()], &[]).since(&before);
//! let first = Kept::new(&store.path().join("first"), root, made.paths())?;
//!
//! std::fs::write(&library, b"\x7fELF, the second build")?;
//! first.put_back()?;
//! assert!(std::fs::read(&library)?.ends_with(b"first build"));
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod error;
mod file;
mod kept;
mod placing;
mod products;

pub use error::Error;
pub use file::backdate;
pub use kept::Kept;
pub use products::{Kind, Products};
