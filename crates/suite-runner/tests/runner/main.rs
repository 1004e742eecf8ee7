//! The loop, on a scripted platform that makes every run exact.
#![allow(clippy::unwrap_used)]

mod journal;
mod limits;
mod pairs;
mod preflight;
mod repeats;
mod sides;
mod stopping;
mod together;

use std::time::Duration;

use result_tracker::Results;
use serde_json::{Value, json};
use suite_model::{Arch, Plan};
use suite_runner::{Engine, Options, Order, Outcome, Schedule};
use supervise::{CancelToken, Ending, Error, Invocation, Output, Platform, Staging};

/// Answers each call with `answer(its number from 1)`, and notes all that it is asked.
struct Scripted<F> {
    answer: F,
    calls: Vec<Invocation>,
    staged: Vec<Staging>,
    is_restored: bool,
}

impl<F: FnMut(usize) -> Result<Output, Error>> Platform for Scripted<F> {
    fn stage(&mut self, needs: &[Staging], _: &CancelToken) -> Result<(), Error> {
        self.staged = needs.to_vec();
        Ok(())
    }

    fn run(&mut self, invocation: &Invocation, _: &CancelToken) -> Result<Output, Error> {
        self.calls.push(invocation.clone());
        (self.answer)(self.calls.len())
    }

    fn restore(&mut self) -> Result<(), Error> {
        self.is_restored = true;
        Ok(())
    }
}

fn scripted<F: FnMut(usize) -> Result<Output, Error>>(answer: F) -> Scripted<F> {
    Scripted { answer, calls: Vec::new(), staged: Vec::new(), is_restored: false }
}

fn ended(ending: Ending, stdout: &str) -> Result<Output, Error> {
    let mut output = Output::new(ending, Duration::from_secs(1));
    output.stdout = stdout.into();
    Ok(output)
}

fn prints(value: impl std::fmt::Display) -> Result<Output, Error> {
    ended(Ending::Exited(0), &format!("A: {value}\nB: {value}\n"))
}

/// A suite `S` with one trace `A`, and `changes` laid over it. Its folder is this crate's.
fn plan(changes: Value) -> Plan {
    let mut suite = json!({
        "main": "m.js", "run_count": 3, "retry_count": 1, "results_regexp": "^%s: (.+)$", "tests": [{"name": "A"}],
    });
    suite.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Plan::from_text(
        &suite.to_string(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/S.json").as_ref(),
        Arch::X64,
    )
    .unwrap()
}

/// Two runnables, `S/A` and `S/B`.
fn two_runnables() -> Plan {
    plan(
        json!({"main": null, "tests": [{"name": "A", "main": "a.js"}, {"name": "B", "main": "b.js"}]}),
    )
}

/// Any program will do, as the scripted platform starts none.
fn one_side() -> Options {
    Options::new(Engine::new(std::env::current_exe().unwrap()))
}

fn two_sides() -> Options {
    let mut options = one_side();
    options.sides.push(options.sides[0].clone());
    options.order = Order::Fixed;
    options
}

/// Returns the outcome and the number of calls.
fn run(
    plan: Plan,
    options: Options,
    answer: impl FnMut(usize) -> Result<Output, Error>,
) -> (Outcome, usize) {
    let mut platform = scripted(answer);
    let outcome =
        Schedule::new([plan], options).unwrap().run(&mut platform, &CancelToken::new(), |_| {});
    assert!(platform.is_restored);
    (outcome, platform.calls.len())
}

fn values(results: &Results) -> Vec<&[f64]> {
    results.traces().iter().map(|series| series.values()).collect()
}
