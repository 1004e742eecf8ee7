use display_text::{counted, printable};
use result_compare::Verdict;

use crate::grid::{Grid, Line};
use crate::wording::shortened;
use crate::{Report, Section};

/// With more traces than this, those that need no attention fold away.
const MOST_UNFOLDED: usize = 25;
const ERRORS_SHOWN: usize = 10;
/// GitHub takes 65,536 characters in a comment. The rest is for the words around the report.
pub const MOST_MARKDOWN_BYTES: usize = 60_000;
/// A longer name, error or note is cut.
const LONGEST_TEXT: usize = 1000;
/// No more lines than this can fit.
const MOST_LINES: usize = 600;
const MOST_SECTION_LINES: usize = 50;

impl Report<'_> {
    /// GitHub's Markdown, which fits in a comment. Traces that need attention come first.
    pub fn markdown(&self) -> String {
        let grid = Grid::of(self);
        let mut text = String::from_iter(self.conclusion.map(|it| it.markdown() + "\n"));
        text += &format!("### {}\n\n", self.headline());
        text.extend(self.legend().map(|legend| format!("{}\n\n", escaped(&legend))));
        text.extend(self.gate_line().map(|line| format!("**{}**\n\n", escaped(&line))));
        text.extend(
            self.warnings().iter().map(|warning| format!("> Note: {}.\n\n", escaped(warning))),
        );
        text.extend(self.advice.map(|advice| format!("{}\n\n", escaped(advice))));
        let sections =
            self.sections().into_iter().map(|section| format!("\n{}", section.markdown()));
        let ending = String::from_iter(sections) + &self.list_of_errors();

        let mut room = MOST_MARKDOWN_BYTES.saturating_sub(text.len() + ending.len());
        let mut lines = Vec::new();
        for place in self.by_attention(MOST_LINES).into_iter().take(MOST_LINES) {
            let Some(left) = room.checked_sub(row(&grid.lines[place]).len()) else { break };
            room = left;
            lines.push(&grid.lines[place]);
        }
        let needs_attention =
            |line: &&Line| line.verdict.is_some_and(|verdict| verdict < Verdict::New);
        let unfolded = match lines.len() {
            count @ ..=MOST_UNFOLDED => count,
            count if self.comparison.is_none() => count,
            _ => lines.iter().rposition(needs_attention).map_or(0, |last| last + 1),
        };
        let (shown, folded) = lines.split_at(unfolded);
        text += &table(&grid, &Vec::from_iter(shown.iter().copied().chain(&grid.overalls)));
        if !folded.is_empty() {
            let summary = counted(folded.len(), "other trace");
            text += &format!(
                "\n<details><summary>{summary}</summary>\n\n{}\n</details>\n",
                table(&grid, folded)
            );
        }
        if lines.len() < grid.lines.len() {
            let rest = counted(grid.lines.len() - lines.len(), "more trace");
            text += &format!(
                "\nThere is no room here for {rest}. The text and JSON reports have all.\n"
            );
        }
        text + &ending
    }

    fn list_of_errors(&self) -> String {
        let mut text = String::new();
        let errors = self.errors();
        if !errors.is_empty() {
            text += &format!("\n{}:\n\n", counted(errors.len(), "error"));
            let first_lines = errors
                .iter()
                .take(ERRORS_SHOWN)
                .map(|error| error.lines().next().unwrap_or_default());
            // The word keeps a name such as `1.` or `#` from starting a block.
            text.extend(
                first_lines.map(|line| format!("- Error: {}\n", escaped(&printable(line)))),
            );
        }
        text
    }
}

impl Section {
    /// The same as GitHub's Markdown, with as many rows as leave room for the rest of a comment.
    pub fn markdown(&self) -> String {
        let mut text = format!("### {}\n\n", escaped(&self.heading));
        text.extend(self.sentences.iter().map(|sentence| format!("{}\n\n", escaped(sentence))));
        let lines = Vec::from_iter(self.grid.lines.iter().take(MOST_SECTION_LINES));
        text += &table(&self.grid, &lines);
        if lines.len() < self.grid.lines.len() {
            let rest = counted(self.grid.lines.len() - lines.len(), "more row");
            text += &format!("\nThere is no room here for {rest}.\n");
        }
        // Unlike a fence, an indent cannot be closed by what is in it.
        let commands = self.commands.iter().take(MOST_SECTION_LINES);
        let block = String::from_iter(
            commands.map(|line| format!("    {}\n", shortened(line, LONGEST_TEXT))),
        );
        if !block.is_empty() {
            text += &format!("\n{block}");
        }
        text
    }
}

fn table(grid: &Grid, lines: &[&Line]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let headings = grid.columns.iter().map(|&(heading, _)| heading);
    let rules = grid.columns.iter().map(|&(_, is_numeric)| if is_numeric { "--:" } else { "---" });
    let head = format!(
        "| {} |\n| {} |\n",
        Vec::from_iter(headings).join(" | "),
        Vec::from_iter(rules).join(" | ")
    );
    head + &String::from_iter(lines.iter().map(|line| row(line)))
}

fn row(line: &Line) -> String {
    format!("| {} |\n", Vec::from_iter(line.cells.iter().map(|cell| escaped(cell))).join(" | "))
}

fn escaped(text: &str) -> String {
    let characters: Vec<char> = shortened(text, LONGEST_TEXT).chars().collect();
    let is_in_word = |index: usize| {
        [index.wrapping_sub(1), index + 1]
            .iter()
            .all(|&next| characters.get(next).is_some_and(|c| c.is_alphanumeric()))
    };
    let pieces = characters.iter().enumerate().map(|(index, &character)| match character {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '_' if is_in_word(index) => "_".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => format!("\\{character}"),
        // No escape keeps GitHub from notifying a user, but an invisible joiner does.
        '@' => "@&#8288;".to_owned(),
        other => other.to_string(),
    });
    pieces.collect()
}
