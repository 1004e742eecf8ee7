//! `run-perf bisect`.

mod answer;
mod lab;
mod steps;

use anyhow::{Result, bail, ensure};
use bisection::{Finding, Options};
use git_revisions::Source;

pub(crate) use self::answer::Answer;
use self::lab::Lab;
use crate::exit::Exit;
use crate::flags::BisectFlags;
use crate::revisions::Workshop;
use crate::verdicts::Judgement;

pub(crate) fn bisect(flags: &BisectFlags) -> Result<Exit> {
    let session_flags = &flags.work.session;
    let sides = &session_flags.sides;
    let for_sides = [
        ("--parameter", !sides.parameter.is_empty()),
        ("--name", !sides.name.is_empty()),
        ("--env for one side", sides.env.iter().any(|variable| variable.side.is_some())),
        ("a --prepare for each side", sides.prepare.len() > 1),
        ("--precision", session_flags.precision.is_some()),
    ];
    if let Some((flag, _)) = for_sides.iter().find(|(_, is_given)| *is_given) {
        bail!("a bisection chooses its own sides and runs, so it takes no {flag}");
    }
    let workshop = Workshop::open(&flags.work)?;
    let (good, bad) =
        (workshop.repository.commit(&flags.good)?, workshop.repository.commit(&flags.bad)?);
    ensure!(good != bad, "{} and {} are the same commit", flags.good, flags.bad);
    match workshop.repository.line(&good.commit, &bad.commit)?.len() {
        0 if workshop.repository.is_shallow() => {
            bail!(
                "this clone is too shallow to connect {} and {}; run `git fetch --unshallow`",
                flags.good,
                flags.bad
            )
        }
        0 => bail!("{} and {} have no commit in common", flags.good, flags.bad),
        1 => bail!(
            "{} comes before {}; give the older first, even if it is the slower",
            flags.bad,
            flags.good
        ),
        _ => {}
    }
    let sketches = workshop.sketch(&["good".to_owned(), "bad".to_owned()])?;
    let session = workshop.begin(&sketches)?;
    if session_flags.dry_run {
        return workshop.print_plan(&sketches, &[good, bad].map(Source::of_commit));
    }

    let mut options = Options::default();
    options.max_runs = session_flags.max_runs.get();
    options.least_runs = flags.work.running.run_count.map_or(options.least_runs, Into::into);
    let Some(mut lab) = Lab::open(flags, workshop, session, [&good, &bad])? else {
        return Ok(Exit::CouldNotRun);
    };
    let found = bisection::bisect(&mut lab, [&good, &bad], &options)?;
    let explanations = match &found.finding {
        Finding::Step(step) => lab.explain(step)?,
        _ => Vec::new(),
    };
    let session = lab.close(&found)?;

    let saved = session.outputs.save(&found.ends);
    let judgement = Judgement {
        comparison: found.comparison.clone(),
        ruling: found.ruling.clone(),
        advice: None,
    };
    let conclusion = answer::conclusion(&found, [&good, &bad]);
    let report =
        judgement.report(&found.ends).with_conclusion(&conclusion).with_explanations(&explanations);
    session.outputs.present(saved, &report, &Answer::new(&found, &report))?;
    Ok(match &found.finding {
        Finding::UnusableEnd(_) => Exit::BenchmarkFailed,
        _ if judgement.ruling.is_some() => judgement.exit(),
        finding if finding.culprit().is_some() => Exit::Fine,
        _ => Exit::Undecided,
    })
}
