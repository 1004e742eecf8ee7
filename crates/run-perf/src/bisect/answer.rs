//! What a bisection found, in words and as JSON.

use bisection::{Bisection, Finding, Step};
use display_text::{counted, first_few};
use result_compare::{Row, Verdict};
use result_report::{Report, Section, percent_change, rounded};
use result_tracker::Revision;
use schemars::JsonSchema;
use serde::Serialize;

const NAMES_SHOWN: usize = 8;

/// What `run-perf bisect` prints. The keys of a report follow, and compare the two ends.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Answer<'a> {
    /// The full hash of the commit that made the change, if that is confirmed against its parent.
    culprit: Option<&'a str>,
    /// The full hashes of those that may have, oldest first. With a culprit, it is the only one.
    candidates: Vec<&'a str>,
    finding: Kind,
    /// The name of the trace that was followed.
    trace: Option<String>,
    /// Null unless a step is confirmed.
    step: Option<StepSize<'a>>,
    /// The commits that did not build or run.
    skipped: Vec<Skipped<'a>>,
    #[serde(flatten)]
    report: &'a Report<'a>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    /// One commit made the change.
    Culprit,
    /// It is among candidates, of which only the last can be measured.
    Range,
    /// No commit holds a fifth of it.
    Spread,
    /// Noise hides where it is.
    Unconfirmed,
    /// It is on the good commit's own branch.
    NotSinceMergeBase,
    /// The ends do not differ, or pass the gate.
    Same,
    /// The ends are not shown to differ.
    Unproven,
    /// An end does not run.
    Failed,
}

#[derive(Serialize, JsonSchema)]
struct StepSize<'a> {
    /// The full hash of the last commit before the step.
    before: &'a str,
    /// After / before. Null if a value is zero or less.
    ratio: Option<f64>,
    /// The ratio's 95% interval: low, high.
    ci: Option<[f64; 2]>,
    /// After - before, where a value is zero or less.
    difference: Option<f64>,
    units: &'a str,
    verdict: Verdict,
    /// How much of the ends' difference it is, as a fraction.
    share: f64,
    /// The full hashes of the merges that brought it in, the outermost first.
    merges: Vec<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Skipped<'a> {
    commit: &'a str,
    cause: &'a str,
}

impl<'a> Answer<'a> {
    pub(super) fn new(found: &'a Bisection, report: &'a Report<'a>) -> Self {
        let hashes =
            |commits: &'a [Revision]| commits.iter().map(|it| it.commit.as_str()).collect();
        let culprit = found.finding.culprit();
        let step = match &found.finding {
            Finding::Step(step) => Some(StepSize {
                before: &step.before.commit,
                ratio: step.row.change.ratio,
                ci: step.row.change.interval.map(|ends| [ends.low, ends.high]),
                difference: step.row.change.difference,
                units: &step.row.units,
                verdict: step.row.change.verdict,
                share: step.share,
                merges: hashes(&step.merges),
            }),
            _ => None,
        };
        Self {
            culprit: culprit.map(|revision| revision.commit.as_str()),
            candidates: hashes(found.finding.candidates()),
            finding: match found.finding {
                Finding::Step(_) if culprit.is_some() => Kind::Culprit,
                Finding::Step(_) => Kind::Range,
                Finding::Spread(_) => Kind::Spread,
                Finding::Unconfirmed(_) => Kind::Unconfirmed,
                Finding::NotSince(_) => Kind::NotSinceMergeBase,
                Finding::Same => Kind::Same,
                Finding::Unproven => Kind::Unproven,
                Finding::UnusableEnd(_) => Kind::Failed,
            },
            trace: found.followed.map(|place| found.comparison.rows[place].name()),
            step,
            skipped: found
                .skipped
                .iter()
                .map(|(it, cause)| Skipped { commit: &it.commit, cause })
                .collect(),
            report,
        }
    }
}

