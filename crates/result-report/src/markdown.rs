use display_text::{counted, printable};
use result_compare::Verdict;

use crate::Report;
use crate::grid::{Grid, Line};

/// With more traces than this, those that need no attention fold away.
const MOST_UNFOLDED: usize = 25;
const ERRORS_SHOWN: usize = 10;

impl Report<'_> {
    /// GitHub's Markdown, for a comment on a change. Traces that need attention come first.
    pub fn markdown(&self) -> String {
        let grid = Grid::of(self);
        let mut text = format!("### {}\n\n", self.headline());
        text.extend(self.gate_line().map(|line| format!("**{}**\n\n", escaped(&line))));
        text.extend(
            self.warnings().iter().map(|warning| format!("> Note: {}.\n\n", escaped(warning))),
        );

        let mut lines: Vec<&Line> = grid.lines.iter().collect();
        lines.sort_by_key(|line| line.verdict);
        let is_shown = |line: &&Line| {
            lines.len() <= MOST_UNFOLDED || line.verdict < Some(Verdict::Inconclusive)
        };
        let (shown, folded) = lines.split_at(lines.partition_point(is_shown));
        text += &table(&grid, &Vec::from_iter(shown.iter().copied().chain(&grid.overall)));
        if !folded.is_empty() {
            let summary = counted(folded.len(), "other trace");
            text += &format!(
                "\n<details><summary>{summary}</summary>\n\n{}\n</details>\n",
                table(&grid, folded)
            );
        }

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

fn table(grid: &Grid, lines: &[&Line]) -> String {
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let headings = grid.columns.iter().map(|(heading, _)| heading.to_string());
    let rules = grid
        .columns
        .iter()
        .map(|&(_, is_numeric)| if is_numeric { "--:" } else { "---" }.to_owned());
    let body = lines.iter().map(|line| row(line.cells.iter().map(|cell| escaped(cell)).collect()));
    if lines.is_empty() {
        String::new()
    } else {
        row(headings.collect()) + &row(rules.collect()) + &body.collect::<String>()
    }
}

fn escaped(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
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
