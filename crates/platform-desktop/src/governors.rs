//! Sets the CPUs' frequency governor, and puts each one's own back, even after a kill.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use machine_noise::Snapshot;
use serde::{Deserialize, Serialize};
use text_file::LockFile;

const FORMAT_VERSION: u64 = 1;
/// A restart clears it, as it resets the governors.
const STATE_FOLDER: &str = "run/run-perf";

/// The governors of the machine whose `sys`, `proc` and `run` are in a folder, which is `/` for this one.
#[derive(Clone, Debug)]
pub struct Governors {
    root: PathBuf,
}

/// Governors that have been set. Dropping it puts them back, and hides any error in that.
#[derive(Debug)]
#[must_use = "dropping it puts the governors back"]
pub struct SetGovernors {
    governors: Governors,
    lock: Option<LockFile>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    version: u64,
    governors: BTreeMap<u32, String>,
}

/// Why governors could not be set or put back.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum GovernorError {
    /// The system has no frequency scaling that we can see.
    #[error("no CPU has a governor in {}; only Linux has them, and a virtual machine seldom does", folder.display())]
    Absent { folder: PathBuf },
    /// A CPU lacks the one that was asked for.
    #[error("CPU {cpu} has no governor {name:?}; it offers {}", offered.join(", "))]
    NotOffered { cpu: u32, name: String, offered: Vec<String> },
    /// A live process has set them.
    #[error("another run-perf has set the governors, and is still running")]
    Busy,
    /// The saved values cannot be written or read.
    #[error("cannot use {}, which keeps the governors to put back: {cause}", path.display())]
    State { path: PathBuf, cause: io::Error },
    /// A write failed, or did not take.
    #[error("cannot set {} to {name}: {cause}", path.display())]
    Write { path: PathBuf, name: String, cause: io::Error },
}

impl Governors {
    /// It reads and changes nothing yet.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Saves each online CPU's governor, and then sets all to `name`. If one fails, all are put back.
    pub fn set(&self, name: &str) -> Result<SetGovernors, GovernorError> {
        let now = Snapshot::read(&self.root).governors();
        if now.is_empty() {
            return Err(GovernorError::Absent { folder: self.root.join("sys/devices/system/cpu") });
        }
        if let Some(lacking) =
            now.iter().find(|it| !it.offered.is_empty() && !it.offered.iter().any(|it| it == name))
        {
            return Err(GovernorError::NotOffered {
                cpu: lacking.cpu,
                name: name.to_owned(),
                offered: lacking.offered.clone(),
            });
        }
        let lock = self.lock()?;
        let mut governors = BTreeMap::new();
        for cpu in now.iter().map(|it| it.cpu) {
            // Another run may have put them back between the look above and the lock.
            governors.extend(self.current(cpu).map(|name| (cpu, name)));
        }
        // What a killed run saved is still what the machine's owner chose.
        governors.extend(self.saved()?.unwrap_or_default());
        let (path, saved) = (self.state_file(), Saved { version: FORMAT_VERSION, governors });
        let written = text_file::write(&path, format!("{}\n", serde_json::json!(saved)).as_bytes());
        written.map_err(|error| GovernorError::State { path, cause: error.cause })?;

        let set = SetGovernors { governors: self.clone(), lock: Some(lock) };
        now.iter().try_for_each(|it| self.write(it.cpu, name))?;
        Ok(set)
    }

    /// Puts back what a killed process left set, and returns each CPU with its governor.
    pub fn recover(&self) -> Result<BTreeMap<u32, String>, GovernorError> {
        if !self.state_file().exists() {
            return Ok(BTreeMap::new());
        }
        let _lock = self.lock()?;
        self.put_back()
    }

    /// Goes on past a CPU that fails, and then keeps the file for another try.
    fn put_back(&self) -> Result<BTreeMap<u32, String>, GovernorError> {
        let Some(saved) = self.saved()? else { return Ok(BTreeMap::new()) };
        let changed = saved.iter().filter(|&(&cpu, name)| self.current(cpu).as_ref() != Some(name));
        Vec::from_iter(changed.map(|(&cpu, name)| self.write(cpu, name)))
            .into_iter()
            .collect::<Result<(), _>>()?;
        let path = self.state_file();
        fs::remove_file(&path).map(|()| saved).map_err(|cause| GovernorError::State { path, cause })
    }

    fn saved(&self) -> Result<Option<BTreeMap<u32, String>>, GovernorError> {
        let path = self.state_file();
        let read = || {
            let saved: Saved = serde_json::from_slice(&fs::read(&path)?)?;
            let is_known = saved.version == FORMAT_VERSION;
            is_known
                .then_some(saved.governors)
                .ok_or(io::Error::other("it is from a later release"))
        };
        match read() {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some).map_err(|cause| GovernorError::State { path, cause }),
        }
    }

    fn lock(&self) -> Result<LockFile, GovernorError> {
        let path = self.root.join(STATE_FOLDER).join("lock");
        let failed = |cause: io::Error| GovernorError::State {
            path: path.clone(),
            cause: needing_root(cause),
        };
        // One who may only read the file can still learn that a run is live.
        let lock = File::open(&path).or_else(|_| {
            fs::create_dir_all(path.with_file_name("")).and_then(|()| File::create(&path))
        });
        let lock = lock.map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => Ok(lock.into()),
            Err(TryLockError::WouldBlock) => Err(GovernorError::Busy),
            Err(TryLockError::Error(cause)) => Err(failed(cause)),
        }
    }

    fn write(&self, cpu: u32, name: &str) -> Result<(), GovernorError> {
        let path = self.governor_file(cpu);
        let write = |path: &Path| {
            File::options()
                .write(true)
                .truncate(true)
                .open(path)?
                .write_all(format!("{name}\n").as_bytes())?;
            match self.current(cpu) {
                Some(now) if now == name => Ok(()),
                now => Err(io::Error::other(format!(
                    "it is {} instead",
                    now.unwrap_or("unreadable".into())
                ))),
            }
        };
        write(&path).map_err(|cause| GovernorError::Write {
            path,
            name: name.to_owned(),
            cause: needing_root(cause),
        })
    }

    fn current(&self, cpu: u32) -> Option<String> {
        fs::read_to_string(self.governor_file(cpu)).ok().map(|name| name.trim().to_owned())
    }

    fn governor_file(&self, cpu: u32) -> PathBuf {
        self.root.join(format!("sys/devices/system/cpu/cpu{cpu}/cpufreq/scaling_governor"))
    }

    fn state_file(&self) -> PathBuf {
        self.root.join(STATE_FOLDER).join("governors.json")
    }
}

fn needing_root(cause: io::Error) -> io::Error {
    match cause.kind() {
        io::ErrorKind::PermissionDenied => {
            io::Error::new(cause.kind(), format!("{cause}; this needs root"))
        }
        _ => cause,
    }
}

impl SetGovernors {
    /// Puts each CPU's own governor back.
    pub fn restore(mut self) -> Result<(), GovernorError> {
        let _lock = self.lock.take();
        self.governors.put_back().map(drop)
    }
}

impl Drop for SetGovernors {
    fn drop(&mut self) {
        if self.lock.is_some() {
            let _ = self.governors.put_back();
        }
    }
}
