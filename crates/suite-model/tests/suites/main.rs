//! Suites to plans, through the public API.
#![allow(clippy::unwrap_used)]

mod hjson;
mod inheritance;
mod limits;
mod problems;

use serde_json::Value;
use suite_model::{Arch, LoadError, Plan, Severity};

fn load(text: &str) -> Result<Plan, LoadError> {
    Plan::from_text(text, "/suites/s.json".as_ref(), Arch::X64)
}

fn plan(suite: &Value) -> Plan {
    load(&suite.to_string()).unwrap()
}

/// Each warning and error, as `line:column: message`.
fn complaints(loaded: &Result<Plan, LoadError>) -> Vec<String> {
    let problems = loaded.as_ref().map_or_else(LoadError::problems, Plan::problems);
    (problems.iter().filter(|problem| problem.severity > Severity::Note))
        .map(|problem| match &problem.location {
            Some(at) => format!("{}:{}: {}", at.line(), at.column(), problem.message),
            None => problem.message.clone(),
        })
        .collect()
}
