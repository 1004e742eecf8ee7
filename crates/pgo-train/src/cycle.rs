//! `pgo-train cycle` and `pgo-train cargo`.

use anyhow::{Context, Result, bail};
use cli_support::Stream;
use pgo_cycle::{
    CargoTarget, Command, Event, Gain, Options, Outcome, Plan, Verify, Work, Workload,
};
use result_compare::Verdict;
use result_report::Report;
use supervise::CancelToken;

use crate::console::{Console, print_result};
use crate::flags::{CargoFlags, CycleFlags, SharedCycleFlags};
use crate::{settings, shares};

pub(crate) fn of_plan(flags: &CycleFlags) -> Result<()> {
    let plan = Plan::load(&flags.plan)?;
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
    flags.html.as_deref().map(text_file::check_writable).transpose()?;

    let mut console = Console::new(flags.verbose);
    let outcome = pgo_cycle::run(&plan, options, cancel, |event| match event {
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

fn deliver(outcome: &Outcome, flags: &SharedCycleFlags, console: &Console) -> Result<()> {
    let verification = &outcome.verification;
    if verification.is_on_training_work {
        console.warn("the gain was measured on the training work, so other work may gain less; verify on something else");
    }
    console.warn_of_tolerated(outcome.tolerated);
    let report = Report::of_two_sides(
        &verification.baseline,
        &verification.optimized,
        &verification.comparison,
        None,
    );
    let page = flags.html.as_deref().map(|path| text_file::write(path, report.html().as_bytes()));
    let table = if Stream::Stdout.has_colour() { report.coloured_text() } else { report.text() };
    let (profile, binary, gain) =
        (outcome.profile.display(), outcome.binary.display(), verification.gain());
    print_result(&format!(
        "\n{table}\nProfile: {profile}\nBinary: {binary}\nGain: {}\n",
        gain_line(gain)
    ))?;
    page.transpose()?;
    if gain.is_some_and(|gain| gain.verdict == Verdict::Regressed) {
        bail!(
            "the optimised build is slower than the baseline; the workloads may be unlike the verification"
        );
    }
    Ok(())
}

fn gain_line(gain: Option<Gain>) -> String {
    let Some(Gain { factor, interval, verdict, .. }) = gain else {
        return "unknown, as the suite's units do not say which way is better".to_owned();
    };
    let interval = interval
        .map(|ends| format!(" (95% interval {:.3} to {:.3})", ends.low, ends.high))
        .unwrap_or_default();
    let meaning = match verdict {
        Verdict::Improved => "which is real",
        Verdict::Regressed => "which is a real loss",
        Verdict::Unchanged => "which is no change",
        _ => "which is not proven; more runs would tell",
    };
    format!("{factor:.3} times{interval}, {meaning}")
}
