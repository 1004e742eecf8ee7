use comfy_table::{CellAlignment, Table, presets};
use result_tracker::{Results, Series};
use text_file::printable;

use crate::number::rounded;

/// A plain-text table with a line for each planned trace: its mean, spread, units and samples.
///
/// The spread is the sample standard deviation. For a single sample it is the one that the
/// benchmark reported, if any.
pub fn table(results: &Results) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(["Trace", "Mean", "Spread", "Units", "Samples"]);
    for planned in results.planned() {
        let series = results.trace(&planned.graphs);
        table.add_row([
            printable(&planned.graphs.join("/")).into_owned(),
            series.map_or("no result".to_owned(), |series| rounded(series.mean())),
            series.map(spread).unwrap_or_default(),
            printable(&planned.units).into_owned(),
            series.map_or(0, |series| series.values().len()).to_string(),
        ]);
    }
    for (column, is_numeric) in table.column_iter_mut().zip([false, true, true, false, true]) {
        column.set_padding((0, 2));
        column.set_cell_alignment(if is_numeric {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    table.trim_fmt() + "\n"
}

fn spread(series: &Series) -> String {
    match (series.spread(), series.reported_stddev()) {
        (Some(spread), _) if series.mean() == 0.0 => format!("± {}", rounded(spread)),
        (Some(spread), _) => {
            format!("± {} ({:.1}%)", rounded(spread), 100.0 * spread / series.mean().abs())
        }
        (None, Some(reported)) => format!("± {} (its own)", printable(reported.trim())),
        (None, None) => String::new(),
    }
}
