//! `pgo-train cargo`: its flags to a plan.

use anyhow::{Context, Result, bail};
use pgo_cycle::{CargoPlan, CargoTarget, Command, Verify, Work, Workload};

use crate::flags::CargoFlags;
use crate::{cycle, settings};

pub(crate) fn optimize(flags: &CargoFlags) -> Result<()> {
    let options = settings::cycling(&flags.shared);
    let cancel = settings::cancel_on_signal()?;
    let folder = std::env::current_dir().context("cannot find the current folder")?;
    let package = CargoPlan::new(&folder, &target(flags), &options, &cancel)?;

    let harnesses = harnesses(flags, &package);
    let mut arguments = Vec::from_iter(flags.train.iter().map(|words| &words.0));
    let has_no_workload =
        arguments.is_empty() && flags.train_command.is_empty() && harnesses.is_empty();
    if !flags.args.is_empty() || has_no_workload {
        arguments.push(&flags.args);
    }
    if package.is_library() && (!arguments.is_empty() || flags.verify.is_some()) {
        bail!(
            "a shared library cannot be run by itself; use --train-command, --benches or --tests, \
            and --verify-command"
        );
    }
    let mut workloads = Vec::new();
    for words in arguments {
        let name = if words.is_empty() { "no arguments".to_owned() } else { words.join(" ") };
        workloads.push(Workload::new(name, with_arguments(words)));
    }
    workloads.extend(flags.train_command.iter().map(|line| Workload::new(line, shell(line))));

    // A harness runs for a fixed time, or with other code, so it cannot show the binary's gain.
    let verified = match (&flags.verify, &flags.verify_command) {
        (Some(words), _) => Some(with_arguments(&words.0)),
        (_, Some(line)) => Some(shell(line)),
        _ => workloads.first().map(|workload| workload.work.clone()),
    };
    let shared = &flags.shared;
    if verified.is_none()
        && (shared.technique.is_some() || shared.html.is_some() || shared.together)
    {
        bail!(
            "--try, --together and --html need something to measure; give --verify or --verify-command"
        );
    }
    workloads.extend(harnesses);
    let mut plan = package.with_work(workloads, verified.map(Verify::new));
    plan.check = flags.check.clone().map(Command::Line);
    plan.compares_output = !flags.no_compare_output;
    cycle::run(plan, shared, &options, &cancel)
}

fn with_arguments(arguments: &[String]) -> Work {
    Work::Command(Command::Words([&["{binary}".to_owned()], arguments].concat()))
}

fn shell(line: &str) -> Work {
    Work::Command(Command::Line(line.to_owned()))
}

fn harnesses(flags: &CargoFlags, package: &CargoPlan) -> Vec<Workload> {
    let mut calls = Vec::new();
    calls.extend(flags.bench.iter().map(|name| ("bench", format!("--bench={name}"))));
    calls.extend(flags.benches.then(|| ("bench", "--benches".to_owned())));
    calls.extend(flags.test.iter().map(|name| ("test", format!("--test={name}"))));
    calls.extend(flags.tests.then(|| ("test", "--tests".to_owned())));
    let workload = |(command, choice): (&str, String)| {
        Workload::new(
            format!("cargo {command} {choice}"),
            package.work(&[command.to_owned(), choice]),
        )
    };
    calls.into_iter().map(workload).collect()
}

fn target(flags: &CargoFlags) -> CargoTarget {
    let given = |switches: &[(bool, &str)]| {
        Vec::from_iter(
            switches.iter().filter(|(is_on, _)| *is_on).map(|(_, name)| name.to_string()),
        )
    };
    let mut target = CargoTarget::default();
    target.manifest = flags.manifest_path.clone();
    target.package = flags.package.clone();
    target.bin = flags.bin.clone();
    target.example = flags.example.clone();
    target.is_library = flags.lib;
    target.profile = flags.profile.clone();
    target.triple = flags.target.clone();
    target.target_folder = flags.target_dir.clone();
    target.config = flags.config.clone();
    target.locking = given(&[
        (flags.locked, "--locked"),
        (flags.offline, "--offline"),
        (flags.frozen, "--frozen"),
    ]);
    target.more = given(&[
        (flags.no_default_features, "--no-default-features"),
        (flags.all_features, "--all-features"),
    ]);
    target.more.extend(flags.features.iter().map(|features| format!("--features={features}")));
    target.more.extend(flags.jobs.iter().map(|jobs| format!("--jobs={jobs}")));
    target
}
