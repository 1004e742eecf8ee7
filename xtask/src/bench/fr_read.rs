use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use supervise::Invocation;

use super::measure::{medians, medians_of, milliseconds, peak_megabytes, real_python};
use super::{Figure, Target, large_jobs};
use crate::workspace::{find_tool, release_binary, run};

/// The least that any Python tool must do, with the collector off and nothing kept.
const UNPICKLE: &str = "import gc, pathlib, pickle, sys; gc.disable()\n\
    for path in pathlib.Path(sys.argv[1]).iterdir(): pickle.loads(path.read_bytes())";
/// The job is hung.
const FAULTY: i32 = 1;

pub(super) fn figures() -> Result<Vec<Figure>> {
    let (fr_read, simulator, python) =
        (release_binary("fr-read")?, release_binary("job-simulator")?, real_python()?);
    let folder = tempfile::tempdir()?;
    let [small, large] = ["256", "2560"].map(|ranks| folder.path().join(ranks));
    for dumps in [&small, &large] {
        run(Command::new(&simulator)
            .arg("large")
            .args(dumps.file_name())
            .arg(dumps)
            .stdout(Stdio::null()))?;
    }
    let diagnose = |dumps: &Path| {
        let mut command = Command::new(&fr_read);
        command.arg(dumps);
        (command, FAULTY)
    };
    let mut unpickle = Command::new(python);
    unpickle.args(["-c", UNPICKLE]).arg(&small);

    let mut figures = vec![
        Figure {
            what: "Diagnosing 256 ranks of 2,000 entries",
            peer: "Python unpickling them",
            unit: "ms",
            medians: medians([diagnose(&small), (unpickle, 0)], milliseconds)?,
            target: Target::RatioAtMost(0.2),
        },
        Figure {
            what: "Diagnosing 2,560 ranks",
            peer: "256 ranks",
            unit: "ms",
            medians: medians([diagnose(&large), diagnose(&small)], milliseconds)?,
            target: Target::RatioAtMost(13.0),
        },
        Figure {
            what: "Peak memory, 2,560 ranks",
            peer: "256 ranks",
            unit: "MB",
            medians: medians(
                [&large, &small].map(|dumps| (Invocation::new(&fr_read, [dumps]), FAULTY)),
                peak_megabytes,
            )?,
            target: Target::Under(300.0),
        },
    ];
    figures.extend(of_large_jobs(&fr_read, folder.path())?);
    Ok(figures)
}

fn of_large_jobs(fr_read: &Path, folder: &Path) -> Result<[Figure; 5]> {
    const ROUNDS: usize = 3;
    let [log, tenth, wide, fixed, varying] =
        ["job.log", "tenth", "wide", "fixed", "varying"].map(|name| folder.join(name));
    large_jobs::log(&log)?;
    large_jobs::dumps(&tenth, 10_000, 200, false)?;
    large_jobs::dumps(&wide, 100_000, 200, false)?;
    large_jobs::dumps(&fixed, 1024, 20_000, false)?;
    large_jobs::dumps(&varying, 1024, 20_000, true)?;
    let diagnose = |path: &Path| {
        let mut command = Command::new(fr_read);
        command.arg(path);
        (command, FAULTY)
    };
    let memory = |path: &Path| (Invocation::new(fr_read, [path]), FAULTY);
    let grep = find_tool("grep").context("the benchmark needs grep")?;
    let grep_args = ["-c".as_ref(), "Watchdog".as_ref(), log.as_path()];
    let mut count = Command::new(&grep);
    count.args(grep_args);

    Ok([
        Figure {
            what: "A log of 1 GB",
            peer: "`grep -c Watchdog`",
            unit: "ms",
            medians: medians([diagnose(&log), (count, 0)], milliseconds)?,
            target: Target::RatioAtMost(3.0),
        },
        Figure {
            what: "Its peak memory",
            peer: "grep's",
            unit: "MB",
            medians: medians_of(
                ROUNDS,
                [memory(&log), (Invocation::new(&grep, grep_args), 0)],
                peak_megabytes,
            )?,
            target: Target::Under(100.0),
        },
        Figure {
            what: "100,000 ranks of 200 entries",
            peer: "10,000 ranks",
            unit: "ms",
            medians: medians_of(ROUNDS, [diagnose(&wide), diagnose(&tenth)], milliseconds)?,
            target: Target::Under(30_000.0),
        },
        Figure {
            what: "1,024 ranks of 20,000 entries whose shapes all differ",
            peer: "Fixed shapes",
            unit: "ms",
            medians: medians_of(ROUNDS, [diagnose(&varying), diagnose(&fixed)], milliseconds)?,
            target: Target::RatioAtMost(5.0),
        },
        Figure {
            what: "Their peak memory",
            peer: "Fixed shapes",
            unit: "MB",
            medians: medians_of(ROUNDS, [memory(&varying), memory(&fixed)], peak_megabytes)?,
            target: Target::Under(2000.0),
        },
    ])
}
