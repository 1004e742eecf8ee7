//! A program that runs in the background while other work is done.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use crate::{CancelToken, Ending, Error, Invocation, Output, StopSignal, run, run_watched};

const PAUSE: Duration = Duration::from_millis(20);

/// How to start a server, tell that it is ready, and stop it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Server {
    /// It must stay in the foreground.
    pub command: Invocation,
    /// What shows that it takes requests.
    pub ready: Ready,
    /// What makes it exit: SIGTERM, unless changed.
    pub stop: Stop,
    /// How long it may take to get ready, and to exit: a minute, unless changed.
    pub patience: Duration,
}

/// A sign that a server takes requests.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Ready {
    /// This TCP port accepts a connection on the loopback address.
    Port(u16),
    /// This command exits with 0.
    Command(Invocation),
}

/// A way to make a server exit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Stop {
    /// All its processes get this signal.
    Signal(StopSignal),
    /// This command runs.
    Command(Invocation),
}

/// Why a server did not run from before the work to after it. None of its processes is left.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum ServerError {
    /// The work would have gone to another program.
    #[error("another program listens on port {0} already")]
    Occupied(u16),
    /// It was not yet asked to.
    #[error("the server {ending} {when}{}{last_words}", hint(*ending))]
    Ended { ending: Ending, when: &'static str, last_words: String },
    /// It was killed.
    #[error("the server was not ready after {}s{last_words}", after.as_secs_f64())]
    NeverReady { after: Duration, last_words: String },
    /// It was killed.
    #[error("the server was still running {}s after it was told to stop", after.as_secs_f64())]
    NeverStopped { after: Duration },
    /// It, or one of its commands, would not start.
    #[error(transparent)]
    Start(#[from] Error),
    /// The token was cancelled.
    #[error("interrupted")]
    Interrupted,
}

type Running<'scope> = ScopedJoinHandle<'scope, Result<Output, Error>>;

/// How far a server got.
enum Course<T> {
    Stopped(T),
    EndedBeforeReady,
    EndedDuringWork,
    NeverReady,
    NeverStopped,
}

impl Server {
    /// A server that exits on SIGTERM.
    pub fn new(command: Invocation, ready: Ready) -> Self {
        let stop = Stop::Signal(StopSignal::Terminate);
        Self { command, ready, stop, patience: Duration::from_secs(60) }
    }

    /// The commands that ask whether it is ready, and that stop it.
    pub fn helpers_mut(&mut self) -> Vec<&mut Invocation> {
        let mut helpers = Vec::new();
        if let Ready::Command(command) = &mut self.ready {
            helpers.push(command);
        }
        if let Stop::Command(command) = &mut self.stop {
            helpers.push(command);
        }
        helpers
    }

    /// Starts it, waits until it is ready, does `work`, and stops it. Also returns its output.
    pub fn around<T>(
        &self,
        cancel: &CancelToken,
        work: impl FnOnce() -> T,
    ) -> Result<(T, Output), ServerError> {
        if let Ready::Port(port) = self.ready
            && self.is_ready(cancel)?
        {
            return Err(ServerError::Occupied(port));
        }
        let own = CancelToken::new();
        let (course, output) = thread::scope(|scope| {
            let running = scope.spawn(|| run_watched(&self.command, &own, |_| {}));
            let course = self.steer(&running, &own, cancel, work);
            own.cancel();
            (course, running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let output = output?;
        let (ending, after) = (output.ending, self.patience);
        let last_words = last_words(&output);
        Err(match course? {
            _ if cancel.is_cancelled() => ServerError::Interrupted,
            Course::Stopped(result) => return Ok((result, output)),
            Course::EndedBeforeReady => {
                ServerError::Ended { ending, when: "before it was ready", last_words }
            }
            Course::EndedDuringWork => {
                ServerError::Ended { ending, when: "before it was told to stop", last_words }
            }
            Course::NeverReady => ServerError::NeverReady { after, last_words },
            Course::NeverStopped => ServerError::NeverStopped { after },
        })
    }

    fn steer<T>(
        &self,
        running: &Running,
        own: &CancelToken,
        cancel: &CancelToken,
        work: impl FnOnce() -> T,
    ) -> Result<Course<T>, Error> {
        let is_late = |since: Instant| cancel.is_cancelled() || since.elapsed() > self.patience;
        let started = Instant::now();
        while !self.is_ready(cancel)? {
            if running.is_finished() {
                return Ok(Course::EndedBeforeReady);
            } else if is_late(started) {
                return Ok(Course::NeverReady);
            }
            thread::sleep(PAUSE);
        }
        let result = work();
        if running.is_finished() {
            return Ok(Course::EndedDuringWork);
        }
        match &self.stop {
            Stop::Signal(signal) => own.request_stop(*signal),
            // Its exit code says little, since the server may hang up on it.
            Stop::Command(command) => drop(self.run_briefly(command, cancel)?),
        }
        let asked = Instant::now();
        while !running.is_finished() {
            if is_late(asked) {
                return Ok(Course::NeverStopped);
            }
            thread::sleep(PAUSE);
        }
        Ok(Course::Stopped(result))
    }

    fn is_ready(&self, cancel: &CancelToken) -> Result<bool, Error> {
        Ok(match &self.ready {
            Ready::Port(port) => {
                let addresses = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];
                addresses.iter().any(|&address| TcpStream::connect((address, *port)).is_ok())
            }
            Ready::Command(command) => {
                self.run_briefly(command, cancel)?.ending == Ending::Exited(0)
            }
        })
    }

    fn run_briefly(&self, command: &Invocation, cancel: &CancelToken) -> Result<Output, Error> {
        let mut command = command.clone();
        command.timeout = Some(self.patience);
        command.keep_only_tail = true;
        run(&command, cancel)
    }
}

/// A TCP port that nothing listens on just now.
pub fn free_port() -> io::Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

fn hint(ending: Ending) -> &'static str {
    if ending == Ending::Exited(0) { "; it must stay in the foreground" } else { "" }
}

fn last_words(output: &Output) -> String {
    output.last_line().map(|line| format!(". It last said: {line}")).unwrap_or_default()
}
