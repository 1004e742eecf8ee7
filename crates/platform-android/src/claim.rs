//! The file on the device that says who is using it, and which governors to put back.
//!
//! It is written before any change, and is on the device so that any host's next run finds it. Its
//! one line has the version, the run's mark, the boot's id, `cpu=governor` pairs, and a file that
//! the run keeps locked on its host.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::path::PathBuf;

use crate::shell::quoted;
use crate::{Error, FOLDER};

pub(crate) const FILE: &str = ".run-perf";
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

    pub(crate) fn writing(&self) -> String {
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
        format!(
            "mkdir -p {FOLDER} && echo {line} >{FOLDER}/{FILE}.new && mv {FOLDER}/{FILE}.new {FOLDER}/{FILE}"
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
        "for f in {FOLDER}/* {FOLDER}/.[!.]*; do [ \"$f\" = {FOLDER}/{FILE} ] || rm -rf \"$f\"; done"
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
