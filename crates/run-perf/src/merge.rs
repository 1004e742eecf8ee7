//! `run-perf merge`.

use anyhow::Result;
use cli_support::{Level, OutputKind, say, warn};
use result_tracker::Results;

use crate::exit::Exit;
use crate::flags::MergeFlags;

pub(crate) fn merge(flags: &MergeFlags) -> Result<Exit> {
    let inputs = flags.parts.iter().map(|part| (part.as_path(), "one of the files to merge"));
    let output = flags.output.as_deref().unwrap_or("-".as_ref());
    cli_support::check_outputs(inputs, [(output, OutputKind::Results)])?;
    let load = |path: &std::path::PathBuf| {
        Results::load(path).map(|results| (path.display().to_string(), results))
    };
    let parts: Vec<(String, Results)> = flags.parts.iter().map(load).collect::<Result<_, _>>()?;
    let merged = Results::merge(parts.iter().map(|(name, results)| (name.as_str(), results)))?;
    merged.save(output)?;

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
    say(Level::Error, &message);
    Ok(Exit::BenchmarkFailed)
}
