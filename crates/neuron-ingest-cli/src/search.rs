//! Finds the runs and the explorer, or says what was looked for.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use neuron_ingest::{Explorer, Found, Run};
use supervise::CancelToken;

use crate::flags::{CallFlags, CommonFlags};

pub(crate) fn runs(paths: &[PathBuf], flags: &CommonFlags) -> Result<Found> {
    // Until there is work to save, a signal ends the process by itself.
    let mut found = neuron_ingest::discover(paths, &CancelToken::new())?;
    if flags.latest {
        found.keep_latest();
    }
    Ok(found)
}

/// Why there is nothing to work on.
pub(crate) fn nothing_in(paths: &[PathBuf], runs: &[Run], is_filtered: bool) -> anyhow::Error {
    let paths = paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ");
    let mut programs: Vec<_> =
        runs.iter().flat_map(|run| &run.neffs).map(|it| it.program()).collect();
    programs.sort_unstable();
    programs.dedup();
    if is_filtered && !programs.is_empty() {
        return anyhow!(
            "no profile in {paths} has that program and rank; the programs are {}",
            programs.join(", ")
        );
    }
    anyhow!(
        "found no profile in {paths}\nLooked at any depth for a .neff with its .ntff, and for ntrace.pb \
         with trace_info.pb. In a folder that has execution/, only that is searched."
    )
}

pub(crate) fn explorer(flags: &CallFlags) -> Result<Explorer> {
    explorer_if_any(flags)?.context(
        "cannot find neuron-explorer in Bazel's runfiles, on PATH or in /opt/aws/neuron/bin; \
         install aws-neuronx-tools, or name it with --explorer or NEURON_EXPLORER",
    )
}

/// It is an error only if the one that the user named is not there.
#[allow(clippy::disallowed_methods, reason = "this is the one place")]
pub(crate) fn explorer_if_any(flags: &CallFlags) -> Result<Option<Explorer>> {
    let search_path = env::var_os("PATH").unwrap_or_default();
    let variable = env::var_os("NEURON_EXPLORER").filter(|value| !value.is_empty());
    let named = flags.explorer.clone().map(|path| (path, "--explorer"));
    if let Some((path, source)) = named.or(variable.map(|value| (value.into(), "NEURON_EXPLORER")))
    {
        let found = supervise::find_tool(&path, &search_path);
        let found =
            found.or_else(|| supervise::find_tool(&Path::new(".").join(&path), &search_path));
        return found
            .map(|path| Some(Explorer::new(path)))
            .with_context(|| format!("{source} names {}, which is no program", path.display()));
    }
    let own_paths: Vec<_> =
        env::args_os().take(1).map(PathBuf::from).chain(env::current_exe()).collect();
    Ok(Explorer::find(&own_paths, &search_path))
}
