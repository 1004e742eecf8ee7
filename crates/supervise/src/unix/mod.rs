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
use crate::capture::Capture;
use crate::child::Bounds;
use crate::{Activity, CancelToken, Ending, Invocation, Output, StopSignal};

/// Between TERM and KILL.
const GRACE: Duration = Duration::from_secs(2);
/// How long a filter such as `tee` gets to pass on the last of the output.
const LINGER: Duration = Duration::from_millis(100);
/// How often to look at the token when it cannot wake us.
const TICK: Duration = Duration::from_millis(10);
/// How often to wake a listener, and to look for descendants.
const LOOK: Duration = Duration::from_millis(50);

/// The longest that leftovers which count may take, and how often to look for them.
const LEFTOVER_TIME: Duration = Duration::from_secs(1);
const LEFTOVER_LOOK: Duration = Duration::from_millis(1);

pub(crate) struct Process {
    group: Group,
    pipes: Pipes,
    /// Turns readable when the child has exited.
    exit: OwnedFd,
    started: Instant,
    overhead: Duration,
    measure_memory: bool,
    #[cfg(target_os = "linux")]
    survey: linux::Survey,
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
            #[cfg(target_os = "linux")]
            survey: linux::Survey::default(),
        })
    }

    pub(crate) fn id(&self) -> i32 {
        self.group.child().as_raw_pid()
    }

    pub(crate) fn finish(
        mut self,
        input: &[u8],
        bounds: &Bounds,
        mut capture: Capture,
        cancel: &CancelToken,
    ) -> io::Result<Output> {
        let stopped = self.watch(input, bounds, cancel, &mut capture)?;
        let mut duration = self.started.elapsed();

        let was_outlived = match stopped {
            Some(_) => false,
            None if bounds.counts_leftovers => self.await_leftovers(&mut duration, &mut capture)?,
            None => self.is_outlived(bounds, cancel, &mut capture)?,
        };
        if stopped.is_some() {
            self.group.ask_to_stop(StopSignal::Terminate);
            self.await_exit(cancel, &mut capture)?;
        }
        let is_drained = self.pipes.drain(LINGER, &mut capture)?;
        self.group.kill();
        #[cfg(target_os = "linux")]
        if bounds.family_mark.is_some() && (was_outlived || stopped.is_some()) {
            linux::kill_members(self.group.id(), bounds.family_mark.as_deref());
        }
        // Output that comes after the kill is a leftover's, so it is not kept.
        if !is_drained && !self.pipes.drain(LINGER, &mut Capture::new(0))? {
            #[cfg(target_os = "linux")]
            linux::kill_writers(&self.pipes.open_outputs(), self.group.child());
        }

        let end = self.group.reap()?;
        let stopped = stopped.or_else(|| signals::cancelled_with_us(end.ending, cancel));
        let flooded = capture.has_overflowed().then_some(Ending::Flooded(bounds.output_limit));
        let mut output = Output::new(stopped.or(flooded).unwrap_or(end.ending), duration);
        [output.stdout, output.stderr] = capture.take();
        output.was_outlived = was_outlived;
        output.cpu_time = Some((end.user_time + end.system_time).saturating_sub(self.overhead));
        output.user_time = Some(end.user_time);
        output.peak_memory = self.measure_memory.then_some(end.peak_memory);
        #[cfg(target_os = "linux")]
        output.family.extend(self.survey.into_members());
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
        bounds: &Bounds,
        cancel: &CancelToken,
        capture: &mut Capture,
    ) -> io::Result<Option<Ending>> {
        let cancelled = cancel.notice().map(AsFd::as_fd);
        let is_watched = capture.listener.is_some() || bounds.surveys_family;
        let tick = cancelled.is_none().then_some(TICK).or(is_watched.then_some(LOOK));
        let mut was_asked_to_stop = false;
        loop {
            capture.tell(Activity::Tick);
            #[cfg(target_os = "linux")]
            self.survey_family(bounds);
            if let Some(signal) = cancel.requested_stop().filter(|_| !was_asked_to_stop) {
                self.group.ask_to_stop(signal);
                was_asked_to_stop = true;
            }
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

    #[cfg(target_os = "linux")]
    fn survey_family(&mut self, bounds: &Bounds) {
        if bounds.surveys_family {
            self.survey.look(self.group.id(), bounds.family_mark.as_deref(), LOOK);
        }
    }

    /// Waits for the exited child's descendants, and says whether any are left.
    fn is_outlived(
        &mut self,
        bounds: &Bounds,
        cancel: &CancelToken,
        capture: &mut Capture,
    ) -> io::Result<bool> {
        let (Some(patience), since) = (bounds.patience, Instant::now()) else { return Ok(false) };
        let mut news = Activity::Outlived;
        loop {
            #[cfg(target_os = "linux")]
            self.survey_family(bounds);
            let is_drained = self.pipes.drain(LOOK, capture)?;
            // A process that starts another and exits can slip through one look, but hardly two.
            #[cfg(target_os = "linux")]
            let is_drained = is_drained
                && (0..2).all(|_| {
                    linux::members(self.group.id(), bounds.family_mark.as_deref()).next().is_none()
                });
            if is_drained || cancel.is_cancelled() || since.elapsed() >= patience {
                return Ok(!is_drained);
            }
            capture.tell(std::mem::replace(&mut news, Activity::Tick));
            self.pipes.exchange(&mut &[][..], capture, [None, None], Some(LOOK))?;
        }
    }

    /// Extends `duration` to the end of the child's descendants, and says whether any are left.
    fn await_leftovers(
        &mut self,
        duration: &mut Duration,
        capture: &mut Capture,
    ) -> io::Result<bool> {
        let deadline = *duration + (*duration / 2).min(LEFTOVER_TIME);
        let mut is_late = false;
        while !self.pipes.drain(LEFTOVER_LOOK, capture)? || self.group.has_survivors()? {
            if is_late {
                return Ok(true);
            }
            std::thread::sleep(LEFTOVER_LOOK);
            *duration = self.started.elapsed();
            is_late = *duration >= deadline;
        }
        Ok(false)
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
