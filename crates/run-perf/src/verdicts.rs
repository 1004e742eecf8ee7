//! Flags to a comparison, and that to a report and an exit code.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail};
use cli_support::{Stream, warn};
use result_compare::{Caveat, Comparison, Decision, Direction, Pairing, Ruling, Settings};
use result_report::Report;
use result_tracker::Results;
use suite_runner::SHORTEST_SHARED_RUN;
use trace_extract::NameFilter;

use crate::exit::Exit;
use crate::flags::{ReportFlags, ReportFormat};
use crate::gate;

const TRY_TOGETHER: &str = "Noise leaves some traces open. With --together, both sides meet the same \
    noise, and far fewer runs are needed.";

pub(crate) struct Judge {
    pub(crate) settings: Settings,
    pub(crate) suggests_together: bool,
    /// Whether the traces are meant to be the whole suite, and not one shard.
    are_all: bool,
}

pub(crate) struct Judgement {
    pub(crate) comparison: Comparison,
    pub(crate) ruling: Option<Ruling>,
    advice: Option<&'static str>,
}

impl Judge {
    /// `traces` are names and units. If they are all that there are, a flag that fits none is a mistake.
    pub(crate) fn new<'a>(
        flags: &ReportFlags,
        is_paired: bool,
        traces: impl Iterator<Item = (String, &'a str)>,
        are_all: bool,
    ) -> Result<Self> {
        let mut settings =
            Settings::new(if is_paired { Pairing::Paired } else { Pairing::Unpaired });
        settings.tolerance = flags.tolerance;
        let traces = Vec::from_iter(traces);
        settings.directions = directions(flags, &traces, are_all)?;
        let names = Vec::from_iter(traces.into_iter().map(|(name, _)| name));
        settings.gate = gate::of_flags(flags, &names, are_all)?;
        Ok(Self { settings, suggests_together: false, are_all })
    }

    pub(crate) fn judge(&self, baseline: &Results, candidate: &Results) -> Result<Judgement> {
        let mut comparison = result_compare::compare(baseline, candidate, &self.settings)
            .map_err(|error| anyhow!("{error}; without --paired they are compared as they are"))?;
        comparison.caveats.retain(|caveat| self.are_all || *caveat != Caveat::SomeShards);
        let ruling = self.settings.gate.as_ref().map(|gate| gate.judge(&comparison));
        let is_open = match &ruling {
            Some(ruling) => ruling.runs_to_decide.is_some(),
            None => comparison.is_left_open_by_noise(),
        };
        let mut durations = candidate.runnables().iter().flat_map(|runnable| &runnable.durations);
        let could_share = durations.any(|&duration| duration >= SHORTEST_SHARED_RUN);
        let advice = (is_open && could_share && self.suggests_together).then_some(TRY_TOGETHER);
        Ok(Judgement { comparison, ruling, advice })
    }
}

impl Judgement {
    pub(crate) fn report<'a>(
        &'a self,
        baseline: &'a Results,
        candidate: &'a Results,
    ) -> Report<'a> {
        Report::of_two_sides(baseline, candidate, &self.comparison, self.ruling.as_ref())
            .with_advice(self.advice)
    }

    pub(crate) fn exit(&self) -> Exit {
        match self.ruling.as_ref().map(Ruling::decision) {
            None | Some(Decision::Passes) => Exit::Fine,
            Some(Decision::Regressed) => Exit::Regressed,
            Some(Decision::Incomplete) => Exit::BenchmarkFailed,
            Some(_) => Exit::Undecided,
        }
    }
}

fn directions(
    flags: &ReportFlags,
    traces: &[(String, &str)],
    are_all: bool,
) -> Result<HashMap<String, Direction>> {
    let mut directions = HashMap::new();
    for (flag, choices, direction) in [
        ("--higher-is-better", &flags.higher_is_better, Direction::HigherIsBetter),
        ("--lower-is-better", &flags.lower_is_better, Direction::LowerIsBetter),
    ] {
        for choice in choices {
            let mut picked = Vec::from_iter(traces.iter().map(|(_, units)| units == choice));
            if !picked.contains(&true) {
                let names = traces.iter().map(|(name, _)| name);
                picked = NameFilter::new(choice)
                    .and_then(|filter| filter.select(names))
                    .with_context(|| format!("{flag} {choice}"))?;
            }
            if are_all && !picked.contains(&true) {
                warn(&format!("{flag} {choice} fits no trace's units, nor the start of a name"));
            }
            for ((name, _), _) in traces.iter().zip(picked).filter(|(_, is_picked)| *is_picked) {
                if directions
                    .insert(name.clone(), direction)
                    .is_some_and(|other| other != direction)
                {
                    bail!("--higher-is-better and --lower-is-better both fit {name}");
                }
            }
        }
    }
    Ok(directions)
}

/// Writes the report, and on stderr what must not be missed, unless that shows twice.
pub(crate) fn show(report: &Report, format: ReportFormat, stream: Stream) -> Result<()> {
    let text = match format {
        ReportFormat::Text if stream.has_colour() => report.coloured_text(),
        ReportFormat::Text => report.text(),
        ReportFormat::Markdown => report.markdown(),
        ReportFormat::Json => report.json(),
    };
    let written = stream.write(&text);
    if stream == Stream::Stdout && !(format == ReportFormat::Text && Stream::are_both_one()) {
        remind(report);
    }
    if stream == Stream::Stdout { Ok(written?) } else { Ok(()) }
}

/// The warnings, and the gate's line unless all is well.
pub(crate) fn remind(report: &Report) {
    report.warnings().iter().for_each(|warning| warn(warning));
    if let Some(line) = report.gate_line().filter(|_| report.gate_has_doubts()) {
        let _ = Stream::Stderr.write(&(line + "\n"));
    }
}
