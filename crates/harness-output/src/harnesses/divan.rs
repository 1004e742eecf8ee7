//! divan's tree.

use super::{Output, quantity};
use crate::sheet::Sheet;

const BRANCHES: [&str; 2] = ["├─ ", "╰─ "];
/// The characters by which each level is indented.
const INDENT: usize = 3;

/// The cells of a row that are of use.
struct Cells<'a> {
    /// With the tree, the name and the fastest time.
    first: &'a str,
    median: &'a str,
    iterations: &'a str,
}

pub(crate) fn read(output: &Output, sheet: &mut Sheet) {
    let mut path: Vec<&str> = Vec::new();
    // Such as `alloc`, whose count and size are on the next two rows.
    let mut heading = None;
    for line in output.text.lines() {
        let cells = cells(line);
        if let Some(Cells { first, median: "median", .. }) = cells {
            sheet.begin(None);
            sheet.group = first.split_whitespace().next().map(str::to_owned);
            path.clear();
        } else if sheet.group.is_none() {
            continue;
        } else if let Some((depth, name)) = branch(cells.as_ref().map_or(line, |cells| cells.first))
        {
            path.truncate(depth);
            path.push(name);
            heading = None;
            add_time(&path.join("/"), cells, sheet);
        } else if let Some(cells) = cells.filter(|_| !path.is_empty()) {
            let label = cells.first.trim_matches([' ', '│']).strip_suffix(':');
            heading = label.or(heading);
            let Some((value, units)) = quantity(cells.median) else { continue };
            let name = path.join("/");
            match heading {
                None if cells.iterations.is_empty() => sheet.add(&name, "throughput", value, units),
                None => {}
                Some(heading) if units.is_empty() => sheet.add(&name, heading, value, "allocs"),
                Some(heading) => sheet.add(&name, &format!("{heading} size"), value, units),
            }
        }
    }
}

fn add_time(name: &str, cells: Option<Cells>, sheet: &mut Sheet) {
    let Some(cells) = cells else {
        return sheet.fail(name, "it crashed, or its own output broke up its row");
    };
    if let Some((value, units)) = quantity(cells.median) {
        sheet.add(name, "", value, units);
        sheet.count_iterations(cells.iterations.parse().unwrap_or(0));
    }
}

/// The tree is drawn with the character that parts the cells, so they are counted from the end.
fn cells(line: &str) -> Option<Cells<'_>> {
    let cells = Vec::from_iter(line.rsplitn(6, '│'));
    let [iterations, _samples, _mean, median, _slowest, first] = cells[..] else { return None };
    Some(Cells { first, median: median.trim(), iterations: iterations.trim() })
}

/// A row's depth in the tree, and its name.
fn branch(text: &str) -> Option<(usize, &str)> {
    let (indent, rest) = BRANCHES.iter().find_map(|branch| text.split_once(branch))?;
    let is_tree = indent.chars().all(|character| character == ' ' || character == '│');
    let name = rest.split("  ").next().unwrap_or(rest).trim_end();
    is_tree.then(|| (indent.chars().count() / INDENT, name))
}
