//! One process: running it, and judging how it ended.

use std::fmt::Write;
use std::ops::Range;
use std::time::Duration;

use supervise::{Ending, Invocation, Output, RunName};

use super::{Halt, Runner};
use crate::{Attempt, Event, Job, Side, Stop, measure};

const TAIL_BYTES: usize = 2000;
const TAIL_LINES: usize = 20;

pub(super) struct Success {
    /// The text that traces read.
    pub(super) stdout: String,
    /// A value for each trace that `measure` adds.
    pub(super) measured: Vec<Option<f64>>,
}

pub(super) struct Failure {
    side: Side,
    cause: String,
}

impl Runner<'_> {
    /// Adds its duration to `durations`, unless it was interrupted.
    pub(super) fn attempt(
        &mut self,
        attempt: Attempt,
        invocation: &Invocation,
        durations: &mut Vec<Duration>,
    ) -> Result<Result<Success, Failure>, Halt> {
        let runnable = attempt.runnable;
        self.ledger.emit(Event::AttemptStarting { attempt, invocation });
        let number = (!attempt.is_warm_up).then_some(attempt.run);
        self.platform.announce(&RunName::new(
            &runnable.graphs,
            number,
            attempt.side == Side::Secondary,
        ));
        let output =
            self.platform.run(invocation, self.cancel).map_err(|error| self.halt(error))?;
        let Output { ending, duration, peak_memory, .. } = output;
        let measured = measure::values(&output, self.options);
        let mut stdout = into_text(output.stdout);
        let stderr = into_text(output.stderr);
        let succeeded =
            matches!(ending, Ending::Exited(code) if code == 0 || self.options.ignore_exit_code);
        let stderr = if succeeded && runnable.process_size {
            let place = append_size(&mut stdout, stderr, peak_memory);
            &stdout[place]
        } else {
            &stderr
        };
        self.ledger.emit(Event::AttemptFinished {
            attempt,
            ending,
            duration,
            stdout: &stdout,
            stderr,
        });

        // A signal sent to all our processes may have reached the benchmark first.
        if ending == Ending::Cancelled || (!succeeded && self.cancel.is_cancelled()) {
            return Err(self.halt(Stop::Interrupted));
        }
        durations.push(duration);
        if !succeeded {
            return Ok(Err(Failure {
                side: attempt.side,
                cause: last_words(ending, &stdout, stderr),
            }));
        }
        if !attempt.is_warm_up {
            self.profile(attempt, invocation);
        }
        Ok(Ok(Success { stdout, measured }))
    }

    /// A fault here stops later runs. The one that has just finished still counts.
    fn profile(&mut self, attempt: Attempt, profiled: &Invocation) {
        let has_prof = || profiled.args.iter().any(|flag| flag == "--prof");
        let Some(tool) = self.options.tick_processor.as_ref().filter(|_| has_prof()) else {
            return;
        };
        let mut invocation = Invocation::new(tool, ["--only-summary"]);
        invocation.folder.clone_from(&profiled.folder);
        let stop = match supervise::run(&invocation, self.cancel) {
            Ok(Output { ending: Ending::Exited(0), stdout, stderr, .. }) => {
                return self.ledger.emit(Event::Profiled {
                    attempt,
                    summary: &String::from_utf8_lossy(&stdout),
                    stderr: &String::from_utf8_lossy(&stderr),
                });
            }
            Ok(Output { ending: Ending::Cancelled, .. }) => Stop::Interrupted,
            Ok(output) => Stop::TickProcessor(last_words(
                output.ending,
                &String::from_utf8_lossy(&output.stdout),
                &String::from_utf8_lossy(&output.stderr),
            )),
            Err(error) => error.into(),
        };
        self.halt(stop);
    }
}

/// Output can be most of our memory, so valid text is not copied.
fn into_text(output: Vec<u8>) -> String {
    String::from_utf8(output)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

/// V8's runner gets this line from `time`, on stderr, and so adds all of stderr to the output.
/// Returns where stderr now lies.
fn append_size(stdout: &mut String, mut stderr: String, peak_memory: Option<u64>) -> Range<usize> {
    let end_line = |text: &mut String| {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
    };
    end_line(stdout);
    let place = stdout.len()..stdout.len() + stderr.len();
    // The larger stays where it is, so that it is never held twice.
    if stderr.len() > stdout.len() {
        stderr.insert_str(0, stdout);
        *stdout = stderr;
    } else {
        stdout.push_str(&stderr);
    }
    end_line(stdout);
    let size = peak_memory.map_or("Unsupported".to_owned(), |bytes| format!("{}KB", bytes / 1024));
    let _ = writeln!(stdout, "MaxMemory: {size}");
    place
}

impl Failure {
    /// What follows "The last attempt".
    pub(super) fn describe(self, job: Job) -> String {
        match job.commands.len() {
            1 => self.cause,
            _ if self.side == Side::Primary => {
                format!("of the candidate, on the primary side, {}", self.cause)
            }
            _ => format!("of the baseline, on the secondary side, {}", self.cause),
        }
    }
}

/// How a process ended, and the end of its stderr. d8 reports exceptions on stdout, so that is
/// the fallback.
pub(super) fn last_words(ending: Ending, stdout: &str, stderr: &str) -> String {
    let streams = [("stderr", stderr.trim_end()), ("stdout", stdout.trim_end())];
    let Some((stream, text)) = streams.into_iter().find(|(_, text)| !text.is_empty()) else {
        return format!("{ending}, and printed nothing");
    };
    let tail = &text[text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES))..];
    let start = tail.rmatch_indices('\n').nth(TAIL_LINES - 1).map_or(0, |(offset, _)| offset + 1);
    format!("{ending}. Its {stream} ends:\n{}", &tail[start..])
}
