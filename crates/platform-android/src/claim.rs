//! The file on the device that says who is using it, and which governors to put back.
//!
//! It is written before any change, and is on the device so that any host's next run finds it. Its
//! one line has the version, the run's mark, the boot's id, `cpu=governor` pairs, and a file that
//! the run keeps locked on its host.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::file_error;
use crate::shell::quoted;
use crate::{Error, FOLDER};

pub(crate) const FILE: &str = ".run-perf";
/// The exit code of a script that finds the device claimed by another.
pub(crate) const TAKEN: i32 = 75;
const FORMAT_VERSION: &str = "1";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Claim {
    pub(crate) mark: String,
    pub(crate) boot: String,
    pub(crate) governors: BTreeMap<u32, String>,
    pub(crate) lock: PathBuf,
}

impl Claim {
    /// A script that prints `claim ` and the file's line.
    pub(crate) fn reading() -> String {
        format!("echo \"claim $(cat {FOLDER}/{FILE} 2>/dev/null)\"")
    }

    pub(crate) fn parse(line: &str) -> Result<Self, Error> {
        let parse = || {
            let [FORMAT_VERSION, mark, boot, pairs, lock] =
                line.splitn(5, ' ').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let pair = |text: &str| {
                text.split_once('=')
                    .and_then(|(cpu, name)| Some((cpu.parse().ok()?, name.to_owned())))
            };
            let governors =
                pairs.split(',').filter(|it| !it.is_empty()).map(pair).collect::<Option<_>>()?;
            mark.starts_with("RUN_PERF_").then(|| Self {
                mark: mark.into(),
                boot: boot.into(),
                governors,
                lock: lock.into(),
            })
        };
        let reason = || {
            format!(
                "{FOLDER}/{FILE} is damaged, or from a later release; check the device's governors, and remove it"
            )
        };
        parse().ok_or_else(|| Error::Failed {
            action: "put back a killed run's settings",
            reason: reason(),
        })
    }

    /// Whether its run is still going on this host. One on another cannot be seen.
    pub(crate) fn is_live(&self) -> bool {
        File::open(&self.lock)
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Removes the lock file of a run that was killed on this host.
    pub(crate) fn remove_lock(&self) {
        let is_ours = self
            .lock
            .file_name()
            .is_some_and(|name| name.to_string_lossy() == lock_name(&self.mark));
        if is_ours && !self.is_live() {
            let _ = std::fs::remove_file(&self.lock);
        }
    }

    /// A script that writes it, unless the file is not what `earlier` was when it was read.
    pub(crate) fn writing(&self, earlier: Option<&Self>) -> String {
        let pairs: Vec<_> =
            self.governors.iter().map(|(cpu, name)| format!("{cpu}={name}")).collect();
        let line = format!(
            "{FORMAT_VERSION} {} {} {} {}",
            self.mark,
            self.boot,
            pairs.join(","),
            self.lock.display()
        );
        // Some shells' `echo` would act on a backslash in the path.
        let line = quoted(line.replace('\\', "/"));
        let (path, mark) = (format!("{FOLDER}/{FILE}"), &self.mark);
        let is_expected =
            [Some(self), earlier].into_iter().flatten().map(|it| is_held_by(&it.mark));
        let is_expected = is_expected.collect::<Vec<_>>().join(" || ");
        format!(
            "mkdir -p {FOLDER} || exit; if {is_expected} || [ -e {path} -a ! -s {path} ]; \
             then echo {line} >{path}.{mark} && mv {path}.{mark} {path} || exit; \
             else (set -C; echo {line} >{path}) || {{ [ -e {path} ] && exit {TAKEN}; exit 1; }}; fi"
        )
    }

    /// A script that ends what its run left, and takes all of that off the device. It prints each CPU
    /// whose governor it cannot put back, and then leaves the claim.
    pub(crate) fn releasing(&self) -> String {
        let (is_ours, kill) = (is_held_by(&self.mark), killing(&self.mark));
        let put_back = setting(self.governors.iter().map(|(&cpu, name)| (cpu, &**name)));
        format!(
            "{kill}; if {is_ours}; then left=$({put_back}); echo $left; {}; [ -n \"$left\" ] || rm -rf {FOLDER}; fi",
            clearing()
        )
    }
}

/// Makes the file that shows this run to be alive. Other users can read it.
pub(crate) fn new_lock(mark: &str) -> Result<NamedTempFile, Error> {
    let create = |path: &Path| File::create_new(path).and_then(|file| file.lock().map(|()| file));
    let made = tempfile::Builder::new().prefix(&lock_name(mark)).rand_bytes(0).make(create);
    made.map_err(file_error("lock", "a temporary file"))
}

fn lock_name(mark: &str) -> String {
    format!("{mark}.lock")
}

/// A script that moves what was pushed to `FOLDER/<mark>` into place. Pushing there directly could
/// replace the binary of a run that has claimed the device meanwhile.
pub(crate) fn unpacking(mark: &str) -> String {
    let (pushed, is_ours) = (format!("{FOLDER}/{mark}"), is_held_by(mark));
    format!(
        "{is_ours} || {{ rm -rf {pushed}; rmdir {FOLDER}; exit {TAKEN}; }}; \
         for f in {pushed}/* {pushed}/.[!.]*; do [ ! -e \"$f\" ] || mv \"$f\" {FOLDER}/ || exit; done; rm -rf {pushed}"
    )
}

pub(crate) fn is_held_by(mark: &str) -> String {
    format!("{{ read -r v m r <{FOLDER}/{FILE} && [ \"$m\" = {} ]; }} 2>/dev/null", quoted(mark))
}

/// A script that kills every process with the mark in its environment, in whatever group.
pub(crate) fn killing(mark: &str) -> String {
    format!(
        "for f in $(grep -l {} /proc/[0-9]*/environ 2>/dev/null); do f=${{f%/*}}; kill -9 ${{f##*/}}; done 2>/dev/null",
        quoted(mark)
    )
}

/// A script that removes all but the claim.
pub(crate) fn clearing() -> String {
    format!(
        "for f in {FOLDER}/* {FOLDER}/.[!.]*; do [ \"$f\" = {FOLDER}/{FILE} ] || rm -rf \"$f\" || exit; done"
    )
}

/// A script that sets governors, and prints each CPU that did not take its own.
pub(crate) fn setting<'a>(governors: impl Iterator<Item = (u32, &'a str)>) -> String {
    let pairs: Vec<_> = governors.map(|(cpu, name)| quoted(format!("cpu{cpu}={name}"))).collect();
    if pairs.is_empty() {
        return "true".to_owned();
    }
    format!(
        "for p in {}; do f=/sys/devices/system/cpu/${{p%%=*}}/cpufreq/scaling_governor; \
         echo ${{p#*=}} >$f; v=; read -r v <$f; [ \"$v\" = ${{p#*=}} ] || echo ${{p%%=*}}; done 2>/dev/null",
        pairs.join(" ")
    )
}
