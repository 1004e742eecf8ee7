//! Calls of adb for one device, and the wait for it when it has gone.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use supervise::{CancelToken, Ending, Invocation, Output};

use crate::{Error, Options, choose, shell};

/// For a call that does little.
pub(crate) const BRIEF: Duration = Duration::from_secs(30);
/// A step that loses the device this often is itself the cause.
pub(crate) const TRIES: usize = 3;
const POLL: Duration = Duration::from_millis(200);
/// Bytes a second. Even Wi-Fi is faster.
const SLOWEST_PUSH: u64 = 100_000;

pub(crate) struct Adb {
    program: PathBuf,
    pub(crate) serial: String,
    /// Frames our output, and is in the environment of our benchmarks.
    pub(crate) mark: String,
    patience: Duration,
    /// How much of the patience is used up, since the last run that came to its end.
    waited: Duration,
}

impl Adb {
    pub(crate) fn connect(options: &Options, cancel: &CancelToken) -> Result<Self, Error> {
        let mut list = Invocation::new(&options.adb, ["devices"]);
        list.timeout = Some(BRIEF);
        let listing = checked("list the devices", supervise::run(&list, cancel)?)?;
        let serial = choose::serial(&String::from_utf8_lossy(&listing), options.serial.as_deref())?;
        let mark = format!("RUN_PERF_{:016X}", fastrand::u64(..));
        Ok(Self {
            program: options.adb.clone(),
            serial,
            mark,
            patience: options.patience,
            waited: Duration::ZERO,
        })
    }

    pub(crate) fn invocation(
        &self,
        args: &[impl AsRef<OsStr>],
        timeout: Option<Duration>,
    ) -> Invocation {
        let device = ["-s", &self.serial].map(OsStr::new).into_iter();
        let mut invocation =
            Invocation::new(&self.program, device.chain(args.iter().map(AsRef::as_ref)));
        invocation.timeout = timeout;
        invocation
    }

    /// Only `id -u` tells whether it worked. If it did, the daemon restarts, and `shell` waits for that.
    pub(crate) fn ask_for_root(&mut self, cancel: &CancelToken) -> Result<(), Error> {
        supervise::run(&self.invocation(&["root"], Some(self.patience_left())), cancel)?;
        self.spending_patience(|adb| {
            supervise::run(&adb.invocation(&["wait-for-device"], Some(adb.patience_left())), cancel)
        })?;
        Ok(())
    }

    /// Runs a script that does no harm if it runs twice, and returns its exit code and both its outputs.
    pub(crate) fn shell(
        &mut self,
        script: &str,
        cancel: &CancelToken,
    ) -> Result<(i32, String), Error> {
        if self.waited >= self.patience && !self.patience.is_zero() {
            return Err(self.lost());
        }
        for _ in 0..TRIES {
            match self.try_shell(script, BRIEF, cancel)? {
                Some(answer) => return Ok(answer),
                None => self.await_return(cancel)?,
            }
        }
        Err(self.lost())
    }

    /// Returns nothing if the device did not see it through.
    pub(crate) fn try_shell(
        &self,
        script: &str,
        timeout: Duration,
        cancel: &CancelToken,
    ) -> Result<Option<(i32, String)>, Error> {
        let framed =
            format!("{}; ( {script} ) 2>&1; {}", shell::begin(&self.mark), shell::end(&self.mark));
        let output =
            supervise::run(&self.invocation(&["shell", "-n", &framed], Some(timeout)), cancel)?;
        if output.ending == Ending::Cancelled {
            return Err(Error::Cancelled);
        }
        let framed = shell::unframe(output.stdout, &self.mark);
        Ok(framed.and_then(|it| Some((it.code?, String::from_utf8_lossy(&it.body).into_owned()))))
    }

    pub(crate) fn await_return(&mut self, cancel: &CancelToken) -> Result<(), Error> {
        while self.waited < self.patience {
            let is_back = self.spending_patience(|adb| {
                let answer = adb.try_shell("true", adb.patience_left(), cancel);
                answer.inspect(|it| {
                    if it.is_none() {
                        std::thread::sleep(POLL)
                    }
                })
            })?;
            if is_back.is_some() {
                return Ok(());
            }
        }
        Err(self.lost())
    }

    /// Pushes `folder` into `parent`, where it merges with any of its name.
    pub(crate) fn push(
        &mut self,
        folder: &Path,
        parent: &str,
        bytes: u64,
        cancel: &CancelToken,
    ) -> Result<(), Error> {
        let timeout = 10 * BRIEF + Duration::from_secs(bytes / SLOWEST_PUSH);
        let push =
            self.invocation(&["push".as_ref(), folder.as_os_str(), parent.as_ref()], Some(timeout));
        let attempt = || checked("push the files", supervise::run(&push, cancel)?).map(drop);
        match attempt() {
            Err(Error::Failed { .. })
                if self.try_shell("true", self.patience_left(), cancel)?.is_none() =>
            {
                self.await_return(cancel).and_then(|()| attempt())
            }
            other => other,
        }
    }

    pub(crate) fn spending_patience<T>(&mut self, wait: impl FnOnce(&Self) -> T) -> T {
        let since = Instant::now();
        let result = wait(self);
        self.waited += since.elapsed();
        result
    }

    /// Enough for one call, even if there is none.
    pub(crate) fn patience_left(&self) -> Duration {
        self.patience.saturating_sub(self.waited).max(Duration::from_secs(1))
    }

    pub(crate) fn renew_patience(&mut self) {
        self.waited = Duration::ZERO;
    }

    pub(crate) fn lost(&self) -> Error {
        Error::Lost { serial: self.serial.clone(), patience: self.patience }
    }
}

fn checked(action: &'static str, output: Output) -> Result<Vec<u8>, Error> {
    match output.ending {
        Ending::Exited(0) => Ok(output.stdout),
        Ending::Cancelled => Err(Error::Cancelled),
        ending => {
            Err(Error::Failed { action, reason: format!("adb {ending}: {}", last_words(&output)) })
        }
    }
}

/// adb gives some errors on stdout.
pub(crate) fn last_words(output: &Output) -> String {
    let text = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    lines
        .clone()
        .rfind(|line| line.contains("error"))
        .or(lines.next_back())
        .unwrap_or("it said nothing")
        .to_owned()
}
