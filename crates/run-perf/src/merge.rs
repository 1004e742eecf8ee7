//! `run-perf merge`.

use anyhow::{Context, Result};
use cli_support::{Diagnostic, Level, Stream};
use result_tracker::Results;

use crate::exit::Exit;
use crate::flags::MergeFlags;
use crate::outputs;
use crate::wording::warn;

pub(crate) fn merge(flags: &MergeFlags) -> Result<Exit> {
    let inputs = flags.parts.iter().map(|part| (part.as_path(), "one of the files to merge"));
    outputs::check(inputs, flags.output.iter().map(|path| (path.as_path(), "the output")))?;
    let load = |path: &std::path::PathBuf| {
        Results::load(path).map(|results| (path.display().to_string(), results))
    };
    let parts: Vec<(String, Results)> = flags.parts.iter().map(load).collect::<Result<_, _>>()?;
    let merged = Results::merge(parts.iter().map(|(name, results)| (name.as_str(), results)))?;
    match &flags.output {
        Some(path) => merged.save(path)?,
        None => {
            Stream::Stdout.write(&(merged.to_json() + "\n")).context("cannot write to stdout")?
        }
    }

    let pooled =
        parts.iter().map(|(_, part)| part.traces().len()).sum::<usize>() > merged.traces().len();
    if pooled {
        warn("some traces are in several files, and their values were put into one list");
    }
    let lacking = Vec::from_iter(merged.lacking_shards().iter().map(ToString::to_string));
    if lacking.is_empty() {
        return Ok(Exit::Fine);
    }
    let message = format!(
        "these shards are lacking, which the merged results say too: {}",
        lacking.join(", ")
    );
    let _ = Diagnostic::new(Level::Error, &message).print(Stream::Stderr);
    Ok(Exit::BenchmarkFailed)
}
