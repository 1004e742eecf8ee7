//! Flags and the environment to checked, ready objects.
#![allow(clippy::disallowed_methods, reason = "this is where the tool reads its environment")]

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use instruction_count::Counter;
use platform_desktop::{Desktop, Tuning};
use result_compare::PrecisionRule;
use result_tracker::{ConfidenceRule, Shard};
use suite_runner::{Engine, Experiment, Options, Order, WarmUp};

use crate::flags::{OrderName, RunFlags, SessionFlags};
use crate::sides::Sketch;
use crate::{engines, provenance};

/// A bot that shards its own tests must not shard a benchmark that is a gtest binary.
const HIDDEN_VARIABLES: [&str; 2] = ["GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX"];

pub(crate) fn options(flags: &RunFlags, sketches: &[Sketch]) -> Result<Options> {
    // The candidate's faults are told first.
    let engines = sketches.iter().rev().map(|sketch| engines::find(flags, sketch));
    let mut engines = engines.collect::<Result<Vec<_>>>()?;
    engines.reverse();
    provenance::record_revisions(&mut engines, &flags.session)?;
    let mut options = shared_options(engines, &flags.session)?;
    options.shard = flags.shard;
    options.filter.clone_from(&flags.filter);
    options.run_count = match flags.run_count {
        0 => None,
        count => NonZeroU32::new(count.max(1).unsigned_abs()),
    };
    options.confidence =
        flags.confidence_level.filter(|&level| level != 0.0).map(ConfidenceRule::new);
    options.max_suite_duration =
        Some(Duration::from_secs(flags.max_total_duration.max(0).unsigned_abs()));

    options.d8_compat = flags.d8_compat;
    options.warm_up = flags.checked_warmup.then(|| warm_up(flags)).transpose()?;
    options.python = match &flags.python {
        Some(python) => Some(
            find_tool(python)
                .ok_or_else(|| anyhow!("--python {} is not a program", python.display()))?,
        ),
        None => find_tool("python3".as_ref()),
    };
    if options.sides.iter().flat_map(|engine| &engine.extra_flags).any(|flag| flag == "--prof") {
        let system = if cfg!(target_os = "macos") { "mac" } else { env::consts::OS };
        let tool = flags.workspace.join(format!("tools/{system}-tick-processor"));
        options.tick_processor = cfg!(unix).then_some(tool);
    }
    // Only those that are set: any change makes each spawn copy the whole environment.
    let hidden = HIDDEN_VARIABLES.into_iter().filter(|name| env::var_os(name).is_some());
    options.env = hidden.map(|name| (name.into(), None)).collect();
    Ok(options)
}

pub(crate) fn shared_options(sides: Vec<Engine>, flags: &SessionFlags) -> Result<Options> {
    let mut options = Options::of_sides(sides);
    options.together = flags.together;
    options.home = Some(current_folder()?);
    options.read = flags.read;
    options.measure = flags.measure;
    options.counter = flags.count.as_ref().map(|_| counter()).transpose()?;
    options.inherited = variables();
    options.order = match flags.order {
        OrderName::Balanced => Order::Balanced { seed: flags.seed },
        OrderName::Fixed => Order::Fixed,
    };
    options.precision =
        flags.precision.map(|reach| PrecisionRule::new(reach, flags.max_runs.get()));
    options.ignore_exit_code = flags.ignore_exit_code;
    Ok(options)
}

pub(crate) fn counter() -> Result<Counter> {
    Counter::best(&search_path()).context("--count instructions")
}

pub(crate) fn profiler() -> Result<Counter> {
    Counter::of_functions(&search_path()).context("--why")
}

pub(crate) fn current_folder() -> Result<PathBuf> {
    env::current_dir().context("cannot find the current folder")
}

pub(crate) fn variables() -> BTreeMap<OsString, OsString> {
    env::vars_os().collect()
}

pub(crate) fn default_cache() -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let caches = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(caches
        .context("there is no home folder to keep builds in; give --cache")?
        .join("perfwright/revisions"))
}

pub(crate) fn experiment(flags: &SessionFlags) -> Result<Experiment> {
    let mut tuning = Tuning::default();
    tuning.affinity.clone_from(&flags.affinitize);
    tuning.prioritize = flags.prioritize;
    tuning.no_aslr = flags.noaslr;
    let mut experiment = Experiment::default();
    experiment.desktop = Desktop::new(tuning)?;
    experiment.governor.clone_from(&flags.cpu_governor);
    experiment.system_root.clone_from(&flags.system_root);
    experiment.journal.clone_from(&flags.journal);
    experiment.resume = flags.resume;
    Ok(experiment)
}

fn warm_up(flags: &RunFlags) -> Result<WarmUp> {
    let folder = std::path::absolute("cache/v8_perf")?;
    let cache_file = folder.join("warmup_cache.json");
    if !flags.session.dry_run {
        fs::create_dir_all(&folder)
            .with_context(|| format!("--checked-warmup cannot make {}", folder.display()))?;
        text_file::check_writable(&cache_file)?;
    }
    Ok(WarmUp::new(cache_file, platform_desktop::boot_time().context("--checked-warmup")?))
}

pub(crate) fn android_serial() -> Option<String> {
    env::var("ANDROID_SERIAL").ok().filter(|serial| !serial.is_empty())
}

pub(crate) fn find_tool(name: &Path) -> Option<PathBuf> {
    supervise::find_tool(name, &search_path())
}

fn search_path() -> OsString {
    env::var_os("PATH").unwrap_or_default()
}

/// The value of a flag for which an empty text stands for none.
pub(crate) fn given(flag: &Option<OsString>) -> Option<&Path> {
    flag.as_ref().filter(|value| !value.is_empty()).map(Path::new)
}

/// The shard that this task of a Slurm job array is.
pub(crate) fn slurm_shard() -> Option<Shard> {
    let number = |name| env::var(name).ok()?.parse().ok();
    Shard::new(number("SLURM_ARRAY_TASK_ID")?, number("SLURM_ARRAY_TASK_MAX")?).ok()
}
