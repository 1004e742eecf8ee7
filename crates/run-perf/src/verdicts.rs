//! Flags to a comparison, and that to a report and an exit code.

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow, bail};
use cli_support::tool::json_text;
use cli_support::{Stream, warn};
use result_compare::{Caveat, Comparison, Direction, Pairing, Ruling, Settings, compare_sides};
use result_report::Report;
use result_tracker::Results;
use serde::Serialize;
use suite_runner::SHORTEST_SHARED_RUN;
use trace_extract::NameFilter;

use crate::exit::Exit;
use crate::flags::{ReportFlags, ReportFormat};
use crate::gate;

const TRY_TOGETHER: &str = "Noise leaves some traces open. With --together, the sides meet the same \
    noise, and far fewer runs are needed.";

#[derive(Clone)]
pub(crate) struct Judge {
    flags: ReportFlags,
    pairing: Pairing,
    pub(crate) has_overall: bool,
    pub(crate) suggests_together: bool,
    /// Whether the traces are meant to be the whole suite, and not one shard.
    pub(crate) is_whole: bool,
}

pub(crate) struct Judgement {
    pub(crate) comparison: Comparison,
    pub(crate) ruling: Option<Ruling>,
    pub(crate) advice: Option<&'static str>,
}

/// The name and units of each trace that some side planned or has.
pub(crate) fn traces_of(sides: &[Results]) -> Vec<(String, String)> {
    let planned = sides.iter().flat_map(Results::planned);
    planned.map(|trace| (trace.graphs.join("/"), trace.units.clone())).collect()
}

impl Judge {
    pub(crate) fn new(flags: &ReportFlags, pairing: Pairing) -> Self {
        Self {
            flags: flags.clone(),
            pairing,
            has_overall: true,
            suggests_together: false,
            is_whole: true,
        }
    }

    /// Refuses, or warns of, a flag that fits none of `traces`, which are names and units.
    pub(crate) fn check(&self, traces: &[(String, String)]) -> Result<()> {
        self.settings_for(traces, self.is_whole).map(drop)
    }

    pub(crate) fn settings(&self, traces: &[(String, String)]) -> Result<Settings> {
        self.settings_for(traces, false)
    }

    fn settings_for(&self, traces: &[(String, String)], are_all: bool) -> Result<Settings> {
        let mut settings = Settings::new(self.pairing);
        settings.tolerance = self.flags.tolerance;
        settings.has_overall = self.has_overall;
        settings.directions = directions(&self.flags, traces, are_all)?;
        let names = Vec::from_iter(traces.iter().map(|(name, _)| name.clone()));
        settings.gate = gate::of_flags(&self.flags, &names, are_all)?;
        Ok(settings)
    }

    /// Nothing, with one side.
    pub(crate) fn judge(&self, sides: &[Results]) -> Result<Option<Judgement>> {
        let [baseline, _, ..] = sides else { return Ok(None) };
        let settings = self.settings(&traces_of(sides))?;
        let mut comparison = compare_sides(baseline, &Vec::from_iter(&sides[1..]), &settings)
            .map_err(|error| anyhow!("{error}; without --paired they are compared as they are"))?;
        comparison.caveats.retain(|caveat| self.is_whole || *caveat != Caveat::SomeShards);
        let ruling = settings.gate.as_ref().map(|gate| gate.judge(&comparison));
        let is_open = match &ruling {
            Some(ruling) => ruling.runs_to_decide.is_some(),
            None => comparison.is_left_open_by_noise(),
        };
        let mut durations = sides[1].runnables().iter().flat_map(|runnable| &runnable.durations);
        let could_share = durations.any(|&duration| duration >= SHORTEST_SHARED_RUN);
        let advice = (is_open && could_share && self.suggests_together).then_some(TRY_TOGETHER);
        Ok(Some(Judgement { comparison, ruling, advice }))
    }
}

impl Judgement {
    /// `sides` must be those that were judged.
    pub(crate) fn report<'a>(&'a self, sides: &'a [Results]) -> Report<'a> {
        Report::of_sides(
            &sides[0],
            &Vec::from_iter(&sides[1..]),
            &self.comparison,
            self.ruling.as_ref(),
        )
        .with_advice(self.advice)
    }

    pub(crate) fn exit(&self) -> Exit {
        self.ruling.as_ref().map_or(Exit::Fine, |ruling| ruling.decision().into())
    }
}

fn directions(
    flags: &ReportFlags,
    traces: &[(String, String)],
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
/// `json` is what stands for it in that format.
pub(crate) fn show(
    report: &Report,
    json: &impl Serialize,
    format: ReportFormat,
    stream: Stream,
) -> Result<()> {
    let text = match format {
        ReportFormat::Text if stream.has_colour() => report.coloured_text(),
        ReportFormat::Text => report.text(),
        ReportFormat::Markdown => report.markdown(),
        ReportFormat::Json => json_text(json),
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
