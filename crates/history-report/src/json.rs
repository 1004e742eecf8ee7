use result_compare::{Decision, Verdict};
use result_history::Size;
use result_tracker::Revision;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::Report;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Document<'a> {
    /// Keys may be added without changing it.
    #[schemars(extend("const" = FORMAT_VERSION))]
    format_version: u32,
    commits: usize,
    traces: usize,
    /// The steps, newest first.
    changes: Vec<Change<'a>>,
    /// Jumps at the last commit, which may yet be spikes.
    unconfirmed: Vec<Change<'a>>,
    /// Null without `--fail-on-regression`.
    gate: Option<Gate>,
    /// What weakens the answer.
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Gate {
    passes: bool,
    decision: Decision,
    /// Why. The wording may change.
    message: String,
}

#[derive(Serialize, JsonSchema)]
struct Change<'a> {
    /// The trace's, or `every trace`.
    name: &'a str,
    /// The first file after the step, by its path from the folder.
    at: &'a str,
    /// That file's commit, if it records one.
    revision: Option<&'a Revision>,
    /// The last file that is surely before the step, and the first that is surely after it.
    between: [&'a str; 2],
    #[serde(flatten)]
    size: Ratio,
    verdict: Verdict,
    /// The levels before and after. Null for every trace.
    levels: Option<[f64; 2]>,
    units: Option<&'a str>,
    /// The machine, and how the trace ran there.
    setting: &'a str,
    /// The first file after a later step that takes this one back.
    taken_back_at: Option<&'a str>,
    /// The command that would settle it.
    bisect: String,
    /// For a step in every trace, its size in each. Otherwise null.
    traces: Option<Vec<Member<'a>>>,
}

#[derive(Serialize, JsonSchema)]
struct Member<'a> {
    name: &'a str,
    #[serde(flatten)]
    size: Ratio,
}

#[derive(Serialize, JsonSchema)]
struct Ratio {
    /// After / before. Null if the level before is zero or less. For every trace it is as a time
    /// would show it, unless all are scores or rates.
    ratio: Option<f64>,
    /// Its 95% interval: low, high.
    ci: Option<[f64; 2]>,
}

impl From<&Size> for Ratio {
    fn from(size: &Size) -> Self {
        Self { ratio: size.ratio, ci: size.interval.map(|ends| [ends.low, ends.high]) }
    }
}

impl Serialize for Report<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let changes =
            |all: &[result_history::Change]| all.iter().map(|change| self.change(change)).collect();
        let document = Document {
            format_version: FORMAT_VERSION,
            commits: self.history.commits.len(),
            traces: self.history.traces.len(),
            changes: changes(&self.analysis.changes),
            unconfirmed: changes(&self.analysis.unconfirmed),
            gate: self.gating.map(|gating| Gate {
                passes: gating.ruling.decision() == Decision::Passes,
                decision: gating.ruling.decision(),
                message: self.gate_line().unwrap_or_default(),
            }),
            warnings: self.warnings(),
        };
        document.serialize(serializer)
    }
}

impl<'a> Report<'a> {
    fn change(&self, change: &result_history::Change) -> Change<'a> {
        let history = self.history;
        let file = |commit: usize| history.commits[commit].file.as_str();
        let member = |(trace, size): &(usize, Size)| Member {
            name: &history.traces[*trace].name,
            size: size.into(),
        };
        Change {
            name: self.name_of(change),
            at: file(change.at),
            revision: history.commits[change.at].revision.as_ref(),
            between: change.bounds.map(file),
            size: (&change.size).into(),
            verdict: change.verdict,
            levels: change.trace.map(|_| change.size.levels),
            units: change.trace.map(|trace| history.traces[trace].units.as_str()),
            setting: &history.settings[change.setting],
            taken_back_at: change.taken_back_at.map(file),
            bisect: self.bisect_line(change),
            traces: change.trace.is_none().then(|| change.members.iter().map(member).collect()),
        }
    }
}
