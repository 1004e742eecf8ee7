//! A heading, some sentences and a table, which each form of report lays out in its own way.

use display_text::{counted, printable};
use result_compare::{Explanation, Ranking};

use crate::Report;
use crate::grid::{Grid, Line};
use crate::number::{grouped, percent_change};
use crate::wording::shortened;

/// C++ templates make names of thousands of characters. The JSON has them whole.
const LONGEST_FUNCTION: usize = 160;
/// With less of a change, the cause of a change in time is elsewhere.
const NEGLIGIBLE: f64 = 0.002;

/// A further part of a report. All its text is shown as text.
#[derive(Clone, Debug)]
pub struct Section {
    pub(crate) heading: String,
    pub(crate) sentences: Vec<String>,
    pub(crate) grid: Grid,
    pub(crate) commands: Vec<String>,
}

impl Section {
    /// A section with no table.
    pub fn new(heading: &str, sentences: &[String]) -> Self {
        Self {
            heading: printable(heading).into_owned(),
            sentences: sentences.iter().map(|sentence| printable(sentence).into_owned()).collect(),
            grid: Grid::default(),
            commands: Vec::new(),
        }
    }

    /// Adds a table. Each column has its heading, and whether it holds numbers.
    pub fn with_table(
        mut self,
        columns: &[(&'static str, bool)],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        self.grid.columns = columns.to_vec();
        self.grid.lines = rows.into_iter().map(|cells| Line::new(cells, None)).collect();
        self
    }

    /// Adds lines for a shell, below the table.
    pub fn with_commands(mut self, lines: impl IntoIterator<Item = String>) -> Self {
        self.commands = lines.into_iter().map(|line| printable(&line).into_owned()).collect();
        self
    }

    pub(crate) fn of_ranking(ranking: &Ranking, report: &Report) -> Self {
        let heading = match &ranking.traces[..] {
            [only] => format!("Ranking, by {only}"),
            all => format!("Ranking, by the geometric mean of {}", counted(all.len(), "trace")),
        };
        let rows = ranking.ranks.iter().enumerate().map(|(place, rank)| {
            let is_unproven = place > 0 && !rank.is_behind_previous;
            vec![
                (place + 1).to_string(),
                report.name_of(rank.side),
                if place == 0 { "best".to_owned() } else { percent_change(rank.behind_best) },
                if is_unproven { format!("not told apart from {place}") } else { String::new() },
            ]
        });
        let columns = [("Rank", true), ("Side", false), ("Worse by", true), ("", false)];
        Self::new(&heading, &[]).with_table(&columns, rows)
    }

    pub(crate) fn of_explanation(explanation: &Explanation) -> Self {
        let Explanation { runnable, sides: [old, new], instructions, by_share, .. } = explanation;
        let ratio = instructions[1] as f64 / instructions[0].max(1) as f64;
        let mut sentences = vec![if *by_share {
            "The harness chose how long to run, so these are changes in each function's share. \
             Fix its count of iterations for exact ones."
                .to_owned()
        } else {
            let [before, after] = instructions.map(grouped);
            format!("Instructions went from {before} to {after} ({}).", percent_change(ratio))
        }];
        if !by_share && (ratio - 1.0).abs() < NEGLIGIBLE {
            sentences.push(
                "So a change in time has another cause, such as caches, waiting or the kernel."
                    .to_owned(),
            );
        }
        let rows = explanation.functions.iter().map(|function| {
            let [before, after] = function.instructions.map(grouped);
            let change = format!("{:+.2}%", 100.0 * function.change);
            vec![change, before, after, shortened(&function.name, LONGEST_FUNCTION)]
        });
        let columns =
            [("Of the total", true), ("Before", true), ("After", true), ("Function", false)];
        Self::new(&format!("Why: {runnable}, from {old} to {new}"), &sentences)
            .with_table(&columns, rows)
    }
}
