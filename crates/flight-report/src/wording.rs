//! Phrases that the terminal and the page share.

use std::time::Duration;

use chrono::DateTime;
use display_text::first_few;
use flight_recorder::{
    Blame, Diagnosis, Entry, Finding, Frame, Job, Kind, Rank, Stop, Verdict, Wait, name_ranks,
    ranges, span, user_frame,
};

/// Of candidates, as ranges.
const MOST_RANGES: usize = 12;
const MOST_ATTEMPTS: usize = 3;

pub(crate) fn headline(diagnosis: &Diagnosis) -> String {
    let Diagnosis { verdict, culprits, candidates, findings, .. } = diagnosis;
    let is_network = findings.first().is_some_and(|finding| finding.kind == Kind::NetworkHang);
    let detail = match (verdict, &culprits[..]) {
        (Verdict::Healthy, _) => "nothing recorded is pending, and all ranks agree".to_owned(),
        (Verdict::Running, _) => "the job was making progress when it was dumped".to_owned(),
        (_, [_]) => format!("the culprit is {}", name_ranks(culprits)),
        (_, [_, ..]) => format!("the culprits are {}", name_ranks(culprits)),
        (Verdict::Hang, _) if is_network => {
            format!(
                "no rank is absent; check the network and hosts of {}",
                name_ranks(&findings[0].ranks)
            )
        }
        _ if candidates.is_empty() => "the dumps cannot decide".to_owned(),
        _ => format!("the dumps cannot name a culprit; look at {}", likeliest_first(candidates)),
    };
    format!("{}: {detail}", verdict.name().to_uppercase())
}

/// As in `ranks 6, 0-3`.
fn likeliest_first(ranks: &[Rank]) -> String {
    let runs: Vec<String> = ranks.chunk_by(|a, b| b.0 == a.0 + 1).map(ranges).collect();
    let noun = if ranks.len() == 1 { "rank" } else { "ranks" };
    format!("{noun} {}", first_few(runs.iter(), MOST_RANGES).join(", "))
}

/// When the job stopped or last worked, and which dumps were left out.
pub(crate) fn circumstances(job: &Job, diagnosis: &Diagnosis) -> Vec<(&'static str, String)> {
    let mut rows = Vec::new();
    match (diagnosis.stop, diagnosis.last_call) {
        (Some(stop), _) if diagnosis.verdict != Verdict::Inconclusive => {
            rows.push(("Stopped", stopped(stop)))
        }
        (_, Some(time)) => rows.push(("Last call", date(time))),
        _ => {}
    }
    if diagnosis.verdict == Verdict::Healthy {
        rows.push(("Not seen", unseen(job).to_owned()));
    }
    for other in job.set_aside().iter().take(MOST_ATTEMPTS) {
        let time =
            other.last_call.map(|time| format!(", last call {}", date(time))).unwrap_or_default();
        let ranks = name_ranks(&other.ranks);
        rows.push((
            "Set aside",
            format!(
                "another attempt's dumps of {ranks}{time}; --attempt {} reads them",
                other.number
            ),
        ));
    }
    if job.set_aside().len() > MOST_ATTEMPTS {
        rows.push((
            "Set aside",
            format!("{} more attempts", job.set_aside().len() - MOST_ATTEMPTS),
        ));
    }
    rows
}

fn stopped(stop: Stop) -> String {
    let length = match (stop.for_at_least, stop.timeout) {
        (Some(length), _) => format!(", for at least {}", span(length)),
        (None, Some(timeout)) => {
            format!("; the dumps do not say for how long (the time-out is {})", span(timeout))
        }
        (None, None) => "; the dumps do not say for how long".to_owned(),
    };
    date(stop.at) + &length
}

/// What may hang a job whose dumps show nothing.
fn unseen(job: &Job) -> &'static str {
    let last = job.dumps().iter().find_map(|dump| job.entries(dump.rank()).next_back());
    match last.map(|entry| entry.call().backend()) {
        Some("gloo") => {
            "ranks that are all in their own code or in new_group, and up to PyTorch 2.14 sends, receives, monitored barriers and time-outs"
        }
        Some("xccl" | "c10d") => {
            "whether the devices finished anything, since this backend records only what was queued"
        }
        _ => {
            "ranks that are all in their own code, in a Gloo group, in a group's set-up or in a CUDA graph"
        }
    }
}

