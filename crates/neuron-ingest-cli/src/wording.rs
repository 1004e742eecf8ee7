//! What is said of programs and changes beneath their table.

use std::collections::BTreeMap;

use display_text::{counted, printable};
use neuron_ingest::{Change, Executions, Program, Source};

use crate::output::{self, percent, time};
use crate::tables::{moved, sides_of, title_of};

/// How many engines or opcodes a line names.
const FEW: usize = 4;
/// A change of less than this share of the time accounts for nothing.
const NOTABLE: f64 = 0.005;

/// A label, and what it says.
pub(crate) type Fact = (&'static str, String);

pub(crate) fn facts_of(program: &Program) -> Vec<Fact> {
    let figures = &program.figures;
    let mut engines = Vec::from_iter(figures.engines.iter().map(|(&name, &share)| (name, share)));
    engines.sort_by(|a, b| b.1.total_cmp(&a.1));
    engines.extend(figures.idle.map(|share| ("all idle", share)));
    let engines = engines.iter().map(|(name, share)| format!("{name} {}", percent(*share)));
    let opcodes = figures.opcodes.iter().filter(|it| !it.is_wait).take(FEW);
    let opcodes = opcodes.map(|it| format!("{} {} {}", it.engine, it.opcode, time(it.seconds)));
    without_empty([
        ("Busy", list(engines)),
        ("Opcodes", list(opcodes)),
        ("DMA", figures.dma_bytes.map(output::bytes).unwrap_or_default()),
        ("In the job", program.executions.as_ref().map(executions).unwrap_or_default()),
    ])
}

pub(crate) fn causes_of(change: &Change) -> Vec<Fact> {
    let (Some(baseline), Some(candidate)) = (change.baseline, change.candidate) else {
        return Vec::new();
    };
    let least = NOTABLE * baseline.traced_seconds();
    let engines = change.engines().into_iter().filter(|it| it.seconds().abs() >= least).take(FEW);
    let engines = engines.map(|it| format!("{} {}", it.engine, signed_time(it.seconds())));
    let opcodes =
        change.opcodes().into_iter().filter(|it| !it.is_wait && it.seconds().abs() >= least);
    let opcodes = opcodes.take(FEW).map(|it| {
        let counts =
            moved([it.baseline_count, it.candidate_count].map(|count| format!("{count:.0}")));
        format!("{} {} {} ({counts})", it.engine, it.opcode, signed_time(it.seconds()))
    });
    let bytes = baseline.figures.dma_bytes.zip(candidate.figures.dma_bytes);
    let bytes = bytes.filter(|(old, new)| (new - old).abs() > NOTABLE * old);
    let in_job = baseline.executions.zip(candidate.executions);
    without_empty([
        ("Engines", list(engines)),
        ("Opcodes", list(opcodes)),
        ("DMA", bytes.map(|(old, new)| moved([old, new].map(output::bytes))).unwrap_or_default()),
        ("Baseline", in_job.map(|(old, _)| executions(&old)).unwrap_or_default()),
        ("Candidate", in_job.map(|(_, new)| executions(&new)).unwrap_or_default()),
    ])
}

/// A program's name, and its facts beneath. It is empty if there are none.
pub(crate) fn block(title: &str, facts: &[Fact]) -> String {
    if facts.is_empty() {
        return String::new();
    }
    let lines = facts.iter().map(|(label, text)| format!("  {label:<11} {text}\n"));
    format!("\n{}\n{}", printable(title), lines.collect::<String>())
}

pub(crate) fn notes_on_summary(programs: &[Program]) -> Vec<String> {
    notes_on(&Vec::from_iter(programs))
}

pub(crate) fn notes_on_diff(changes: &[Change]) -> Vec<String> {
    let programs = Vec::from_iter(changes.iter().flat_map(sides_of));
    let mut notes = notes_on(&programs);
    if programs.iter().any(|it| it.figures.sources.get("seconds") != Some(&Source::SystemTrace)) {
        notes.push("The ratios are of single measurements. Replays vary by about 7%.".to_owned());
    }
    for change in changes {
        notes
            .extend(change.caveats().iter().map(|it| format!("Note: {}: {it}.", title_of(change))));
    }
    notes
}

/// Where the figures came from, and which times are cold.
fn notes_on(programs: &[&Program]) -> Vec<String> {
    let mut by_sources = BTreeMap::<_, Vec<&str>>::new();
    for program in programs {
        by_sources.entry(sources_of(program)).or_default().push(&program.name);
    }
    let are_alike = by_sources.len() == 1;
    let mut notes = Vec::from_iter(by_sources.into_iter().map(|(sources, names)| {
        if are_alike { sources } else { format!("{}: {sources}", some_of(names)) }
    }));
    let cold = Vec::from_iter(programs.iter().filter(|it| it.is_cold).map(|it| &*it.name));
    if !cold.is_empty() {
        notes.push(format!(
            "Only a first execution was traced, which can be 1 ms slower: {}.",
            some_of(cold)
        ));
    }
    notes
}

fn sources_of(program: &Program) -> String {
    const LABELS: [(&str, &str); 10] = [
        ("seconds", "time"),
        ("engines", "engines"),
        ("opcodes", "opcodes"),
        ("dma", "DMA's share"),
        ("dma_bytes", "DMA's bytes"),
        ("compute", "compute"),
        ("memory", "memory"),
        ("hbm_bytes", "HBM traffic"),
        ("collective_seconds", "collectives"),
        ("spill_bytes", "spills"),
    ];
    let mut by_source = BTreeMap::<Source, Vec<String>>::new();
    for (figure, label) in LABELS {
        if let Some(&source) = program.figures.sources.get(figure) {
            by_source.entry(source).or_default().push(label.to_owned());
        }
    }
    if program.executions.is_some() {
        by_source.entry(Source::SystemTrace).or_default().push("executions".to_owned());
    }
    let sentences = by_source
        .into_iter()
        .map(|(source, labels)| format!("From {}: {}.", source.label(), list(labels)));
    Vec::from_iter(sentences).join(" ")
}

fn executions(executions: &Executions) -> String {
    let first = time(executions.first_seconds);
    match executions.count {
        1 => format!("1 execution, of {first}"),
        2 => format!("2 executions: {first}, and then {}", time(executions.median_seconds)),
        count => format!(
            "{}: {first}, and then {} to {}, with a median of {}",
            counted(count, "execution"),
            time(executions.min_seconds),
            time(executions.max_seconds),
            time(executions.median_seconds),
        ),
    }
}

pub(crate) fn signed_time(seconds: f64) -> String {
    format!("{}{}", if seconds < 0.0 { '-' } else { '+' }, time(seconds.abs()))
}

fn some_of(mut names: Vec<&str>) -> String {
    names.dedup();
    list(display_text::first_few(names.into_iter(), FEW))
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

fn without_empty(facts: impl IntoIterator<Item = Fact>) -> Vec<Fact> {
    facts.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}
