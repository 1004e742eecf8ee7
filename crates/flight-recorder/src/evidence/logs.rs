//! Which attempt in the logs is the one to diagnose.

use std::time::Duration;

use chrono::{DateTime, Datelike, Timelike};
use job_log::{Log, TimeOfYear};

use super::LoadError;
use crate::model::{Attempt, Rank};

/// A log's times are in an unknown zone, and its last line can come hours after the last call.
const SAME_RUN_SECONDS: i64 = 20 * 3600;

/// The attempt with this number, where 1 is the newest, and the others.
pub(crate) fn choose(
    logs: Vec<Log>,
    number: usize,
) -> Result<(job_log::Attempt, Vec<Attempt>), LoadError> {
    let mut attempts = job_log::attempts(logs);
    if number > attempts.len() {
        return Err(LoadError::NoSuchAttempt { wanted: number, found: attempts.len() });
    }
    let others = (1..).zip(&attempts).filter(|(own, _)| *own != number);
    let others = others.map(|(own, attempt)| set_aside(Some(own), attempt)).collect();
    Ok((attempts.swap_remove(number - 1), others))
}

/// The attempt that can be the one which made the dumps, and those that failed and are left out.
pub(crate) fn beside_dumps(
    logs: Vec<Log>,
    number: usize,
    last_call: Option<Duration>,
) -> (Option<job_log::Attempt>, Vec<Attempt>) {
    let last_call = last_call.and_then(time_of_year);
    let is_near = |attempt: &job_log::Attempt| {
        attempt
            .end
            .zip(last_call)
            .is_none_or(|(end, call)| end.seconds_after(call).abs() < SAME_RUN_SECONDS)
    };
    let (mut near, mut others): (Vec<_>, Vec<_>) =
        job_log::attempts(logs).into_iter().partition(is_near);
    let chosen = (number <= near.len()).then(|| near.remove(number - 1));
    others.extend(near);
    let failed = others.iter().filter(|attempt| attempt.has_trouble());
    (chosen, failed.map(|attempt| set_aside(None, attempt)).collect())
}

fn set_aside(number: Option<usize>, attempt: &job_log::Attempt) -> Attempt {
    Attempt {
        number: number.unwrap_or(0),
        ranks: attempt.ranks.keys().copied().map(Rank).collect(),
        last_call: None,
        paths: attempt.files.iter().map(|(path, _)| path.clone()).collect(),
        is_from_logs: true,
    }
}

fn time_of_year(since_epoch: Duration) -> Option<TimeOfYear> {
    let time = DateTime::from_timestamp(since_epoch.as_secs().cast_signed(), 0)?;
    TimeOfYear::new(time.month(), time.day(), time.num_seconds_from_midnight())
}
