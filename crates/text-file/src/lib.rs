//! Reads text as people save it, and writes a file whole or not at all.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("notes.txt");
//!
//! // What Windows PowerShell's `>` leaves behind: UTF-16 with CRLF.
//! text_file::write(&path, b"\xff\xfeh\0i\0\r\0\n\0")?;
//!
//! assert_eq!(text_file::read(&path, 1024)?, "hi\n");
//! # Ok(()) }
//! ```
#![forbid(unsafe_code)]

mod lock;
mod normal;
mod read;
mod write;

pub use lock::LockFile;
pub use normal::normal_path;
pub use read::{ReadError, decode, read, read_through};
pub use write::{WriteError, check_writable, is_stdout, is_stream, write, write_with};
