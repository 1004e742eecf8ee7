//! askama escapes all that goes into the page.

mod graph;
mod grid;

use askama::Template;
use display_text::first_few;
use flight_recorder::{Diagnosis, Finding, Frame, Job, SharedStack, name_ranks};

use self::graph::Graph;
use self::grid::Grid;
use crate::{stacks, wording};

/// Of findings, of stacks, and of unreadable files.
const MOST_SHOWN: usize = 20;

#[derive(Template)]
#[template(path = "page.html")]
struct Page {
    headline: String,
    is_fine: bool,
    facts: Vec<(&'static str, String)>,
    cards: Vec<Card>,
    more_cards: usize,
    graph: Graph,
    stacks: Vec<(String, Vec<Frame>)>,
    more_stacks: usize,
}

struct Card {
    title: String,
    facts: Vec<(&'static str, String)>,
    grid: Option<Grid>,
    stacks: Vec<(String, Vec<Frame>)>,
}

/// The diagnosis as one HTML page, with no scripts and no outside files.
pub fn page(job: &Job, diagnosis: &Diagnosis) -> String {
    let mut facts = wording::circumstances(job, diagnosis);
    facts.extend(wording::rank_lists(job, diagnosis, false));
    let unreadable =
        job.unreadable().iter().map(|file| format!("{}: {}", file.path.display(), file.reason));
    facts.extend(first_few(unreadable, MOST_SHOWN).into_iter().map(|line| ("Unreadable", line)));
    facts.push(("Read", wording::coverage(job)));
    Page {
        headline: wording::headline(job, diagnosis),
        is_fine: diagnosis.verdict.is_fine(),
        facts,
        cards: diagnosis
            .findings
            .iter()
            .take(MOST_SHOWN)
            .map(|finding| card(job, diagnosis, finding))
            .collect(),
        more_cards: diagnosis.findings.len().saturating_sub(MOST_SHOWN),
        graph: Graph::new(job, diagnosis),
        stacks: diagnosis.stacks.iter().take(MOST_SHOWN).map(titled).collect(),
        more_stacks: diagnosis.stacks.len().saturating_sub(MOST_SHOWN),
    }
    .to_string()
}

fn titled(stack: &SharedStack) -> (String, Vec<Frame>) {
    (format!("{}: {}", name_ranks(&stack.ranks), stacks::place(stack)), stack.frames.clone())
}

fn card(job: &Job, diagnosis: &Diagnosis, finding: &Finding) -> Card {
    let mut facts = vec![("Evidence", finding.evidence.clone())];
    facts.extend(wording::details(job, finding));
    facts.push(("Check next", finding.next_step.clone()));
    let calls = [finding.found, finding.expected].into_iter().flatten();
    let mut stacks: Vec<(String, Vec<Frame>)> = calls
        .map(|entry| (format!("Rank {}: {entry}", entry.rank()), entry.stack().cloned().collect()))
        .collect();
    stacks.retain(|(_, frames)| !frames.is_empty());
    let grid = finding.expected.or(finding.found).map(|focus| Grid::around(job, diagnosis, focus));
    Card { title: wording::title(job, finding), facts, grid, stacks }
}
