//! One process: running it, and judging how it ended.

use std::fmt::Write;
use std::ops::Range;
use std::time::Duration;

use result_tracker::Secrets;
use supervise::{Ending, Invocation, Output, RunName};

use super::{Halt, Runner};
use crate::pipeline::lacks_a_command;
use crate::{Attempt, Event, Job, Schedule, Side, Stop, measure};

const TAIL_BYTES: usize = 2000;
const TAIL_LINES: usize = 20;
/// So much is masked before the tail is cut, in case the cut falls inside a secret.
const MASKED_BYTES: usize = 4 * TAIL_BYTES;

/// An attempt that ran to an end of its own.
pub(super) struct Tried {
    pub(super) duration: Duration,
    pub(super) cpu_time: Option<Duration>,
    pub(super) result: Result<Success, Failure>,
}

impl Tried {
    fn unprepared(failure: Failure) -> Self {
        Self { duration: Duration::ZERO, cpu_time: None, result: Err(failure) }
    }
}

pub(super) struct Success {
    pub(super) code: i32,
    /// The text that traces read.
    pub(super) stdout: String,
    /// What they do not read.
    pub(super) stderr: String,
    /// A value for each trace that `measure` adds.
    pub(super) measured: Vec<Option<f64>>,
}

pub(super) struct Failure {
    pub(super) side: Side,
    pub(super) cause: String,
}

impl Attempt<'_> {
    pub(super) fn launch(&self) -> &Invocation {
        &self.runnable.launches[self.side.place()]
    }
}

impl Runner<'_> {
    pub(super) fn attempt(&mut self, attempt: Attempt) -> Result<Tried, Halt> {
        if let Some(failure) = self.prepare(attempt.runnable, attempt.side)? {
            return Ok(Tried::unprepared(failure));
        }
        let invocation = attempt.launch();
        self.ledger.emit(Event::AttemptStarting { attempt, invocation });
        if !attempt.is_warm_up {
            let suffix = attempt.side.v8_suffix().map(|suffix| format!("-{suffix}"));
            let tag = format!("#{}{}", attempt.run + 1, suffix.unwrap_or_default());
            self.platform.announce(&RunName::new(attempt.runnable.graphs.join("-"), tag));
        }
        let output =
            self.platform.run(invocation, self.cancel).map_err(|error| self.halt(error))?;
        self.judge(attempt, output)
    }

    /// The platform must be able to share a core. If a preparation fails, only that is returned.
    pub(super) fn attempt_together(&mut self, attempts: &[Attempt]) -> Result<Vec<Tried>, Halt> {
        for attempt in attempts {
            if let Some(failure) = self.prepare(attempt.runnable, attempt.side)? {
                return Ok(vec![Tried::unprepared(failure)]);
            }
        }
        let mut invocations = Vec::new();
        for &attempt in attempts {
            let mut invocation = attempt.launch().clone();
            // Each gets only its share of the core.
            invocation.timeout =
                invocation.timeout.map(|limit| limit.saturating_mul(attempts.len() as u32));
            self.ledger.emit(Event::AttemptStarting { attempt, invocation: &invocation });
            invocations.push(invocation);
        }
        let outputs = match self.platform.shared_core() {
            Some(core) => core.run_together(&Vec::from_iter(&invocations), self.cancel),
            None => Err(supervise::Error::Platform("this platform cannot share a core".into())),
        };
        let outputs = outputs.map_err(|error| self.halt(error))?;
        attempts.iter().zip(outputs).map(|(&attempt, output)| self.judge(attempt, output)).collect()
    }

    /// Runs a side's preparation, if it has one.
    pub(super) fn prepare(&mut self, job: &Job, side: Side) -> Result<Option<Failure>, Halt> {
        let Some(preparation) = &job.preparations[side.place()] else { return Ok(None) };
        let output = supervise::run(preparation, self.cancel).map_err(|error| self.halt(error))?;
        if self.cancel.is_cancelled() {
            return Err(self.halt(Stop::Interrupted));
        }
        Ok(self.schedule.check_preparation(&output).err().map(|cause| Failure { side, cause }))
    }

    pub(super) fn judge(&mut self, attempt: Attempt, output: Output) -> Result<Tried, Halt> {
        let Output { ending, duration, cpu_time, peak_memory, was_outlived, .. } = output;
        let measured = measure::values(&output, self.options);
        let mut stdout = into_text(output.stdout);
        let mut stderr = into_text(output.stderr);
        let good_code = match ending {
            Ending::Exited(code) if code == 0 || self.options.ignore_exit_code => Some(code),
            _ => None,
        };
        let adds_size = attempt.runnable.runnable.as_ref().is_some_and(|own| own.process_size);
        let logged = if good_code.is_some() && adds_size {
            let place = append_size(&mut stdout, std::mem::take(&mut stderr), peak_memory);
            &stdout[place]
        } else {
            &stderr
        };
        self.ledger.emit(Event::AttemptFinished {
            attempt,
            ending,
            duration,
            stdout: &stdout,
            stderr: logged,
        });

        // A signal sent to all our processes may have reached the benchmark first.
        if ending == Ending::Cancelled || (good_code.is_none() && self.cancel.is_cancelled()) {
            return Err(self.halt(Stop::Interrupted));
        }
        let failure = |cause| Err(Failure { side: attempt.side, cause });
        let result = match good_code {
            None => failure(last_words(ending, &stdout, &stderr, &self.schedule.secrets)),
            Some(_) if was_outlived => failure(
                "left work in the background, which would go unmeasured; wait for that work, or end it".to_owned(),
            ),
            Some(_) if attempt.runnable.runnable.is_none() && lacks_a_command(&stderr) => {
                let words = last_words(ending, &stdout, &stderr, &self.schedule.secrets);
                failure(format!("named a command that does not exist, and {words}"))
            }
            Some(code) => Ok(Success { code, stdout, stderr, measured }),
        };
        if result.is_ok() && !attempt.is_warm_up {
            self.profile(attempt, attempt.launch());
        }
        Ok(Tried { duration, cpu_time, result })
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
                &self.schedule.secrets,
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
    pub(super) fn describe(self, job: &Job, schedule: &Schedule) -> String {
        let (side, is_named) =
            (schedule.name_of(self.side), schedule.sides()[self.side.place()].name.is_some());
        let v8_name = self.side.v8_suffix().unwrap_or("primary".to_owned());
        match (job.commands.len(), &job.runnable) {
            (1, _) => self.cause,
            (2, Some(_)) if !is_named => {
                format!("of {side}, on the {v8_name} side, {}", self.cause)
            }
            _ => format!("of {side} {}", self.cause),
        }
    }
}

/// How a process ended, and the end of its stderr. d8 reports exceptions on stdout, so that is
/// the fallback.
pub(crate) fn last_words(ending: Ending, stdout: &str, stderr: &str, secrets: &Secrets) -> String {
    let streams = [("stderr", stderr.trim_end()), ("stdout", stdout.trim_end())];
    let Some((stream, text)) = streams.into_iter().find(|(_, text)| !text.is_empty()) else {
        return format!("{ending}, and printed nothing");
    };
    let masked = secrets.mask(last_bytes(text, MASKED_BYTES));
    let tail = last_bytes(&masked, TAIL_BYTES);
    let start = tail.rmatch_indices('\n').nth(TAIL_LINES - 1).map_or(0, |(offset, _)| offset + 1);
    format!("{ending}. Its {stream} ends:\n{}", &tail[start..])
}

fn last_bytes(text: &str, count: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(count))..]
}
