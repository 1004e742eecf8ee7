use display_text::{Align, Tone, table};
use result_compare::Verdict;

use crate::grid::{Grid, Line};
use crate::{Report, Section};

impl Report<'_> {
    /// A table. With one side, a trace's spread is its sample standard deviation, or for a single
    /// sample the one that the benchmark reported. With two, the count of each verdict, the gate's ruling and any warnings follow.
    pub fn text(&self) -> String {
        self.text_with(|_| None)
    }

    /// The same, with a terminal's colours on the lines that need attention.
    pub fn coloured_text(&self) -> String {
        self.text_with(|verdict| match verdict {
            Verdict::Regressed | Verdict::Missing => Some(Tone::Bad),
            Verdict::Improved => Some(Tone::Good),
            Verdict::Changed => Some(Tone::Odd),
            _ => None,
        })
    }

    fn text_with(&self, colour: impl Fn(Verdict) -> Option<Tone>) -> String {
        let mut text = laid_out(&Grid::of(self), &colour);
        if self.comparison.is_some() {
            text += "\n";
            text.extend(self.legend().map(|legend| legend + "\n"));
            text += &format!("{}.\n", self.headline());
            text.extend(self.gate_line().map(|line| line + "\n"));
        }
        text.extend(self.warnings().iter().map(|warning| format!("Note: {warning}.\n")));
        text.extend(self.advice.map(|advice| format!("{advice}\n")));
        for section in self.conclusion.into_iter().chain(&self.sections()) {
            text += &format!("\n{}", section.text());
        }
        text
    }
}

impl Section {
    /// Its heading, its sentences and its table, as lines.
    pub fn text(&self) -> String {
        let lines = [&self.heading].into_iter().chain(&self.sentences);
        let mut text = String::from_iter(lines.map(|line| format!("{line}\n")));
        if !self.grid.lines.is_empty() {
            text += &laid_out(&self.grid, &|_| None);
        }
        text.extend(self.commands.iter().map(|line| format!("  {line}\n")));
        text
    }
}

fn laid_out(grid: &Grid, colour: &impl Fn(Verdict) -> Option<Tone>) -> String {
    let lines: Vec<&Line> = grid.lines.iter().chain(&grid.overalls).collect();
    let columns = grid.columns.iter().map(|&(heading, is_numeric)| {
        (heading, if is_numeric { Align::Right } else { Align::Left })
    });
    let table = table(&Vec::from_iter(columns), lines.iter().map(|line| &line.cells));
    let colours =
        std::iter::once(None).chain(lines.iter().map(|line| line.verdict.and_then(colour)));
    let painted = table.into_iter().zip(colours).map(|(line, tone)| match tone {
        Some(tone) => tone.paint(&line) + "\n",
        None => line + "\n",
    });
    painted.collect()
}
