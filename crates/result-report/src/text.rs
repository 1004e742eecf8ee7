use comfy_table::{CellAlignment, Table, presets};
use result_compare::Verdict;
use result_tracker::Results;

use crate::Report;
use crate::grid::{Grid, Line};

/// A plain-text table with a line for each planned trace: its mean, spread, units and samples.
///
/// The spread is the sample standard deviation. For a single sample it is the one that the
/// benchmark reported, if any.
pub fn table(results: &Results) -> String {
    Report::of_one_side(results).text()
}

impl Report<'_> {
    /// A table. With two sides, the count of each verdict, the gate's ruling and any warnings follow.
    pub fn text(&self) -> String {
        self.text_with(|_| None)
    }

    /// The same, with a terminal's colours on the lines that need attention.
    pub fn coloured_text(&self) -> String {
        self.text_with(|verdict| match verdict {
            Verdict::Regressed | Verdict::Missing => Some(31),
            Verdict::Improved => Some(32),
            Verdict::Changed => Some(33),
            _ => None,
        })
    }

    fn text_with(&self, colour: impl Fn(Verdict) -> Option<u8>) -> String {
        let grid = Grid::of(self);
        let lines: Vec<&Line> = grid.lines.iter().chain(&grid.overall).collect();
        let mut table = Table::new();
        table
            .load_style(presets::NOTHING)
            .set_header(grid.columns.iter().map(|(heading, _)| heading));
        table.add_rows(lines.iter().map(|line| &line.cells));
        for (column, &(_, is_numeric)) in table.column_iter_mut().zip(&grid.columns) {
            column.set_padding((0, 2));
            column.set_cell_alignment(if is_numeric {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }

        let colours =
            std::iter::once(None).chain(lines.iter().map(|line| line.verdict.and_then(&colour)));
        let painted = table.lines().zip(colours).map(|(line, colour)| match colour {
            Some(code) => format!("\x1b[{code}m{}\x1b[0m\n", line.trim_end()),
            None => format!("{}\n", line.trim_end()),
        });
        let mut text: String = painted.collect();
        if self.comparison.is_some() {
            text += &format!("\n{}.\n", self.headline());
            text.extend(self.gate_line().map(|line| line + "\n"));
            text.extend(self.warnings().iter().map(|warning| format!("Note: {warning}.\n")));
        }
        text
    }
}
