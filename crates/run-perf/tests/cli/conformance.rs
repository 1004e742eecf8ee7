//! The cases in `fixtures/conformance`, whose engines are shell scripts. Its README has the format.

use std::fs;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::desk::{Desk, Finished};

/// Notes the call as a line of `name`, folder and arguments, and sets `$n` to the engine's count.
const PREAMBLE: &str = r#"#!/bin/sh
folder=$(pwd -P)
printf '%s\t' 'NAME' ".${folder#"$CASE"}" "$@" >> "$CASE/calls"
echo >> "$CASE/calls"
n=$(grep -c '^NAME' "$CASE/calls")
"#;

#[test]
fn what_v8s_runner_does_is_kept() {
    check("kept");
}

#[test]
fn generated_suite_trees_give_v8s_results() {
    check("generated");
}

#[test]
fn what_v8s_runner_gets_wrong_is_corrected() {
    check("corrected");
}

fn check(file: &str) {
    let cases =
        fs::read_to_string(test_rig::fixture(&format!("conformance/{file}.jsonl"))).unwrap();
    assert!(!cases.is_empty());
    for line in
        cases.lines().filter(|line| !line.contains(".py\"") || test_rig::tool("python3").is_some())
    {
        let case: Value = serde_json::from_str(line).unwrap();
        let desk = Desk::new();
        let finished = play(&case, &desk);
        let seen = observe(&desk, &finished);
        let said = format!("{}{}{}", finished.stdout, finished.stderr, seen["errors"]);
        for (key, expected) in case["expect"].as_object().unwrap() {
            let holds = match key.as_str() {
                "mentions" => texts(expected).all(|text| said.contains(text)),
                "max_calls" => seen["call_count"].as_u64() <= expected.as_u64(),
                "survivor" => {
                    test_rig::assert_ends(&desk.path.join("pid"));
                    true
                }
                // Tests take no timings.
                "max_seconds" => true,
                _ => is_same(expected, &seen[key]),
            };
            assert!(
                holds,
                "{}: {key} should be {expected}, not {}\n{said}",
                case["name"], seen[key]
            );
        }
    }
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap())
}

fn play(case: &Value, desk: &Desk) -> Finished {
    texts(&case["dirs"]).for_each(|folder| fs::create_dir_all(desk.path.join(folder)).unwrap());
    let entries = |key: &str| {
        case[key]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, text)| (name, text.as_str().unwrap()))
    };
    entries("files").for_each(|(name, text)| desk.write(name, text));
    entries("engines")
        .for_each(|(name, body)| desk.write(name, PREAMBLE.replace("NAME", name) + body + "\n"));

    let mut command = desk.command("");
    command.args(texts(&case["args"]).map(|arg| arg.replace("@CASE", desk.path.to_str().unwrap())));
    let child = command
        .env("CASE", &desk.path)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    if let Some(signal) = case["signal"].as_str() {
        assert_eq!(signal, "SIGINT");
        test_rig::wait_for_pid(&desk.path.join("pid"));
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    }
    child.wait_with_output().unwrap().into()
}

fn observe(desk: &Desk, finished: &Finished) -> Value {
    let log = fs::read_to_string(desk.path.join("calls")).unwrap_or_default();
    let calls: Vec<Vec<&str>> =
        log.lines().map(|line| line.split_terminator('\t').collect()).collect();
    let mut seen = desk.json("results.json");
    for runnable in seen["runnables"].as_array_mut().into_iter().flatten() {
        runnable["durations"] = runnable["durations"].as_array().map(Vec::len).into();
    }
    seen["error_count"] = seen["errors"].as_array().map(Vec::len).into();
    seen["values"] = desk.values("results.json");
    seen["secondary_values"] = desk.values("secondary.json");
    (seen["exit"], seen["call_count"], seen["calls"]) =
        (json!(finished.code), json!(calls.len()), json!(calls));
    seen
}

/// Totals may differ in the last digits from one maths library to another.
fn is_same(expected: &Value, seen: &Value) -> bool {
    match (expected, seen) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| is_same(a, &seen[key]))
        }
        _ => match (expected.as_f64(), seen.as_f64()) {
            (Some(a), Some(b)) => (a - b).abs() <= a.abs() * 1e-12,
            _ => expected == seen,
        },
    }
}
