//! `--why`: which runnables and candidates to profile.

use cli_support::warn;
use result_compare::{Explanation, Row, Verdict};
use suite_runner::Schedule;

use crate::session::Session;

/// Each takes two runs under valgrind.
const MOST_EXPLAINED: usize = 5;

/// Explains those that most need attention, or if nothing has moved the one that came nearest.
pub(crate) fn explain(
    session: &mut Session,
    schedule: &Schedule,
    rows: &[Row],
) -> Vec<Explanation> {
    let Some(profiler) = session.profiler.clone() else { return Vec::new() };
    let size = |row: &Row| row.change.ratio.map_or(0.0, |ratio| ratio.ln().abs());
    let mut rows =
        Vec::from_iter(rows.iter().filter(|row| row.baseline.is_some() && row.candidate.is_some()));
    rows.sort_by(|a, b| a.change.verdict.cmp(&b.change.verdict).then(size(b).total_cmp(&size(a))));
    let moved = rows.iter().take_while(|row| row.change.verdict <= Verdict::Improved).count();

    let jobs = Vec::from_iter(schedule.jobs());
    // Each is the place of a job, and that of a candidate.
    let mut chosen: Vec<(usize, usize)> = Vec::new();
    for row in rows.into_iter().take(moved.max(1)) {
        let job = jobs.iter().position(|job| job.feeds(&row.graphs));
        let new = job.map(|job| (job, row.side)).filter(|it| !chosen.contains(it));
        chosen.extend(new.filter(|_| chosen.len() < MOST_EXPLAINED));
    }
    chosen.sort_unstable();

    let mut explanations = Vec::new();
    for of_job in chosen.chunk_by(|a, b| a.0 == b.0) {
        let (job, candidates) =
            (jobs[of_job[0].0], Vec::from_iter(of_job.iter().map(|(_, side)| *side)));
        session.console.tell(&format!("Counting each function's instructions in {}", job.name()));
        match schedule.explain(job, &candidates, &profiler, &session.cancel_token()) {
            Ok(found) => explanations.extend(found),
            Err(error) => warn(&error.to_string()),
        }
    }
    explanations
}
