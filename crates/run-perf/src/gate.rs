//! Flags to a gate.

use anyhow::{Context, Result, ensure};
use cli_support::warn;
use result_compare::Gate;
use trace_extract::NameFilter;

use crate::flags::ReportFlags;

/// `names` are the traces'. If they are all that there are, a pattern that fits none is a mistake.
pub(crate) fn of_flags(
    flags: &ReportFlags,
    names: &[String],
    are_all: bool,
) -> Result<Option<Gate>> {
    let Some(allowance) = flags.fail_on_regression else { return Ok(None) };
    let mut gate = Gate::new(allowance);
    gate.strict = flags.strict;
    let picked_by = |flag: &str, pattern: &NameFilter| -> Result<Vec<&String>> {
        let flag = format!("{flag} {}", pattern.as_str());
        let picked = picked(pattern, names).context(flag.clone())?;
        if are_all && picked.is_empty() {
            warn(&format!("{flag} fits no trace's name"));
        }
        Ok(picked)
    };

    if !flags.gate_only.is_empty() {
        gate.exceptions.extend(names.iter().map(|name| (name.clone(), None)));
    }
    for pattern in &flags.gate_only {
        for name in picked_by("--gate-only", pattern)? {
            gate.exceptions.remove(name);
        }
    }
    for (pattern, allowance) in &flags.allowance {
        for name in picked_by("--allowance", pattern)? {
            if gate.allowance_for(name).is_some() {
                gate.exceptions.insert(name.clone(), Some(*allowance));
            }
        }
    }
    for pattern in &flags.gate_skip {
        for name in picked_by("--gate-skip", pattern)? {
            gate.exceptions.insert(name.clone(), None);
        }
    }
    let has_a_trace = names.iter().any(|name| gate.allowance_for(name).is_some());
    ensure!(
        has_a_trace || names.is_empty() || !are_all,
        "--gate-only and --gate-skip leave the gate no trace"
    );
    Ok(Some(gate))
}

/// A pattern matches from the start of a name, or is the whole of it or of its last part, as `cpu_time` is.
pub(crate) fn picked<'a>(pattern: &NameFilter, names: &'a [String]) -> Result<Vec<&'a String>> {
    let from_start = pattern.select(names)?;
    let last_part = format!("/{}", pattern.as_str());
    let names = names.iter().zip(from_start);
    Ok(names
        .filter(|(name, fits)| *fits || *name == pattern.as_str() || name.ends_with(&last_part))
        .map(|(name, _)| name)
        .collect())
}
