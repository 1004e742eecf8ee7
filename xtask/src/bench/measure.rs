//! Taking times and sizes.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use supervise::{CancelToken, Ending, Invocation};

use crate::workspace::{find_tool, printed};

const ROUNDS: usize = 15;

/// Measures two things in turn, so that drift touches both, after one round that does not count.
pub(super) fn medians<T>(
    pair: [T; 2],
    measure: impl Fn(&mut T) -> Result<f64>,
) -> Result<[f64; 2]> {
    medians_of(ROUNDS, pair, measure)
}

pub(super) fn medians_of<T>(
    rounds: usize,
    mut pair: [T; 2],
    measure: impl Fn(&mut T) -> Result<f64>,
) -> Result<[f64; 2]> {
    let mut samples = [Vec::new(), Vec::new()];
    for round in 0..=rounds {
        for side in [round % 2, 1 - round % 2] {
            let value = measure(&mut pair[side])?;
            samples[side].extend((round > 0).then_some(value));
        }
    }
    Ok(samples.map(|mut values| {
        values.sort_by(f64::total_cmp);
        values[rounds / 2]
    }))
}

/// Both outputs go to a file, as on a build bot.
pub(super) fn milliseconds((command, exit_code): &mut (Command, i32)) -> Result<f64> {
    let log = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
    let start = Instant::now();
    let status = command.status()?;
    ensure!(status.code() == Some(*exit_code), "{command:?} ended with {status}");
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

pub(super) fn peak_megabytes((invocation, exit_code): &mut (Invocation, i32)) -> Result<f64> {
    invocation.measure_memory = true;
    let output = supervise::run(invocation, &CancelToken::new())?;
    ensure!(
        output.ending == Ending::Exited(*exit_code),
        "{} {}",
        invocation.program.display(),
        output.ending
    );
    Ok(output.peak_memory.unwrap_or_default() as f64 / 1e6)
}

/// `python3` may be a version manager's wrapper, whose start-up is not Python's.
pub(super) fn real_python() -> Result<PathBuf> {
    let python = find_tool("python3").context("the benchmark needs python3")?;
    printed(Command::new(python).args(["-c", "import sys; print(sys.executable)"])).map(Into::into)
}
