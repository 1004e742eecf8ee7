//! The verdict as text. The first screen has all that an on-call engineer needs.

use display_text::{Tone, printable};
use flight_recorder::{Diagnosis, Finding, Frame, Job, Verdict, name_ranks};
use textwrap::{Options, WordSplitter};

use crate::{stacks, wording};

const WIDTH: usize = 100;
const LABEL: usize = 12;
/// Findings after these get one line each.
const IN_FULL: usize = 2;
const UNREADABLE_SHOWN: usize = 3;
const STACKS_SHOWN: usize = 4;

/// How much [`text`] says.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TextOptions {
    /// The most findings to show.
    pub most_findings: usize,
    /// Whether to show every finding in full, every wait and every unreadable file.
    pub is_verbose: bool,
    /// Whether to show whole stacks.
    pub has_stacks: bool,
    /// Whether to colour the first line.
    pub has_colour: bool,
}

impl Default for TextOptions {
    fn default() -> Self {
        Self { most_findings: 10, is_verbose: false, has_stacks: false, has_colour: false }
    }
}

/// The diagnosis for a terminal.
pub fn text(job: &Job, diagnosis: &Diagnosis, options: &TextOptions) -> String {
    let tone = match diagnosis.verdict {
        Verdict::Inconclusive => Tone::Odd,
        verdict if verdict.is_fine() => Tone::Good,
        _ => Tone::Bad,
    };
    let headline = wording::headline(job, diagnosis);
    let mut text = if options.has_colour { tone.paint(&headline) } else { headline } + "\n";
    for (label, value) in wording::circumstances(job, diagnosis) {
        row(&mut text, "", label, &value);
    }
    let findings = &diagnosis.findings;
    for (index, finding) in findings.iter().enumerate().take(options.most_findings) {
        let is_in_full = index < IN_FULL || options.is_verbose;
        if is_in_full || index == IN_FULL {
            text.push('\n');
        }
        text += &(wording::title(job, finding) + "\n");
        if is_in_full {
            describe(&mut text, job, finding, options);
        }
    }
    if findings.len() > options.most_findings {
        text += &format!(
            "... and {}; raise --mismatch-cap to see them\n",
            display_text::counted(findings.len() - options.most_findings, "more finding")
        );
    }

    text.push('\n');
    places(&mut text, job, diagnosis, options);
    for (label, ranks) in wording::rank_lists(job, diagnosis, options.is_verbose) {
        row(&mut text, "", label, &ranks);
    }
    let shown = if options.is_verbose { usize::MAX } else { UNREADABLE_SHOWN };
    for file in job.unreadable().iter().take(shown) {
        row(&mut text, "", "Unreadable", &format!("{}: {}", file.path.display(), file.reason));
    }
    if job.unreadable().len() > shown {
        row(
            &mut text,
            "",
            "Unreadable",
            &format!("{} more files; -v lists them", job.unreadable().len() - shown),
        );
    }
    row(&mut text, "", "Read", &wording::coverage(job));
    for wait in diagnosis.waits.iter().filter(|_| options.is_verbose) {
        row(&mut text, "", "Wait", &wording::wait(wait));
    }
    text
}

/// Without tracebacks, the findings already show the calls that matter.
fn places(text: &mut String, job: &Job, diagnosis: &Diagnosis, options: &TextOptions) {
    let has_tracebacks = job.dumps().iter().any(|dump| job.traceback(dump.rank()).is_some());
    let wants_all = options.is_verbose || options.has_stacks;
    if !wants_all && !has_tracebacks && !job.dumps().is_empty() {
        return;
    }
    let shown = if wants_all { usize::MAX } else { STACKS_SHOWN };
    for shared in diagnosis.stacks.iter().take(shown) {
        let ranks = name_ranks(&shared.ranks);
        row(text, "", "Stack", &format!("{ranks}: {}", stacks::place(shared)));
        if options.has_stacks {
            stack(text, "In full", shared.frames.iter());
        }
    }
    if diagnosis.stacks.len() > shown {
        row(text, "", "Stack", &format!("{} more; -v lists them", diagnosis.stacks.len() - shown));
    }
}

fn describe(text: &mut String, job: &Job, finding: &Finding, options: &TextOptions) {
    row(text, "  ", "Evidence", &finding.evidence);
    for (label, detail) in wording::details(job, finding) {
        row(text, "  ", label, &detail);
    }
    row(text, "  ", "Check next", &finding.next_step);
    if options.has_stacks {
        for entry in [finding.expected, finding.found].into_iter().flatten() {
            stack(text, &format!("Rank {}'s call", entry.rank()), entry.stack());
        }
    }
}

fn stack<'a>(text: &mut String, title: &str, frames: impl ExactSizeIterator<Item = &'a Frame>) {
    if frames.len() > 0 {
        *text += &format!("  {title}, innermost first:\n");
        frames.for_each(|frame| *text += &format!("    {}\n", printable(&frame.to_string())));
    }
}

/// A label, and its value wrapped beside it.
fn row(text: &mut String, indent: &str, label: &str, value: &str) {
    let label = format!("{indent}{label:<0$} ", LABEL - 1);
    let margin = " ".repeat(label.len());
    // Paths and flags stay whole, so that they can be copied.
    let options = Options::new(WIDTH)
        .initial_indent(&label)
        .subsequent_indent(&margin)
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation);
    *text += &textwrap::fill(&printable(value), options);
    text.push('\n');
}
