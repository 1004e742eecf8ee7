use comfy_table::{CellAlignment, Table, presets};

use crate::printable;

/// Where a column's cells line up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Align {
    /// For words.
    Left,
    /// For numbers.
    Right,
}

/// The line of headings, and then one line for each row, without their endings. Cells are made
/// [`printable`].
pub fn table(
    columns: &[(&str, Align)],
    rows: impl IntoIterator<Item: IntoIterator<Item: AsRef<str>>>,
) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(columns.iter().map(|(heading, _)| heading));
    for row in rows {
        table.add_row(row.into_iter().map(|cell| printable(cell.as_ref()).into_owned()));
    }
    for (column, (_, align)) in table.column_iter_mut().zip(columns) {
        column.set_padding((0, 2));
        column.set_cell_alignment(match align {
            Align::Left => CellAlignment::Left,
            Align::Right => CellAlignment::Right,
        });
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}
