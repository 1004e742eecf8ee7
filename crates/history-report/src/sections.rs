//! The changes of each commit, as text and as Markdown.

use display_text::counted;
use result_compare::Verdict;
use result_history::{Change, Size};
use result_report::{MOST_MARKDOWN_BYTES, Scale, Section, percent_change};

use crate::Report;
use crate::report::{CODE_OR_MACHINE, UNCONFIRMED};

pub(crate) const COLUMNS: [(&str, bool); 7] = [
    ("Trace", false),
    ("Before", true),
    ("After", true),
    ("Units", false),
    ("Change", true),
    ("95% interval", true),
    ("Verdict", false),
];

/// The changes at one commit.
pub(crate) struct Group<'a> {
    pub(crate) changes: &'a [Change],
    pub(crate) is_confirmed: bool,
}

impl Group<'_> {
    pub(crate) fn commit(&self) -> usize {
        self.changes[0].at
    }

    pub(crate) fn lead(&self) -> &'static str {
        if self.is_confirmed { "At" } else { "Not yet confirmed, at" }
    }
}

impl<'a> Report<'a> {
    /// The steps, newest first, each with the command that would settle it. The count comes last.
    pub fn text(&self) -> String {
        let mut text =
            String::from_iter(self.groups().iter().map(|group| self.section(group).text() + "\n"));
        text += &format!("{}.\n", self.headline());
        text.extend(self.gate_line().map(|line| line + "\n"));
        text.extend(self.warnings().iter().map(|warning| format!("Note: {warning}.\n")));
        text
    }

    /// GitHub's Markdown, with as many of the newest steps as fit in a comment.
    pub fn markdown(&self) -> String {
        let notes = self.warnings().into_iter().map(|warning| format!("Note: {warning}."));
        let mut text = Section::new(
            &self.headline(),
            &Vec::from_iter(self.gate_line().into_iter().chain(notes)),
        )
        .markdown();
        let groups = self.groups();
        for (place, group) in groups.iter().enumerate() {
            let section = self.section(group).markdown();
            if text.len() + section.len() > MOST_MARKDOWN_BYTES {
                return text
                    + &format!(
                        "There is no room here for {}.\n",
                        counted(groups.len() - place, "older commit")
                    );
            }
            text += &(section + "\n");
        }
        text
    }

    pub(crate) fn groups(&self) -> Vec<Group<'a>> {
        let grouped = |changes: &'a [Change], is_confirmed| {
            changes
                .chunk_by(|a, b| a.at == b.at)
                .map(move |changes| Group { changes, is_confirmed })
        };
        grouped(&self.analysis.unconfirmed, false)
            .chain(grouped(&self.analysis.changes, true))
            .collect()
    }

    pub(crate) fn sentences(&self, group: &Group) -> Vec<String> {
        let has_all = group.changes.iter().any(|change| change.trace.is_none());
        let fixed = [(!group.is_confirmed, UNCONFIRMED), (has_all, CODE_OR_MACHINE)];
        let fixed = fixed.into_iter().filter(|(holds, _)| *holds).map(|(_, it)| it.to_owned());
        let gap = |change: &Change| {
            let commits = &self.history.traces[change.trace?].commits;
            let before = *commits[..commits.partition_point(|&it| it < change.at)].last()?;
            let (name, before_it) = (self.name_of(change), self.label_of(before));
            (before + 1 < change.at).then(|| {
                format!("The last value of {name} before this is at {before_it}, so its step may be at any commit since.")
            })
        };
        fixed.chain(group.changes.iter().find_map(gap)).collect()
    }

    fn section(&self, group: &Group) -> Section {
        let about = Some(self.about(group.commit())).filter(|about| !about.is_empty());
        let about = about.map(|about| format!(" ({about})")).unwrap_or_default();
        Section::new(
            &format!("{} {}{about}", group.lead(), self.label_of(group.commit())),
            &self.sentences(group),
        )
        .with_table(&COLUMNS, group.changes.iter().map(|change| self.cells(change)))
        .with_commands(group.changes.iter().map(|change| self.bisect_line(change)))
    }

    pub(crate) fn cells(&self, change: &Change) -> Vec<String> {
        let Size { ratio, interval, levels, .. } = change.size;
        let scale = change.trace.map(|trace| {
            Scale::fitting(&self.history.traces[trace].units, levels[0].max(levels[1]))
        });
        let [before, after] =
            levels.map(|level| scale.as_ref().map(|scale| scale.show(level)).unwrap_or_default());
        let mut verdict = change.verdict.name().to_owned();
        if change.verdict == Verdict::Changed {
            verdict += " (its units give no direction)";
        }
        if let Some(commit) = change.taken_back_at {
            verdict += &format!(", until {}", self.label_of(commit));
        }
        vec![
            self.in_setting(self.name_of(change), change.setting),
            before,
            after,
            scale.map(|scale| scale.units).unwrap_or_default(),
            ratio.map(percent_change).unwrap_or_default(),
            interval
                .map(|ends| {
                    format!("{} to {}", percent_change(ends.low), percent_change(ends.high))
                })
                .unwrap_or_default(),
            verdict,
        ]
    }
}
