//! Phrases that the terminal and the page share.

use flight_recorder::{
    Blame, Diagnosis, Entry, Finding, Frame, Job, Kind, Verdict, Wait, name_ranks, user_frame,
};

pub(crate) fn headline(diagnosis: &Diagnosis) -> String {
    let Diagnosis { verdict, culprits, candidates, findings, .. } = diagnosis;
    let is_network = findings.first().is_some_and(|finding| finding.kind == Kind::NetworkHang);
    let detail = match (verdict, &culprits[..]) {
        (Verdict::Healthy, _) => "nothing is held up, and all ranks agree".to_owned(),
        (Verdict::Running, _) => "the job was making progress when it was dumped".to_owned(),
        (_, [_]) => format!("the culprit is {}", name_ranks(culprits)),
        (_, [_, ..]) => format!("the culprits are {}", name_ranks(culprits)),
        _ if is_network => "no rank is to blame; suspect the network or the library".to_owned(),
        _ if candidates.is_empty() => "the dumps cannot decide".to_owned(),
        _ => format!("the dumps cannot name a culprit; look at {}", name_ranks(candidates)),
    };
    format!("{}: {detail}", verdict.name().to_uppercase())
}

pub(crate) fn title(finding: &Finding) -> String {
    let kind = serde_json::json!(finding.kind).as_str().unwrap_or_default().replace('_', " ");
    let kind = kind[..1].to_uppercase() + &kind[1..];
    match finding.blame {
        Blame::Culprits => format!("{kind}: {}", name_ranks(&finding.ranks)),
        Blame::Candidates => format!("{kind}, undecided: {}", name_ranks(&finding.ranks)),
        _ => kind,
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
