//! The verdict as text. The first screen has all that an on-call engineer needs.

use cli_support::Stream;
use display_text::{Tone, printable};
use flight_recorder::{Diagnosis, Finding, Frame, Job, Rank, Verdict, name_ranks, ranges};
use textwrap::{Options, WordSplitter};

use crate::flags::Flags;
use crate::wording;

const WIDTH: usize = 100;
const LABEL: usize = 12;
/// Findings after these get one line each.
const IN_FULL: usize = 2;
const UNREADABLE_SHOWN: usize = 3;

pub(crate) fn text(job: &Job, diagnosis: &Diagnosis, flags: &Flags) -> String {
    let tone = match diagnosis.verdict {
        Verdict::Inconclusive => Tone::Odd,
        verdict if verdict.is_fine() => Tone::Good,
        _ => Tone::Bad,
    };
    let mut text = Stream::Stdout.painted(Some(tone), &wording::headline(diagnosis)) + "\n";
    let findings = &diagnosis.findings;
    for (index, finding) in findings.iter().enumerate().take(flags.mismatch_cap) {
        let is_in_full = index < IN_FULL || flags.verbose;
        if is_in_full || index == IN_FULL {
            text.push('\n');
        }
        text += &(wording::title(finding) + "\n");
        if is_in_full {
            describe(&mut text, job, finding, flags);
        }
    }
    if findings.len() > flags.mismatch_cap {
        text += &format!(
            "... and {} more findings; raise --mismatch-cap to see them\n",
            findings.len() - flags.mismatch_cap
        );
    }

    text.push('\n');
    let lists: [(&str, &[Rank]); 3] = [
        ("Candidates", &diagnosis.candidates),
        ("Waiting", &diagnosis.waiting),
        ("No dump", job.missing_ranks()),
    ];
    for (label, ranks) in lists.into_iter().filter(|(_, ranks)| !ranks.is_empty()) {
        row(&mut text, "", label, &if flags.verbose { ranges(ranks) } else { name_ranks(ranks) });
    }
    let shown = if flags.verbose { usize::MAX } else { UNREADABLE_SHOWN };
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
    for wait in diagnosis.waits.iter().filter(|_| flags.verbose) {
        row(&mut text, "", "Wait", &wording::wait(wait));
    }
    text
}

fn describe(text: &mut String, job: &Job, finding: &Finding, flags: &Flags) {
    row(text, "  ", "Evidence", &finding.evidence);
    for (label, detail) in wording::details(job, finding) {
        row(text, "  ", label, &detail);
    }
    row(text, "  ", "Check next", &finding.next_step);
    if flags.print_stack_trace {
        for entry in [finding.expected, finding.found].into_iter().flatten() {
            stack(text, &format!("Rank {}'s call", entry.rank()), entry.stack());
        }
        for (rank, frames) in wording::tracebacks(job, finding) {
            stack(text, &format!("Rank {rank}'s traceback"), frames.iter());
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
