//! Supervision outside Unix: a thread for each pipe, and on Windows a job object.

use std::io::{self, Read, Write};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{process, thread};

use crate::capture::Capture;
use crate::child::{Bounds, command};
use crate::{Activity, CancelToken, Ending, Invocation, Output};

const TICK: Duration = Duration::from_millis(1);
const LINGER: Duration = Duration::from_millis(100);

pub(crate) struct Process {
    child: process::Child,
    started: Instant,
    /// Dropping it ends the child's descendants.
    family: Option<Box<dyn Send + Sync>>,
}

impl Process {
    pub(crate) fn start(invocation: &Invocation, has_input: bool) -> io::Result<Self> {
        let started = Instant::now();
        let child = command(&[], invocation, has_input).spawn()?;
        // A child that has already exited cannot join a job, and needs none.
        #[cfg(windows)]
        let family = crate::job::around(&child).ok().map(|job| Box::new(job) as _);
        #[cfg(not(windows))]
        let family = None;
        Ok(Self { child, started, family })
    }

    pub(crate) fn finish(
        mut self,
        input: &[u8],
        bounds: &Bounds,
        mut capture: Capture,
        cancel: &CancelToken,
    ) -> io::Result<Output> {
        if let Some(mut stdin) = self.child.stdin.take() {
            let input = input.to_vec();
            thread::Builder::new().spawn(move || stdin.write_all(&input))?;
        }
        let (sender, chunks) = mpsc::sync_channel(16);
        forward(0, self.child.stdout.take(), sender.clone())?;
        forward(1, self.child.stderr.take(), sender)?;

        let ending = loop {
            if let Some(status) = self.child.try_wait()? {
                break Ending::Exited(status.code().unwrap_or(-1));
            } else if cancel.is_cancelled() {
                break Ending::Cancelled;
            } else if capture.has_overflowed() {
                break Ending::Flooded(bounds.output_limit);
            } else if let Some(limit) =
                bounds.timeout.filter(|&limit| self.started.elapsed() >= limit)
            {
                break Ending::TimedOut(limit);
            }
            capture.tell(Activity::Tick);
            match chunks.recv_timeout(TICK) {
                Ok((stream, bytes)) => capture.push(stream, &bytes),
                Err(RecvTimeoutError::Disconnected) => thread::sleep(TICK),
                Err(RecvTimeoutError::Timeout) => {}
            }
        };
        let mut output = Output::new(ending, self.started.elapsed());
        let family = self.family.take();
        drop(self);
        if let (Some(patience), Ending::Exited(_)) = (bounds.patience, ending) {
            let since = Instant::now();
            output.was_outlived = loop {
                match chunks.recv_timeout(LINGER) {
                    Ok((stream, bytes)) => capture.push(stream, &bytes),
                    Err(RecvTimeoutError::Disconnected) => break false,
                    Err(RecvTimeoutError::Timeout) => capture.tell(Activity::Tick),
                }
                if cancel.is_cancelled() || since.elapsed() >= patience {
                    break true;
                }
            };
        }

        drop(family);

        // The count is well above what can be in flight, and stops a grandchild that writes on.
        for (stream, bytes) in std::iter::from_fn(|| chunks.recv_timeout(LINGER).ok()).take(64) {
            capture.push(stream, &bytes);
        }
        if capture.has_overflowed() && matches!(ending, Ending::Exited(_)) {
            output.ending = Ending::Flooded(bounds.output_limit);
        }
        [output.stdout, output.stderr] = capture.take();
        Ok(output)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn forward(
    stream: usize,
    pipe: Option<impl Read + Send + 'static>,
    sender: SyncSender<(usize, Vec<u8>)>,
) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let mut buffer = vec![0; 1 << 16];
    let pump = move || {
        while let Ok(length @ 1..) = pipe.read(&mut buffer)
            && sender.send((stream, buffer[..length].to_vec())).is_ok()
        {}
    };
    thread::Builder::new().spawn(pump).map(drop)
}
