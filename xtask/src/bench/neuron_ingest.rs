use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use mock_explorer::{DeviceTrace, Engine, Model, put};
use supervise::Invocation;

use super::measure::{medians, medians_of, milliseconds, peak_megabytes};
use super::{Figure, Target};
use crate::workspace::{find_tool, release_binary, run};

const RUNFILES: &str = "ingest.runfiles/+neuron_packages+libpjrt_neuron/sandbox/bin";

pub(super) fn figures(script: Option<&Path>) -> Result<Vec<Figure>> {
    let (ours, mock) = (release_binary("neuron-ingest-cli")?, release_binary("mock-explorer")?);
    let folder = tempfile::tempdir()?;
    let at = |name: &str| folder.path().join(name);
    let ingest = |data: &str, tree: &str, explorer: &Path| {
        let mut command = Command::new(&ours);
        command.args([at(data), at(tree)]).arg("--explorer").arg(explorer);
        (command, 0)
    };
    for (tree, count) in [("small", 200), ("usual", 2000)] {
        write_tree(&at(tree), count)?;
    }
    let second = |tree: &str| ingest(&format!("{tree}-data"), tree, &mock);
    run(second("usual").0.stdout(Stdio::null()).stderr(Stdio::null()))?;
    let mut find = Command::new("find");
    find.arg(at("usual")).args(["-size", "+0"]);

    let mut figures = vec![Figure {
        what: "A second call on 2,000 profiles of 1 GB",
        peer: "`find -size` on them",
        unit: "ms",
        medians: medians([second("usual"), (find, 0)], milliseconds)?,
        target: Target::Under(300.0),
    }];
    figures.extend(reading(&ours, &at("large"))?);
    if let Some(script) = script {
        let idle = at(RUNFILES).join("neuron-explorer");
        fs::create_dir_all(at(RUNFILES))?;
        fs::copy(find_tool("true").context("the benchmark needs `true`")?, &idle)?;
        fs::copy(script, at("ingest"))?;
        let mut original = Command::new("bash");
        original.args(["ingest", "first", "small"].map(at));
        let first_call = |command: &mut _| {
            let _ = fs::remove_dir_all(at("first"));
            milliseconds(command)
        };
        figures.push(Figure {
            what: "A first call on 200 NEFFs, with `true` as the explorer",
            peer: "ZML's script",
            unit: "ms",
            // We fail when the explorer writes nothing.
            medians: medians([(ingest("first", "small", &idle).0, 1), (original, 0)], first_call)?,
            target: Target::RatioAtMost(0.125),
        });
    }
    Ok(figures)
}

fn reading(ours: &Path, run: &Path) -> Result<[Figure; 2]> {
    let (model, trace) = (Model::new("large", 1), run.join("large.ntff"));
    put(&run.join("large.neff"), model.neff());
    put(&trace, large_trace().of(&model));
    let mut summary = Command::new(ours);
    summary.args(["summary", "--no-explorer"]).arg(run);
    let mut cat = Command::new("sh");
    cat.args(["-c", "exec cat \"$0\" >/dev/null"]).arg(&trace);
    let sizes = [&summary, &cat].map(|it| (Invocation::new(it.get_program(), it.get_args()), 0));
    Ok([
        Figure {
            what: "A summary of a trace of 1 GB",
            peer: "`cat` of it",
            unit: "ms",
            medians: medians([(summary, 0), (cat, 0)], milliseconds)?,
            target: Target::RatioAtMost(3.0),
        },
        Figure {
            what: "Its peak memory",
            peer: "`cat`'s",
            unit: "MB",
            medians: medians_of(3, sizes, peak_megabytes)?,
            target: Target::Under(100.0),
        },
    ])
}

/// As in real traces, there are four DMA packets to an instruction, and the engines' turns are irregular.
fn large_trace() -> DeviceTrace {
    const STEP: u64 = 100;
    const STEPS: u64 = 1_000_000_000 / (5 * 32);
    let engines = [Engine::Tensor, Engine::Scalar, Engine::GpSimd, Engine::Vector];
    let mut random = fastrand::Rng::with_seed(1);
    let mut trace = DeviceTrace::new(STEPS * STEP);
    for start in (0..STEPS).map(|step| step * STEP) {
        let time = start..start + random.u64(20..400);
        trace = trace.running(engines[random.usize(..4)], random.u8(1..9), time);
        for _ in 0..4 {
            trace = trace.moving(random.u32(..16), 2048, start..start + random.u64(20..200));
        }
    }
    trace
}

/// Each worker has a copy of each of 50 programs, and a trace of it that the script finds too.
pub(super) fn write_tree(root: &Path, count: u32) -> Result<()> {
    for (worker, program) in (0..count).map(|index| (index / 50, index % 50)) {
        let model = Model::new(&format!("program{program}"), program);
        let stem =
            root.join(format!("run/execution/i-1_pid_{worker}/100/neff_{program}_vnc_{worker}"));
        put(&stem.with_extension("neff"), model.neff());
        put(&stem.with_extension("ntff"), model.ntff(""));
        fs::File::options().write(true).open(stem.with_extension("ntff"))?.set_len(1 << 30)?;
    }
    Ok(())
}