fn date(since_epoch: Duration) -> String {
    let time = DateTime::from_timestamp(since_epoch.as_secs().cast_signed(), 0).unwrap_or_default();
    format!("{} UTC", time.naive_utc())
}

/// The candidates, the waiting ranks and those with no dump, where there are any.
pub(crate) fn rank_lists(
    job: &Job,
    diagnosis: &Diagnosis,
    is_whole: bool,
) -> Vec<(&'static str, String)> {
    let mut rows = Vec::new();
    if !diagnosis.candidates.is_empty() {
        rows.push(("Candidates", likeliest_first(&diagnosis.candidates)));
    }
    for (label, ranks) in [("Waiting", &diagnosis.waiting[..]), ("No dump", job.missing_ranks())] {
        if !ranks.is_empty() {
            let is_long = is_whole && ranks.len() > 1;
            rows.push((
                label,
                if is_long { format!("ranks {}", ranges(ranks)) } else { name_ranks(ranks) },
            ));
        }
    }
    rows
}

pub(crate) fn title(finding: &Finding) -> String {
    let kind = finding.kind.label();
    match finding.blame {
        Blame::Culprits => format!("{kind}: {}", name_ranks(&finding.ranks)),
        Blame::Candidates => format!("{kind}, undecided: {}", name_ranks(&finding.ranks)),
        _ => kind.to_owned(),
    }
}

/// A finding's labelled details, without its evidence and next step.
pub(crate) fn details(job: &Job, finding: &Finding) -> Vec<(&'static str, String)> {
    let place = |entry: Entry| {
        user_frame(entry.stack()).map(|frame| format!(", from {frame}")).unwrap_or_default()
    };
    let mut details = Vec::new();
    if let Some(expected) = finding.expected.filter(|_| finding.blame != Blame::Nobody) {
        let label = if finding.found.is_some() || finding.kind == Kind::StuckRank {
            "Expected"
        } else {
            "Operation"
        };
        details.push((label, format!("{expected}{}", place(expected))));
    }
    match (finding.kind, finding.found) {
        (Kind::StuckRank, Some(last)) => {
            details.push(("Found", "nothing".to_owned()));
            details.push(("Last call", format!("{last}{}", place(last))));
        }
        (Kind::StuckRank, None) => details.push(("Found", "nothing".to_owned())),
        (_, Some(found)) => details.push(("Found", format!("{found}{}", place(found)))),
        (_, None) => {}
    }
    for (rank, frames) in tracebacks(job, finding) {
        let frame = user_frame(frames.iter()).or(frames.first());
        details
            .extend(frame.map(|frame| ("Now at", format!("{frame}, by rank {rank}'s traceback"))));
    }
    details
}

pub(crate) fn tracebacks<'a>(
    job: &'a Job,
    finding: &Finding,
) -> impl Iterator<Item = (u32, &'a [Frame])> {
    let ranks = finding.ranks.iter().filter(|_| finding.blame != Blame::Nobody);
    ranks.filter_map(|&rank| Some((rank.0, job.traceback(rank)?))).take(4)
}

pub(crate) fn wait(wait: &Wait) -> String {
    let parts = [
        ("lacks", &wait.absent),
        ("is queued behind other work on", &wait.behind),
        ("has no dump of", &wait.undumped),
        ("is finished on", &wait.finished),
    ];
    let parts = parts
        .iter()
        .filter(|(_, ranks)| !ranks.is_empty())
        .map(|(verb, ranks)| format!("; it {verb} {}", name_ranks(ranks)));
    format!("{} in {}{}", name_ranks(&wait.waiters), wait.entry, parts.collect::<String>())
}

pub(crate) fn coverage(job: &Job) -> String {
    let entries: usize = job.dumps().iter().map(|dump| job.entries(dump.rank()).len()).sum();
    let (read, all) = (job.dumps().len(), job.dumps().len() + job.missing_ranks().len());
    format!("{read} of {all} ranks, {entries} entries, format {}", job.version())
}
