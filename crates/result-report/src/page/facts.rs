//! The commands and the machines, at the end of the page.

use std::collections::HashSet;

use display_text::printable;
use result_tracker::{Origin, Results, Secrets};

use crate::Report;
use crate::wording::shortened;

const MOST_COMMANDS: usize = 600;
const MOST_MACHINES: usize = 100;
const LONGEST_FACT: usize = 1000;

/// A heading over labelled facts.
pub(super) struct Facts {
    pub(super) heading: String,
    pub(super) facts: Vec<(String, String)>,
}

impl Facts {
    pub(super) fn of(report: &Report) -> Vec<Self> {
        let mut all = Vec::new();
        for (side, results) in report.sides.iter().enumerate() {
            let heading = match (report.sides.len(), side) {
                (1, _) => "Commands".to_owned(),
                (2, 0) => "The baseline's commands".to_owned(),
                (2, _) => "The candidate's commands".to_owned(),
                _ => format!("The commands of {}", report.name_of(side)),
            };
            all.push(Self::new(
                &heading,
                commands(results, MOST_COMMANDS / report.sides.len().max(2)),
            ));
        }
        let mut seen = HashSet::new();
        let origins = report.sides.iter().flat_map(|side| side.origins());
        let distinct = origins.filter(|origin| {
            seen.insert((&origin.started, &origin.machine.host, origin.shard.map(|it| it.index())))
        });
        all.extend(distinct.take(MOST_MACHINES).map(machine));
        all.retain(|own| !own.facts.is_empty());
        all
    }

    fn new(heading: &str, facts: Vec<(String, String)>) -> Self {
        let shown = |text: &str| shortened(&printable(text), LONGEST_FACT);
        Self {
            heading: shown(heading),
            facts: facts.iter().map(|(label, value)| (shown(label), shown(value))).collect(),
        }
    }
}

fn commands(results: &Results, most: usize) -> Vec<(String, String)> {
    let mut seen = HashSet::new();
    let commands = results.origins().iter().flat_map(|origin| &origin.commands);
    let distinct = commands.filter(|command| seen.insert(*command)).take(most);
    distinct.map(|(name, line)| (name.clone(), Secrets::default().mask(line))).collect()
}

fn machine(origin: &Origin) -> Facts {
    let mut facts = Vec::new();
    if !origin.started.is_empty() {
        facts.push(("Started".to_owned(), origin.started.clone()));
    }
    facts.extend(origin.shard.map(|shard| ("Shard".to_owned(), shard.to_string())));
    facts.extend(origin.machine.facts.iter().cloned());
    Facts::new(&format!("Machine {}", origin.machine.host), facts)
}