pub(super) fn conclusion(found: &Bisection, [good, bad]: [&Revision; 2]) -> Section {
    let (old, new) = (good.short(), bad.short());
    let (heading, mut sentences) = match &found.finding {
        Finding::Step(step) => of_step(step, found),
        Finding::Spread(_) => (
            "No one commit made the change".to_owned(),
            vec!["It is spread over many, and none holds a fifth of it.".to_owned()],
        ),
        Finding::Unconfirmed(commits) => (
            format!("No culprit is confirmed; {}", among(commits)),
            vec!["Noise hides the step. Try --together, --count instructions, or a higher --max-runs.".to_owned()],
        ),
        Finding::NotSince(base) => (
            format!("No commit of {new}'s is shown to have made the change"),
            vec![format!("It does not differ so from {0}, where it parted from {old}. Try `run-perf bisect {0} {old}`.", base.short())],
        ),
        Finding::Same if found.ruling.is_some() => ("The gate passes, so there is nothing to find".to_owned(), Vec::new()),
        Finding::Same => (format!("{old} and {new} do not differ beyond the tolerance"), Vec::new()),
        Finding::Unproven => {
            let advice = if found.comparison.rows.iter().any(|row| row.change.verdict == Verdict::Missing) {
                format!("{new} lacks a trace that {old} has. If it was renamed, bisect on each side of the commit that did that.")
            } else {
                "If they do, noise hides it. Try --together, --count instructions, or a higher --max-runs.".to_owned()
            };
            (format!("{old} and {new} are not shown to differ"), vec![advice])
        }
        Finding::UnusableEnd(cause) => ("An end cannot be measured".to_owned(), cause.lines().map(Into::into).collect()),
    };
    if let Some((base, share)) = found.on_good_branch.as_ref().filter(|(_, share)| *share > 0.2) {
        let (base, share) = (base.short(), 100.0 * share);
        sentences.push(format!(
            "Another {share:.0}% of the change is for `run-perf bisect {base} {old}` to find."
        ));
    }
    sentences.extend(other_traces(found));
    if !found.skipped.is_empty() {
        let names = first_few(found.skipped.iter().map(|(it, _)| it.short()), NAMES_SHOWN);
        sentences.push(format!("These did not build or run: {}.", names.join(", ")));
    }

    let rows = found.stretches.iter().map(|stretch| {
        let share =
            format!("{:.0}% ± {:.0}", (100.0 * stretch.share).round() + 0.0, 200.0 * stretch.error);
        let [from, to] = [&stretch.from, &stretch.to].map(|revision| revision.short().to_owned());
        vec![from, to, stretch.commits.to_string(), share, stretch.pairs.to_string()]
    });
    let columns = [
        ("After", false),
        ("Up to", false),
        ("Commits", true),
        ("Share of the change", true),
        ("Pairs", true),
    ];
    Section::new(&heading, &sentences).with_table(&columns, rows)
}

fn of_step(step: &Step, found: &Bisection) -> (String, Vec<String>) {
    let (row, culprit) = (&step.row, found.finding.culprit());
    let mut sentences =
        vec![format!("Against {}, {} {}.", step.before.short(), row.name(), change_of(row))];
    let heading = match culprit {
        Some(culprit) => format!("The culprit is {}", described(culprit)),
        None => {
            sentences.push("Only the last of them can be measured.".to_owned());
            format!("No single culprit; {}", among(&step.candidates))
        }
    };
    sentences.extend(
        step.merges.iter().map(|merge| format!("It came in by the merge {}.", described(merge))),
    );
    if culprit.is_some_and(|culprit| culprit.parents.len() > 1) {
        sentences.push(
            "It is a merge, and no one commit of its branch is shown to make the change."
                .to_owned(),
        );
    }
    let on_line = step.merges.first().or(step.candidates.last());
    for other in found.stretches.iter().filter(|it| it.has_change && Some(&it.to) != on_line) {
        let (from, to, share) = (other.from.short(), other.to.short(), 100.0 * other.share);
        sentences.push(format!(
            "Another {share:.0}% of the change is for `run-perf bisect {from} {to}` to find."
        ));
    }
    (heading, sentences)
}

fn other_traces(found: &Bisection) -> Option<String> {
    let followed = found.followed?;
    let has_moved = |row: &Row| {
        matches!(row.change.verdict, Verdict::Regressed | Verdict::Improved | Verdict::Changed)
    };
    let others = found
        .comparison
        .rows
        .iter()
        .enumerate()
        .filter(|(place, row)| *place != followed && has_moved(row));
    let names =
        first_few(Vec::from_iter(others.map(|(_, row)| row.name())).into_iter(), NAMES_SHOWN);
    (!names.is_empty())
        .then(|| format!("These moved too, and --trace follows any of them: {}.", names.join(", ")))
}

fn among(commits: &[Revision]) -> String {
    let short = |revision: Option<&Revision>| revision.map_or("", Revision::short).to_owned();
    let (first, last) = (short(commits.first()), short(commits.last()));
    format!("the change is among {}, from {first} to {last}", counted(commits.len(), "commit"))
}

pub(super) fn described(revision: &Revision) -> String {
    format!("{} ({})", revision.short(), revision.subject.as_deref().unwrap_or_default())
}

/// Such as `regressed, +5.2% (+4.1% to +6.3%)`.
pub(super) fn change_of(row: &Row) -> String {
    let (change, verdict) = (&row.change, row.change.verdict.name());
    match (change.ratio, change.interval) {
        (Some(ratio), Some(ends)) => {
            let [size, low, high] = [ratio, ends.low, ends.high].map(percent_change);
            format!("{verdict}, {size} ({low} to {high})")
        }
        _ => format!("{verdict}, by {} {}", rounded(change.difference.unwrap_or(0.0)), row.units),
    }
}
