use std::io;
use std::path::PathBuf;

use crate::Address;

/// Why nothing could be fetched. A rank that does not answer is no such reason, but evidence.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum Error {
    /// An address cannot be read.
    #[error("{0:?} is not HOST:PORT")]
    Address(String),
    /// The server that lists the ranks cannot be reached.
    #[error(
        "cannot reach {address}: {cause}; if that host is the one that hangs, give each rank's worker server instead, in the order of the ranks"
    )]
    Unreachable { address: Address, cause: io::Error },
    /// The job's store lists no worker server.
    #[error(
        "the job at {0} has no debug server: each rank must call torch.distributed.debug.start_debug_server()"
    )]
    NoDebugServer(Address),
    /// Some other program listens there.
    #[error("{0} did not list a job's ranks; give the job's MASTER_ADDR:MASTER_PORT")]
    NotAJob(Address),
    /// No rank gave a dump.
    #[error("no rank gave its dump; rank 0 at {address}: {reason}")]
    NoAnswer { address: String, reason: &'static str },
    /// The folder has files, which could pass for part of what is fetched.
    #[error("{} is not empty", .0.display())]
    NotEmpty(PathBuf),
    /// What was fetched cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    /// The threads that ask the ranks cannot be started.
    #[error("cannot start threads: {0}")]
    Threads(String),
}
