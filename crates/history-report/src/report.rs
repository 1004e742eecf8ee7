//! A report, and the words that all its forms share.

use display_text::{counted, first_few, printable, shell_word};
use result_compare::{Gate, Verdict};
use result_history::{Analysis, Change, Curve, History, Ruling};
use result_report::percent_change;
use schemars::JsonSchema;

/// What stands for a trace's name in a step that all have.
pub(crate) const EVERY_TRACE: &str = "every trace";
pub(crate) const CODE_OR_MACHINE: &str = "A step in every trace may be the code or the machine. A bisection runs old and new side by side, and tells which.";
pub(crate) const UNCONFIRMED: &str =
    "One commit cannot tell a step from a spike. The next will, or a bisection.";

/// A history, and what was found in it, ready to be shown.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(with = "crate::json::Document", description = "The steps in a history of results.")]
pub struct Report<'a> {
    pub(crate) history: &'a History,
    pub(crate) analysis: &'a Analysis,
    pub(crate) gating: Option<Gating<'a>>,
    commit_pages: Option<&'a str>,
    further_warnings: &'a [String],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Gating<'a> {
    pub(crate) gate: &'a Gate,
    pub(crate) latest: usize,
    pub(crate) ruling: &'a Ruling,
}

impl<'a> Report<'a> {
    /// `analysis` must be of this history.
    pub fn new(history: &'a History, analysis: &'a Analysis) -> Self {
        Self { history, analysis, gating: None, commit_pages: None, further_warnings: &[] }
    }

    /// Adds what `gate` has ruled on the `latest` commits.
    pub fn with_ruling(self, gate: &'a Gate, latest: usize, ruling: &'a Ruling) -> Self {
        Self { gating: Some(Gating { gate, latest, ruling }), ..self }
    }

    /// Links each commit to this address with its hash added, whatever the files record.
    pub fn with_commit_pages(self, address: Option<&'a str>) -> Self {
        Self { commit_pages: address, ..self }
    }

    /// Adds warnings, each a sentence without its full stop.
    pub fn with_warnings(self, warnings: &'a [String]) -> Self {
        Self { further_warnings: warnings, ..self }
    }

    /// What weakens the answer, each as a sentence without its full stop.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = [self.further_warnings, &self.history.notes].concat();
        for (place, setting) in self.history.settings.iter().enumerate() {
            let machine = if self.history.settings.len() > 1 { setting } else { "the machine" };
            warnings.extend(self.analysis.two_speeds[place].map(|gap| {
                format!("{machine} flips between two speeds ({}), which can hide a recent step of that size in every trace", percent_change(gap))
            }));
            warnings.extend(self.analysis.shared_trends[place].map(|trend| {
                format!(
                    "every trace's cost has crept by {}, which may be the code or {machine}",
                    percent_change(trend)
                )
            }));
        }
        let list = |lead: &str, ratio: fn(&Curve) -> Option<f64>| {
            let traces = self.history.traces.iter().zip(&self.analysis.curves);
            let mut ratios = Vec::from_iter(
                traces.filter_map(|(trace, curve)| Some((&trace.name, ratio(curve)?))),
            );
            ratios.sort_by(|a, b| b.1.ln().abs().total_cmp(&a.1.ln().abs()));
            let names =
                ratios.iter().map(|(name, ratio)| format!("{name} ({})", percent_change(*ratio)));
            (!ratios.is_empty()).then(|| format!("{lead}: {}", first_few(names, 5).join(", ")))
        };
        warnings.extend(list(
            "these flip between two levels, and steps of that size are not reported",
            |it| it.two_levels,
        ));
        warnings.extend(list("apart from any steps, these have crept", |it| it.trend));
        warnings.iter().map(|warning| printable(warning).into_owned()).collect()
    }

    /// Such as `2 regressed, 1 improved, in 200 commits of 12 traces`.
    pub(crate) fn headline(&self) -> String {
        let count = |verdict: Verdict| {
            let count =
                self.analysis.changes.iter().filter(|change| change.verdict == verdict).count();
            (count > 0).then(|| format!("{count} {}", verdict.name()))
        };
        let counts = Vec::from_iter(
            [Verdict::Regressed, Verdict::Changed, Verdict::Improved].into_iter().filter_map(count),
        );
        let steps = match self.analysis.changes.len() {
            0 => "No steps".to_owned(),
            all => format!("{} ({})", counted(all, "step"), counts.join(", ")),
        };
        let (commits, traces) = (
            counted(self.history.commits.len(), "commit"),
            counted(self.history.traces.len(), "trace"),
        );
        format!("{steps} in {commits} of {traces}")
    }

    /// A change's trace.
    pub(crate) fn name_of(&self, change: &Change) -> &'a str {
        change.trace.map_or(EVERY_TRACE, |trace| &self.history.traces[trace].name)
    }

    /// A name, and its setting if there are several.
    pub(crate) fn in_setting(&self, name: &str, setting: usize) -> String {
        match &self.history.settings[..] {
            [_] => name.to_owned(),
            settings => format!("{name} on {}", settings[setting]),
        }
    }

    /// The start of a commit's hash, or else its file.
    pub(crate) fn label_of(&self, commit: usize) -> String {
        let commit = &self.history.commits[commit];
        match &commit.revision {
            Some(revision) if revision.is_modified => format!("{}, modified", revision.short()),
            Some(revision) => revision.short().to_owned(),
            None => commit.file.clone(),
        }
    }

    /// A commit's subject and day, as far as they are known.
    pub(crate) fn about(&self, commit: usize) -> String {
        let Some(revision) = &self.history.commits[commit].revision else { return String::new() };
        let day = revision.date.as_deref().and_then(|date| date.get(..10));
        Vec::from_iter(revision.subject.as_deref().into_iter().chain(day)).join(", ")
    }

    /// A file could hold any address, and only those of the web are safe to link to.
    pub(crate) fn page_of(&self, commit: usize) -> Option<String> {
        let revision = self.history.commits[commit].revision.as_ref()?;
        let address = self
            .commit_pages
            .map(|pages| format!("{pages}{}", revision.commit))
            .or(revision.url.clone())?;
        (address.starts_with("https://") || address.starts_with("http://")).then_some(address)
    }

    /// The command that would settle a change. What the files do not record is in capitals.
    pub(crate) fn bisect_line(&self, change: &Change) -> String {
        let end = |commit: usize, unknown: &str| {
            self.history.commits[commit]
                .revision
                .as_ref()
                .filter(|it| it.is_hash())
                .map_or(unknown.to_owned(), |it| it.short().to_owned())
        };
        let mut words = vec![end(change.bounds[0], "GOOD"), end(change.bounds[1], "BAD")];
        if change.trace.is_some() {
            words.extend(["--trace".to_owned(), self.name_of(change).to_owned()]);
        }
        match &self.history.commits[change.at].recipe[..] {
            [] => words.extend(["--build", "COMMAND", "--command", "LINE"].map(str::to_owned)),
            recipe => words.extend_from_slice(recipe),
        }
        format!("run-perf bisect {}", Vec::from_iter(words.iter().map(shell_word)).join(" "))
    }
}
