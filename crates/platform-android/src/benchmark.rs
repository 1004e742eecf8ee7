//! One benchmark on the device, in one call of adb.

use std::time::{Duration, Instant};

use supervise::{Activity, CancelToken, Ending, Invocation, Output};

use crate::adb::{self, Adb};
use crate::{Error, claim, shell};

/// `sync` may have much to write.
const LONGEST_SET_UP: Duration = Duration::from_secs(120);
/// After the end, only a daemon that holds the output keeps adb waiting.
const LINGER: Duration = Duration::from_millis(200);
/// Room for our own lines in the output.
const FRAME: usize = 256;
const NOT_OURS: &str = "claimed-by-another";

pub(crate) struct Benchmark<'a> {
    /// What the shell does first, untimed.
    pub(crate) set_up: String,
    /// The command line, quoted.
    pub(crate) line: String,
    /// Only its bounds and its environment are used.
    pub(crate) invocation: &'a Invocation,
}

/// A script that goes no further if another run has taken the device, and so may have changed the files.
pub(crate) fn checking_claim(mark: &str) -> String {
    format!("{} || {{ echo {NOT_OURS}; exit; }}", claim::is_held_by(mark))
}

/// Why a benchmark has no result.
pub(crate) enum Loss {
    /// It never began, and this is what adb said.
    Before(String),
    During,
}

impl Benchmark<'_> {
    /// However it ends, its processes are ended too.
    pub(crate) fn run(
        &self,
        adb: &Adb,
        cancel: &CancelToken,
    ) -> Result<Result<Output, Loss>, Error> {
        let mut call = adb.invocation(&["shell", "-n", &self.script(&adb.mark)], None);
        call.output_limit = self.invocation.output_limit.saturating_add(FRAME);
        let (stop, mut watch, mut heard) =
            (CancelToken::new(), Watch::new(&adb.mark), Instant::now());
        let mut output = supervise::run_watched(&call, &stop, |activity| {
            if let Activity::Stdout(bytes) = activity {
                watch.see(bytes);
            }
            // Once it has begun, a question to the device would disturb it.
            let mut has_frozen =
                || watch.began.is_none() && !adb.is_still_there(&mut heard, cancel);
            if !stop.is_cancelled()
                && (cancel.is_cancelled()
                    || watch.is_overdue(self.invocation.timeout)
                    || has_frozen())
            {
                stop.cancel();
            }
        })?;
        let Watch { began, ended, .. } = watch;
        let duration =
            began.map_or(Duration::ZERO, |began| ended.unwrap_or_else(Instant::now) - began);
        let said = began.is_none().then(|| adb::last_words(&output));
        if said.as_ref().is_some_and(|said| said.contains(NOT_OURS)) {
            return Err(Error::Busy { serial: adb.serial.clone() });
        }

        let framed = shell::unframe(std::mem::take(&mut output.stdout), &adb.mark);
        let ending =
            match (framed.as_ref().map(|it| it.code), output.ending, self.invocation.timeout) {
                (Some(Some(code @ 129..=192)), ..) => Ending::Signalled(code - 128),
                (Some(Some(code)), ..) => Ending::Exited(code),
                _ if cancel.is_cancelled() => Ending::Cancelled,
                (_, Ending::Flooded(_), _) => Ending::Flooded(self.invocation.output_limit),
                (Some(None), Ending::Cancelled, Some(limit)) => Ending::TimedOut(limit),
                _ => return Ok(Err(said.map_or(Loss::During, Loss::Before))),
            };
        if stop.is_cancelled() || matches!(ending, Ending::Flooded(_)) {
            let group = framed
                .as_ref()
                .filter(|it| it.code.is_none())
                .map(|it| format!("kill -9 -{}; ", it.shell));
            let kill = group.unwrap_or_default() + &claim::killing(&adb.mark);
            let answer = adb.try_shell(&kill, &CancelToken::new())?;
            // A device that has stalled looks like a time-out until now.
            if answer.is_none() && matches!(ending, Ending::TimedOut(_)) {
                return Ok(Err(Loss::During));
            }
        }
        let mut result = Output::new(ending, duration);
        result.stdout = without_linker_warnings(framed.map(|it| it.body).unwrap_or_default());
        Ok(Ok(result))
    }

    /// adbd gives each shell a process group, and sends it HUP when its client has gone. So the trap
    /// ends the benchmark even if we are killed.
    fn script(&self, mark: &str) -> String {
        let variables = self.invocation.env.iter().filter_map(|(name, value)| {
            Some(format!("export {}={}; ", shell::quoted(name), shell::quoted(value.as_ref()?)))
        });
        let (variables, Self { set_up, line, .. }) = (variables.collect::<String>(), self);
        let (begin, end) = (shell::begin(mark), shell::end(mark));
        format!(
            "trap 'kill -9 -$$' HUP PIPE; {set_up}; {variables}{begin}; {mark}=1 {line} </dev/null 2>&1 & wait $!; {end}; kill -9 -$$"
        )
    }
}

/// Notes when the two markers arrive, so that neither adb's start nor the set-up is timed.
struct Watch {
    mark: String,
    recent: Vec<u8>,
    called: Instant,
    began: Option<Instant>,
    ended: Option<Instant>,
}

impl Watch {
    fn new(mark: &str) -> Self {
        Self {
            mark: mark.to_owned(),
            recent: Vec::new(),
            called: Instant::now(),
            began: None,
            ended: None,
        }
    }

    fn see(&mut self, bytes: &[u8]) {
        let now = Instant::now();
        self.recent.extend(bytes);
        let has = |which| shell::find(&self.recent, &self.mark, which).map(|_| now);
        (self.began, self.ended) =
            (self.began.or_else(|| has("begin")), self.ended.or_else(|| has("end")));
        self.recent.drain(..self.recent.len().saturating_sub(FRAME));
    }

    fn is_overdue(&self, timeout: Option<Duration>) -> bool {
        match (self.began, self.ended) {
            (_, Some(ended)) => ended.elapsed() >= LINGER,
            (Some(began), None) => timeout.is_some_and(|limit| began.elapsed() >= limit),
            (None, None) => self.called.elapsed() >= LONGEST_SET_UP,
        }
    }
}

fn without_linker_warnings(output: Vec<u8>) -> Vec<u8> {
    const WARNING: &[u8] = b"WARNING: linker:";
    if memchr::memmem::find(&output, WARNING).is_none() {
        return output;
    }
    output
        .split_inclusive(|&byte| byte == b'\n')
        .filter(|line| !line.starts_with(WARNING))
        .collect::<Vec<_>>()
        .concat()
}

#[cfg(all(test, unix))]
#[test]
fn a_set_up_is_given_up_after_two_minutes() {
    let mut watch = Watch::new("M");
    assert!(!watch.is_overdue(Some(Duration::ZERO)));
    watch.called -= Duration::from_secs(120);
    assert!(watch.is_overdue(None));
    watch.see(b"M:begin:7:\n");
    assert!(!watch.is_overdue(None));
}
