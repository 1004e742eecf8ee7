//! One page that needs no other file, and has no script.

use std::collections::{HashMap, HashSet};

use askama::Template;
use display_text::printable;
use result_compare::Decision;
use result_history::Change;
use result_report::{Scale, percent_change};

use crate::Report;
use crate::chart::Frame;
use crate::sections::{COLUMNS, Group};

/// These keep a page under 10 MB, however large the history.
const MOST_CHARTS: usize = 2000;
const MOST_POINTS: usize = 1_000_000;
const MOST_STEPS: usize = 3000;
/// The steps of older commits are folded away.
const UNFOLDED_COMMITS: usize = 12;

#[derive(Template)]
#[template(path = "history.html")]
struct Page {
    headline: String,
    /// The gate's line, and whether it passes.
    gate: Option<(String, bool)>,
    warnings: Vec<String>,
    commits: Vec<Commit>,
    steps_left_out: usize,
    machines: Vec<Chart>,
    /// Those with the newest steps first.
    charts: Vec<Chart>,
    charts_left_out: usize,
    /// What the first commit is called, and the last.
    ends: [String; 2],
}

struct Commit {
    place: usize,
    lead: &'static str,
    label: String,
    link: Option<String>,
    about: String,
    sentences: Vec<String>,
    steps: Vec<Step>,
}

struct Step {
    class: &'static str,
    /// Of its chart, if that is on the page.
    anchor: Option<String>,
    cells: Vec<String>,
    bisect: String,
}

struct Chart {
    anchor: String,
    name: String,
    units: String,
    /// The lowest value, and the highest.
    range: [String; 2],
    line: String,
    /// The values as they were measured, if they differ and the trace has a step.
    measured: String,
    stairs: String,
    marks: Vec<Mark>,
}

struct Mark {
    x: i64,
    class: &'static str,
    title: String,
    link: String,
}

impl Report<'_> {
    /// The steps first, then each trace's chart with its levels and steps.
    pub fn html(&self) -> String {
        let (history, changes) = (self.history, &self.analysis.changes);
        let mut by_trace: HashMap<usize, Vec<&Change>> = HashMap::new();
        for change in self.analysis.unconfirmed.iter().chain(changes) {
            let members = change.members.iter().map(|(trace, _)| *trace);
            change
                .trace
                .into_iter()
                .chain(members)
                .for_each(|trace| by_trace.entry(trace).or_default().push(change));
        }
        let newest_own = |trace: &usize| {
            by_trace.get(trace)?.iter().find(|it| it.trace.is_some()).map(|it| it.at)
        };
        let mut traces = Vec::from_iter(0..history.traces.len());
        traces.sort_by_key(|trace| std::cmp::Reverse(newest_own(trace)));
        traces.truncate(MOST_CHARTS);
        let lines = traces.len() + by_trace.len().min(traces.len());
        let points = lines * history.commits.len().min(2000);
        let grain = if points <= MOST_POINTS { 1 } else { (2000 * lines).div_ceil(MOST_POINTS) };

        let shown = HashSet::from_iter(traces.iter().copied());
        let (mut commits, mut steps) = (Vec::new(), 0);
        for group in self.groups() {
            if steps < MOST_STEPS {
                let commit = self.commit(&group, &shown, MOST_STEPS - steps);
                steps += commit.steps.len();
                commits.push(commit);
            }
        }
        let label = |commit| printable(&self.label_of(commit)).into_owned();
        let page = Page {
            headline: self.headline(),
            gate: self
                .gate_line()
                .zip(self.gating.map(|it| it.ruling.decision() == Decision::Passes)),
            warnings: self.warnings(),
            commits,
            steps_left_out: changes.len() + self.analysis.unconfirmed.len() - steps,
            machines: (0..history.settings.len())
                .filter_map(|setting| self.machine(setting))
                .collect(),
            charts: traces
                .iter()
                .map(|it| self.chart(*it, by_trace.get(it).map_or(&[], Vec::as_slice), grain))
                .collect(),
            charts_left_out: history.traces.len() - traces.len(),
            ends: history
                .commits
                .len()
                .checked_sub(1)
                .map(|last| [0, last].map(label))
                .unwrap_or_default(),
        };
        page.to_string()
    }

    fn commit(&self, group: &Group, shown: &HashSet<usize>, room: usize) -> Commit {
        let step = |change: &Change| Step {
            class: change.verdict.name(),
            anchor: match change.trace {
                Some(trace) => shown.contains(&trace).then(|| format!("t{trace}")),
                None => (!self.analysis.machines[change.setting].is_empty())
                    .then(|| format!("m{}", change.setting)),
            },
            cells: self.cells(change).iter().map(|cell| printable(cell).into_owned()).collect(),
            bisect: printable(&self.bisect_line(change)).into_owned(),
        };
        let place = group.commit();
        Commit {
            place,
            lead: group.lead(),
            label: printable(&self.label_of(place)).into_owned(),
            link: self.page_of(place),
            about: printable(&self.about(place)).into_owned(),
            sentences: self.sentences(group),
            steps: group.changes.iter().take(room).map(step).collect(),
        }
    }

    fn chart(&self, place: usize, changes: &[&Change], grain: usize) -> Chart {
        let (trace, curve) = (&self.history.traces[place], &self.analysis.curves[place]);
        let levels = Vec::from_iter(
            curve.levels.iter().map(|&(first, level)| (trace.commits[first], level)),
        );
        let heights = Vec::from_iter(levels.iter().map(|(_, level)| *level));
        let frame = Frame::new(self.history.commits.len(), grain, &curve.steadied, &heights);
        let scale = Scale::fitting(&trace.units, frame.range[0]);
        let shows_measured =
            !changes.is_empty() && !self.analysis.machines[trace.setting].is_empty();
        Chart {
            anchor: format!("t{place}"),
            name: printable(&self.in_setting(&trace.name, trace.setting)).into_owned(),
            units: printable(&scale.units).into_owned(),
            range: frame.range.map(|end| scale.show(end)),
            line: frame.line(&trace.commits, &curve.steadied),
            measured: if shows_measured {
                frame.line(&trace.commits, &trace.values)
            } else {
                String::new()
            },
            stairs: frame.stairs(&levels, trace.commits[trace.commits.len() - 1]),
            marks: changes.iter().map(|change| self.mark(change, &frame)).collect(),
        }
    }

    fn machine(&self, setting: usize) -> Option<Chart> {
        let (commits, values): (Vec<_>, Vec<_>) =
            self.analysis.machines[setting].iter().copied().unzip();
        let frame = (!values.is_empty())
            .then(|| Frame::new(self.history.commits.len(), 1, &values, &[]))?;
        let in_all =
            self.analysis.changes.iter().filter(|it| it.trace.is_none() && it.setting == setting);
        Some(Chart {
            anchor: format!("m{setting}"),
            name: printable(&self.history.settings[setting]).into_owned(),
            units: "slowness, against its median".to_owned(),
            range: frame.range.map(percent_change),
            line: frame.line(&commits, &values),
            measured: String::new(),
            stairs: String::new(),
            marks: in_all.map(|change| self.mark(change, &frame)).collect(),
        })
    }

    fn mark(&self, change: &Change, frame: &Frame) -> Mark {
        let size = change.size.ratio.map(percent_change).unwrap_or_default();
        let title = format!("{size} at {} {}", self.label_of(change.at), self.about(change.at));
        Mark {
            x: frame.x_before(change.at),
            class: change.verdict.name(),
            title: printable(title.trim()).into_owned(),
            link: self.page_of(change.at).unwrap_or_else(|| format!("#c{}", change.at)),
        }
    }
}
