use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;
use supervise::Invocation;

use super::measure::{medians, milliseconds, peak_megabytes, real_python};
use super::{Figure, Target};
use crate::workspace::{release_binary, run};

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

    Ok(vec![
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
    ])
}
