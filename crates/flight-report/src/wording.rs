//! Phrases that the terminal and the page share.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use chrono::DateTime;
use display_text::first_few;
use flight_recorder::{
    Answer, Attempt, Blame, Call, Diagnosis, Entry, Finding, Frame, Job, Kind, Rank, Stop, Verdict,
    Wait, name_ranks, ranges, span, user_frame,
};

/// Of candidates, as ranges.
const MOST_RANGES: usize = 12;
const MOST_ATTEMPTS: usize = 3;
const MOST_HOSTS: usize = 4;

pub(crate) fn headline(job: &Job, diagnosis: &Diagnosis) -> String {
    let Diagnosis { verdict, culprits, candidates, findings, .. } = diagnosis;
    let is_network = findings.first().is_some_and(|finding| finding.kind == Kind::NetworkHang);
    let cannot = match (job.dumps().is_empty(), job.logs().next()) {
        (true, _) => "the log cannot",
        (false, Some(_)) => "the dumps and the log cannot",
        (false, None) => "the dumps cannot",
    };
    let detail = match (verdict, &culprits[..]) {
        (Verdict::Healthy, _) => "nothing recorded is pending, and all ranks agree".to_owned(),
        (Verdict::Running, _) => "the job was making progress when it was dumped".to_owned(),
        (_, [_]) => format!("the culprit is {}", with_hosts(job, culprits)),
        (_, [_, ..]) => format!("the culprits are {}", with_hosts(job, culprits)),
        _ if !diagnosis.hosts_to_exclude.is_empty() => {
            format!("Slurm lost {}", diagnosis.hosts_to_exclude.join(", "))
        }
        (Verdict::Hang, _) if is_network => {
            format!("check the network and hosts of {}", name_ranks(&findings[0].ranks))
        }
        _ if candidates.is_empty() => format!("{cannot} decide"),
        _ => format!("{cannot} name a culprit; look at {}", likeliest_first(candidates)),
    };
    format!("{}: {detail}", verdict.name().to_uppercase())
}

/// As in `ranks 8,10 on gpu141`.
fn with_hosts(job: &Job, ranks: &[Rank]) -> String {
    let names = name_ranks(ranks);
    if let Some(host) = job.whole_host(ranks) {
        return format!("{names}, the whole of {host}");
    }
    let hosts: Option<BTreeSet<&str>> = ranks.iter().map(|&rank| job.host(rank)).collect();
    match hosts.filter(|hosts| !hosts.is_empty()) {
        Some(hosts) => format!("{names} on {}", first_few(hosts.iter(), MOST_HOSTS).join(", ")),
        None => names,
    }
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
    if let Some(live) = job.live() {
        rows.push((
            "Asked",
            format!("{}, and at least {} before", date(live.taken_at), span(live.interval)),
        ));
    }
    rows.extend(job.set_aside().iter().take(MOST_ATTEMPTS).map(|it| ("Set aside", set_aside(it))));
    if job.set_aside().len() > MOST_ATTEMPTS {
        rows.push((
            "Set aside",
            format!("{} more attempts", job.set_aside().len() - MOST_ATTEMPTS),
        ));
    }
    rows
}

fn set_aside(other: &Attempt) -> String {
    let number = other.number;
    let files = || first_few(other.paths.iter().map(|path| path.display()), 2).join(", ");
    match (other.is_from_logs, number) {
        (true, 0) => format!("a failure in {} that is not of the dumps' attempt", files()),
        (true, _) => format!("another attempt in {}; --attempt {number} reads it", files()),
        (false, _) => {
            let time = other.last_call.map(|time| format!(", last call {}", date(time)));
            let (ranks, time) = (name_ranks(&other.ranks), time.unwrap_or_default());
            format!("another attempt's dumps of {ranks}{time}; --attempt {number} reads them")
        }
    }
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
    match last.map(Entry::call).as_deref().map(Call::backend) {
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
    let mut unanswered: BTreeMap<Answer, Vec<Rank>> = BTreeMap::new();
    for own in
        job.live().iter().flat_map(|live| &live.ranks).filter(|own| own.dump != Answer::Given)
    {
        unanswered.entry(own.dump).or_default().push(own.rank);
    }
    for (answer, ranks) in unanswered {
        rows.push(("No answer", format!("{}: {}", with_hosts(job, &ranks), answer.reason())));
    }
    rows
}

pub(crate) fn title(job: &Job, finding: &Finding) -> String {
    let kind = finding.kind.label();
    match finding.blame {
        Blame::Culprits => format!("{kind}: {}", with_hosts(job, &finding.ranks)),
        Blame::Candidates => format!("{kind}, undecided: {}", with_hosts(job, &finding.ranks)),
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
        (Kind::StuckRank, None) if finding.quotes.is_empty() => {
            details.push(("Found", "nothing".to_owned()))
        }
        (_, Some(found)) => details.push(("Found", format!("{found}{}", place(found)))),
        (_, None) => {}
    }
    for quote in &finding.quotes {
        details.push(("Log", format!("{}:{}: {}", quote.path.display(), quote.line, quote.text)));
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
    let logs = display_text::counted(job.logs().count(), "log");
    let dumps = format!("{read} of {all} ranks, {entries} entries, format {}", job.version());
    match (read, job.logs().next(), job.world_size()) {
        (0, _, 0) => logs,
        (0, _, ranks) => {
            format!("{logs}, of at least {}", display_text::counted(ranks as usize, "rank"))
        }
        (_, Some(_), _) => format!("{dumps}, and {logs}"),
        (_, None, _) => dumps,
    }
}
