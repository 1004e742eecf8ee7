//! Supervision on Unix: one thread polls the child's pipes, its exit and the token.

mod exit;
mod group;
#[cfg(target_os = "linux")]
mod linux;
mod pipes;
mod signals;
mod spawn;

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use self::group::Group;
use self::pipes::Pipes;
pub use self::signals::is_signal_ignored;
pub(crate) use self::signals::signal_name;
use crate::capture::Capture;
use crate::child::Bounds;
use crate::{CancelToken, Ending, Invocation, Output};

/// Between TERM and KILL.
const GRACE: Duration = Duration::from_secs(2);
/// How long a filter such as `tee` gets to pass on the last of the output.
const LINGER: Duration = Duration::from_millis(100);
/// How often to look at the token when it cannot wake us.
const TICK: Duration = Duration::from_millis(10);

pub(crate) struct Process {
    group: Group,
    pipes: Pipes,
    /// Turns readable when the child has exited.
    exit: OwnedFd,
    started: Instant,
    overhead: Duration,
    measure_memory: bool,
}

impl Process {
    pub(crate) fn start(invocation: &Invocation, has_input: bool) -> io::Result<Self> {
        let spawn::Spawned { group, pipes, started, overhead } =
            spawn::spawn(invocation, has_input)?;
        let exit = exit::notice(group.child())?;
        Ok(Self {
            group,
            pipes,
            exit,
            started,
            overhead,
            measure_memory: invocation.measure_memory,
        })
    }

    pub(crate) fn finish(
        mut self,
        input: &[u8],
        bounds: Bounds,
        cancel: &CancelToken,
    ) -> io::Result<Output> {
        let mut capture = bounds.capture();
        let stopped = self.watch(input, bounds, cancel, &mut capture)?;
        let duration = self.started.elapsed();

        if stopped.is_some() {
            self.group.terminate();
            self.await_exit(cancel, &mut capture)?;
        }
        let is_drained = self.pipes.drain(LINGER, &mut capture)?;
        self.group.kill();
        // Output that comes after the kill is a leftover's, so it is not kept.
        if !is_drained && !self.pipes.drain(LINGER, &mut Capture::new(0))? {
            #[cfg(target_os = "linux")]
            linux::kill_writers(&self.pipes.open_outputs(), self.group.child());
        }

        let (ending, peak_memory, cpu_time) = self.group.reap()?;
        let flooded = capture.has_overflowed().then_some(Ending::Flooded(bounds.output_limit));
        let mut output = Output::new(stopped.or(flooded).unwrap_or(ending), duration);
        [output.stdout, output.stderr] = capture.take();
        output.cpu_time = Some(cpu_time.saturating_sub(self.overhead));
        output.peak_memory = self.measure_memory.then_some(peak_memory);
        #[cfg(target_os = "linux")]
        if self.measure_memory
            && let Some(failure) = linux::launch_failure(&output)
        {
            return Err(failure);
        }
        Ok(output)
    }

    /// Returns when the child has exited, or with the reason to stop it.
    fn watch(
        &mut self,
        mut input: &[u8],
        bounds: Bounds,
        cancel: &CancelToken,
        capture: &mut Capture,
    ) -> io::Result<Option<Ending>> {
        let cancelled = cancel.notice().map(AsFd::as_fd);
        let tick = cancelled.is_none().then_some(TICK);
        loop {
            let left = bounds.timeout.map(|limit| limit.saturating_sub(self.started.elapsed()));
            let patience = left.into_iter().chain(tick).min();
            if self.pipes.exchange(
                &mut input,
                capture,
                [Some(self.exit.as_fd()), cancelled],
                patience,
            )?[0]
            {
                return Ok(None);
            } else if cancel.is_cancelled() {
                return Ok(Some(Ending::Cancelled));
            } else if capture.has_overflowed() {
                return Ok(Some(Ending::Flooded(bounds.output_limit)));
            } else if left == Some(Duration::ZERO) {
                return Ok(bounds.timeout.map(Ending::TimedOut));
            }
        }
    }

    fn await_exit(&mut self, cancel: &CancelToken, capture: &mut Capture) -> io::Result<()> {
        let since = Instant::now();
        while since.elapsed() < GRACE && !cancel.is_urgent() {
            if self.pipes.exchange(
                &mut &[][..],
                capture,
                [Some(self.exit.as_fd()), None],
                Some(TICK),
            )?[0]
            {
                break;
            }
        }
        Ok(())
    }
}
