//! `pgo-train cycle`: a plan, whole or one stage of it.

use anyhow::{Result, bail};
use cli_support::tool::Format;
use cli_support::{Level, OutputKind, Stream, check_outputs};
use pgo_cycle::{Compiler, Event, Options, Plan, Product, Work};
use supervise::CancelToken;

use crate::console::Console;
use crate::flags::{CycleFlags, SharedCycleFlags, Stage};
use crate::{outcome, settings, shares, stage};

pub(crate) fn of_plan(flags: &CycleFlags) -> Result<()> {
    let plan = Plan::load(&flags.plan)?;
    check_outputs([(&*flags.plan, "the plan")], flags.shared.page())?;
    run(plan, &flags.shared, &settings::cycling(&flags.shared), &settings::cancel_on_signal()?)
}

pub(crate) fn run(
    mut plan: Plan,
    flags: &SharedCycleFlags,
    options: &Options,
    cancel: &CancelToken,
) -> Result<()> {
    plan.balance |= flags.training.balance;
    if let Some(verify) = &mut plan.verify {
        verify.runs = flags.runs.or(verify.runs);
        verify.together |= flags.together;
    }
    check_files(&plan, flags)?;

    let echo = if flags.format == Format::Json { Stream::Stderr } else { Stream::Stdout };
    let mut console = Console::new(flags.verbose.then_some(echo));
    let show = |event: Event| show(event, &mut console, flags.quiet);
    let profile = flags.profile_data.clone().unwrap_or_else(|| plan.usual_profile());
    let outcome = match flags.stage {
        None => pgo_cycle::run(&plan, options, cancel, show),
        Some(Stage::Build) => pgo_cycle::build_from(&plan, &profile, options, cancel, show),
        Some(Stage::Instrument) => {
            let instrumented = pgo_cycle::instrument(&plan, options, cancel, show);
            console.end();
            return stage::print_instrumented(&instrumented?, flags.format);
        }
        Some(Stage::Train) => {
            let trained = pgo_cycle::train(&plan, &profile, options, cancel, show);
            console.end();
            return stage::print_trained(&trained?, flags.format, &console);
        }
    };
    console.end();
    outcome::deliver(&outcome?, flags, &console)
}

/// Refuses an output that would replace one of the plan's files, or never be written.
fn check_files(plan: &Plan, flags: &SharedCycleFlags) -> Result<()> {
    if flags.html.is_some() && matches!(flags.stage, Some(Stage::Instrument | Stage::Train)) {
        bail!("only the build stage measures, so only it can write --html");
    }
    let works =
        plan.workloads.iter().map(|it| &it.work).chain(plan.verify.iter().map(|it| &it.work));
    let mut inputs = Vec::new();
    for work in works {
        if let Work::Suite { path, .. } = work {
            inputs.push((&**path, "a suite"));
        }
    }
    if let Product::File(binary) = &plan.binary {
        inputs.push((binary, "the binary"));
    }
    // GCC's is a folder, which the stage checks itself.
    let writes_a_file = flags.stage == Some(Stage::Train) && plan.compiler != Compiler::Gcc;
    let profile = flags.profile_data.as_deref().filter(|_| writes_a_file);
    let outputs = profile.map(|path| (path, OutputKind::Profile)).into_iter().chain(flags.page());
    Ok(check_outputs(inputs, outputs)?)
}

fn show(event: Event, console: &mut Console, is_quiet: bool) {
    match event {
        Event::Warning(message) => console.warn(message),
        _ if is_quiet => {}
        Event::Note(message) => console.say(Level::Note, message),
        Event::Starting(step) => {
            console.write(Stream::Stderr, &format!("{step}\n"));
            console.begin(step.to_string(), None);
        }
        Event::Running(line) => console.running(line),
        Event::Shares(all) => {
            let named = all.iter().map(|(workload, share)| (workload.name.as_str(), *share));
            console.write(Stream::Stderr, &shares::table(named));
        }
        Event::Measured(done, planned) => console.count(done, Some(planned)),
        _ => {}
    }
}
