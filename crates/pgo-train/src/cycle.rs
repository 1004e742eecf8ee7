//! `pgo-train cycle` and `pgo-train cargo`.

use anyhow::{Context, Result};
use cli_support::tool::Format;
use cli_support::{Stream, check_outputs};
use pgo_cycle::{CargoTarget, Command, Event, Options, Plan, Verify, Work, Workload};
use supervise::CancelToken;

use crate::console::Console;
use crate::flags::{CargoFlags, CycleFlags, SharedCycleFlags};
use crate::outcome::deliver;
use crate::{settings, shares};

pub(crate) fn of_plan(flags: &CycleFlags) -> Result<()> {
    let plan = Plan::load(&flags.plan)?;
    check_outputs([(&*flags.plan, "the plan")], flags.shared.page())?;
    run(
        plan,
        &flags.shared,
        &settings::cycling(&flags.shared.training),
        &settings::cancel_on_signal()?,
    )
}

pub(crate) fn of_package(flags: &CargoFlags) -> Result<()> {
    let work =
        |args: &[String]| Work::Command(Command::Words([&["{binary}".to_owned()], args].concat()));
    let last = (!flags.args.is_empty() || flags.train.is_empty()).then_some(&flags.args);
    let workloads = flags.train.iter().map(|words| &words.0).chain(last).map(|args| {
        Workload::new(
            if args.is_empty() { "no arguments".to_owned() } else { args.join(" ") },
            work(args),
        )
    });
    let workloads = Vec::from_iter(workloads);
    let verify = Verify::new(
        flags.verify.as_ref().map_or_else(|| workloads[0].work.clone(), |words| work(&words.0)),
    );

    let mut target = CargoTarget::default();
    (target.manifest, target.package, target.profile) =
        (flags.manifest_path.clone(), flags.package.clone(), flags.profile.clone());
    (target.bin, target.example) = (flags.bin.clone(), flags.example.clone());
    target.more.extend(flags.features.iter().map(|features| format!("--features={features}")));
    target.more.extend(flags.no_default_features.then(|| "--no-default-features".to_owned()));

    let (options, cancel) =
        (settings::cycling(&flags.shared.training), settings::cancel_on_signal()?);
    let folder = std::env::current_dir().context("cannot find the current folder")?;
    run(
        Plan::for_cargo(&folder, &target, workloads, verify, &options, &cancel)?,
        &flags.shared,
        &options,
        &cancel,
    )
}

fn run(
    mut plan: Plan,
    flags: &SharedCycleFlags,
    options: &Options,
    cancel: &CancelToken,
) -> Result<()> {
    plan.balance |= flags.training.balance;
    plan.verify.runs = flags.runs.or(plan.verify.runs);
    let works = plan.workloads.iter().map(|workload| &workload.work).chain([&plan.verify.work]);
    let suites = works.filter_map(|work| match work {
        Work::Suite { path, .. } => Some((&**path, "a suite")),
        _ => None,
    });
    check_outputs(suites.chain([(&*plan.binary, "the binary")]), flags.page())?;

    let echo = if flags.format == Format::Json { Stream::Stderr } else { Stream::Stdout };
    let mut console = Console::new(flags.verbose.then_some(echo));
    let outcome = pgo_cycle::run(&plan, options, cancel, |event| match event {
        Event::Starting(_) | Event::Shares(_) | Event::Running(_) if flags.quiet => {}
        Event::Starting(step) => {
            console.write(Stream::Stderr, &format!("{step}\n"));
            console.begin(step.to_string(), None);
        }
        Event::Running(line) => console.running(line),
        Event::Shares(all) => console.write(
            Stream::Stderr,
            &shares::table(all.iter().map(|(workload, share)| (workload.name.as_str(), *share))),
        ),
        Event::Measured(done, planned) => console.count(done, Some(planned)),
        Event::Warning(message) => console.warn(message),
        _ => {}
    });
    console.end();
    deliver(&outcome?, flags, &console)
}
