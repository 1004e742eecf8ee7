//! Calls of adb for one device, and the wait for it when it has gone.

use std::cell::Cell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use supervise::{CancelToken, Ending, Invocation, Output};

use crate::{Error, Options, choose, shell};

/// For a call that does little, on a device that still answers others.
pub(crate) const BRIEF: Duration = Duration::from_secs(60);
/// After this long a call may be waiting for a device that has frozen, so another asks.
const SILENCE: Duration = Duration::from_secs(2);
/// A step that loses the device this often is itself the cause.
pub(crate) const TRIES: usize = 3;
const POLL: Duration = Duration::from_millis(200);

pub(crate) struct Adb {
    program: PathBuf,
    pub(crate) serial: String,
    /// Frames our output, and is in the environment of our benchmarks.
    pub(crate) mark: String,
    patience: Duration,
    /// How much of the patience is used up, since the last run that came to its end.
    waited: Cell<Duration>,
    /// Whether it has been lost since it was last surveyed.
    pub(crate) was_away: Cell<bool>,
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
            waited: Cell::default(),
            was_away: Cell::default(),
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
    pub(crate) fn ask_for_root(&self, cancel: &CancelToken) -> Result<(), Error> {
        for command in ["root", "wait-for-device"] {
            let since = Instant::now();
            supervise::run(&self.invocation(&[command], Some(self.patience_left())), cancel)?;
            self.charge(since);
        }
        Ok(())
    }

    /// Runs a script that does no harm if it runs twice, and returns its exit code and both its outputs.
    pub(crate) fn shell(&self, script: &str, cancel: &CancelToken) -> Result<(i32, String), Error> {
        for _ in (0..TRIES).take_while(|_| self.has_patience()) {
            match self.try_shell(script, cancel)? {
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
        cancel: &CancelToken,
    ) -> Result<Option<(i32, String)>, Error> {
        let output = self.call(&self.shell_call(script, BRIEF), cancel)?;
        let framed = shell::unframe(output.stdout, &self.mark);
        Ok(framed.and_then(|it| Some((it.code?, String::from_utf8_lossy(&it.body).into_owned()))))
    }

    /// Pushes `folder` into `parent`, where it merges with any of its name.
    pub(crate) fn push(
        &self,
        folder: &Path,
        parent: &str,
        cancel: &CancelToken,
    ) -> Result<(), Error> {
        let push = self.invocation(&["push".as_ref(), folder.as_os_str(), parent.as_ref()], None);
        let mut output = self.call(&push, cancel)?;
        if output.ending != Ending::Exited(0) {
            self.await_return(cancel)?;
            output = self.call(&push, cancel)?;
        }
        if output.ending == Ending::Cancelled {
            Err(self.lost())
        } else {
            checked("push the files", output).map(drop)
        }
    }

    pub(crate) fn await_return(&self, cancel: &CancelToken) -> Result<(), Error> {
        self.was_away.set(true);
        while self.has_patience() {
            if cancel.is_cancelled() {
                return Err(Error::Cancelled);
            } else if self.answers(Instant::now(), cancel) {
                return Ok(());
            }
            std::thread::sleep(POLL);
            self.waited.update(|waited| waited + POLL);
        }
        Err(self.lost())
    }

    /// Whether to go on with a call that has shown no sign of life since `heard`, which it moves on.
    pub(crate) fn is_still_there(&self, heard: &mut Instant, cancel: &CancelToken) -> bool {
        let is_overdue = heard.elapsed() >= SILENCE;
        let is_there = !is_overdue || self.answers(*heard, cancel);
        if is_overdue {
            *heard = Instant::now();
        }
        is_there
    }

    /// A call that is given up, as cancelled, if the device stops answering.
    fn call(&self, invocation: &Invocation, cancel: &CancelToken) -> Result<Output, Error> {
        let (stop, mut heard) = (CancelToken::new(), Instant::now());
        let output = supervise::run_watched(invocation, &stop, |_| {
            if !stop.is_cancelled()
                && (cancel.is_cancelled() || !self.is_still_there(&mut heard, cancel))
            {
                stop.cancel();
            }
        })?;
        if cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(output) }
    }

    /// If it does not, all the time since `heard` counts as waiting.
    fn answers(&self, heard: Instant, cancel: &CancelToken) -> bool {
        let timeout = self.patience_left().saturating_sub(heard.elapsed()).max(POLL);
        let output = supervise::run(&self.shell_call("true", timeout), cancel);
        let answers = output.is_ok_and(|it| shell::find(&it.stdout, &self.mark, "end").is_some());
        if !answers {
            self.charge(heard);
        }
        answers
    }

    fn shell_call(&self, script: &str, timeout: Duration) -> Invocation {
        let framed =
            format!("{}; ( {script} ) 2>&1; {}", shell::begin(&self.mark), shell::end(&self.mark));
        self.invocation(&["shell", "-n", &framed], Some(timeout))
    }

    fn charge(&self, since: Instant) {
        self.waited.update(|waited| waited + since.elapsed());
    }

    fn has_patience(&self) -> bool {
        self.waited.get() < self.patience || self.waited.get().is_zero()
    }

    /// Enough for one call, even if there is none.
    fn patience_left(&self) -> Duration {
        self.patience.saturating_sub(self.waited.get()).max(Duration::from_secs(1))
    }

    pub(crate) fn renew_patience(&self) {
        self.waited.take();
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
