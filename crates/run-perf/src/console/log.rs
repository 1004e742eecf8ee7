//! The log. Lines that start with `>>>` are worded as in V8's runner, for bots that look for them.

use cli_support::LogLevel::{Debug, Error, Info, Warning};
use cli_support::log;
use suite_model::{Problem, Severity};
use suite_runner::{Attempt, Event, Side};
use supervise::Ending;

pub(super) struct Log {
    verbose: bool,
}

impl Log {
    pub(super) fn new(verbose: bool) -> Self {
        Self { verbose }
    }

    pub(super) fn problem(&self, problem: &Problem) {
        log(if problem.severity == Severity::Note { Info } else { Warning }, problem, "");
    }

    pub(super) fn event(&self, event: Event) {
        match event {
            Event::Skipped { name, .. } => {
                log(Info, format_args!("Skipping suite \"{name}\" due to filter"), "");
            }
            Event::RunnableStarting { runnable, .. } => {
                log(Info, format_args!(">>> Running suite: {}", runnable.name()), "");
            }
            Event::AttemptStarting { attempt, invocation, .. } => {
                if attempt.is_warm_up {
                    log(
                        Info,
                        format_args!(
                            "Warm-up run of {} - disregarding output.",
                            attempt.runnable.name()
                        ),
                        "",
                    );
                }
                if self.verbose {
                    log(Debug, format_args!("Running command: {invocation}"), "");
                }
            }
            Event::AttemptFinished { attempt, ending, stdout, stderr, .. } => {
                output("Stdout", attempt, stdout);
                output("Stderr", attempt, stderr);
                match ending {
                    Ending::Exited(0) => {}
                    Ending::Exited(code) => {
                        log(Warning, format_args!(">>> Test crashed with exit code {code}."), "")
                    }
                    Ending::Signalled(signal) => {
                        log(
                            Warning,
                            format_args!(">>> Test crashed with exit code -{signal}."),
                            "",
                        );
                    }
                    other => log(Warning, format_args!(">>> Test {other}."), ""),
                }
                if attempt.is_warm_up {
                    log(Info, "Warm-up done.", "");
                }
            }
            Event::Processed { attempt, stdout, .. } => output("Processed stdout", attempt, stdout),
            Event::Retrying { runnable, .. } => {
                log(Info, format_args!(">>> Retrying suite: {}", runnable.name()), "")
            }
            Event::RunFinished { runnable, succeeded: false, .. } => {
                let attempts = u64::from(runnable.retry_count) + 1;
                log(
                    Info,
                    format_args!(">>> Suite {} failed after {attempts} retries", runnable.name()),
                    "",
                );
            }
            Event::Confidence { level, .. } => {
                log(Info, format_args!(">>> Confidence level is {level:.2}"), "")
            }
            Event::Precision { reach, .. } => {
                log(Info, format_args!("The widest interval is ±{:.2}%", 100.0 * reach), "")
            }
            Event::Undecided { runnable, runs, next_look, .. } => {
                let name = runnable.name();
                log(
                    Info,
                    format_args!("{name} is undecided after {runs} runs; going on to {next_look}"),
                    "",
                )
            }
            Event::Note { message, .. } => log(Info, message, ""),
            Event::Resumed { runs, .. } => {
                log(Info, format_args!("Runs taken from the journal: {runs}"), "")
            }
            Event::Error { side, message, .. } => {
                let (first, rest) = message.split_once('\n').unwrap_or((message, ""));
                log(Error, format_args!("{first}{}", suffix(side)), rest);
            }
            Event::Warning { message, .. } => log(Warning, message, ""),
            _ => {}
        }
    }
}

fn output(title: &str, attempt: Attempt, text: &str) {
    if !text.is_empty() {
        log(
            Info,
            format_args!(">>> {title} (#{}){}:", attempt.run + 1, suffix(attempt.side)),
            text,
        );
    }
}

fn suffix(side: Side) -> String {
    side.v8_suffix().map(|suffix| format!(" - {suffix}")).unwrap_or_default()
}
