//! What launchers and PyTorch put before a line's text.

use std::borrow::Cow;
use std::path::Path;

use super::text::{after, is_host, number, number_after, rank};
use crate::TimeOfYear;
use crate::event::Source;

/// Programs and streams that name themselves as pdsh names a host.
const NO_HOSTS: [&str; 14] = [
    "srun",
    "sbatch",
    "slurmstepd",
    "error",
    "warning",
    "info",
    "debug",
    "stderr",
    "stdout",
    "bash",
    "python",
    "python3",
    "wandb",
    "exception",
];

/// What one process wrote at once.
pub(super) struct Piece<'a> {
    pub(super) source: Source,
    pub(super) rank: Option<u32>,
    pub(super) time: Option<TimeOfYear>,
    /// All between two carriage returns.
    pub(super) raw: &'a str,
    /// Without the launchers' prefixes.
    pub(super) whole: &'a str,
    /// Without the rank's either.
    pub(super) text: &'a str,
}

/// A line can hold a progress bar, and then several ranks' text.
pub(super) fn pieces(line: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let (mut source, mut time) = (Source::default(), None);
    for part in line.trim_end_matches('\r').split('\r') {
        let (own, own_time, mut rest) = launcher_prefixes(part);
        if own != Source::default() {
            source = own;
        }
        time = own_time.or(time);
        loop {
            let is_prefix = |text: &str| rank_prefix(text).or_else(|| tee(text)).is_some();
            let next = rest.match_indices('[').find(|(at, _)| *at > 0 && is_prefix(&rest[*at..]));
            let (whole, later) = rest.split_at(next.map_or(rest.len(), |(at, _)| at));
            let (rank, text) =
                rank_prefix(whole).map_or((None, whole), |(rank, text)| (Some(rank), text));
            let time = time.or_else(|| logger_time(text));
            pieces.push(Piece { source: source.clone(), rank, time, raw: part, whole, text });
            if later.is_empty() {
                break;
            }
            rest = later;
            if let Some((local_rank, text)) = tee(later) {
                (source.local_rank, rest) = (Some(local_rank), text);
            }
        }
    }
    pieces
}

pub(super) fn without_colours(line: &str) -> Cow<'_, str> {
    if !line.contains("\x1b[") {
        return line.into();
    }
    let mut parts = line.split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| {
        let code = part.trim_start_matches(|it: char| it.is_ascii_digit() || it == ';');
        code.strip_prefix(|it: char| it.is_ascii_alphabetic()).unwrap_or(part)
    });
    [first].into_iter().chain(rest).collect::<String>().into()
}

/// As in `attempt_0/3/stderr.log`.
pub(super) fn local_rank_of_file(path: &Path) -> Option<u32> {
    let mut folders = path.iter().rev().skip(1).filter_map(|name| name.to_str());
    let (local_rank, _) = rank(folders.next()?).filter(|(_, rest)| rest.is_empty())?;
    folders.next()?.starts_with("attempt_").then_some(local_rank)
}

fn rank_prefix(text: &str) -> Option<(u32, &str)> {
    let (rank, rest) = rank(text.strip_prefix("[rank")?)?;
    let rest = rest.strip_prefix("]:")?;
    Some((rank, rest.strip_prefix(' ').unwrap_or(rest)))
}

fn launcher_prefixes(mut text: &str) -> (Source, Option<TimeOfYear>, &str) {
    let (mut source, mut time) = (Source::default(), None);
    loop {
        if source.task.is_none()
            && let Some((task, rest)) = task(text)
        {
            (source.task, text) = (Some(task), rest);
        } else if source.host.is_none()
            && let Some((host, rest)) = host(text)
        {
            (source.host, text) = (Some(host.into()), rest);
        } else if time.is_none()
            && let Some((stamp, rest)) = timestamp(text)
        {
            (time, text) = (Some(stamp), rest);
        } else if let Some((worker, rest)) = ray_worker(text) {
            source.pid = number_after(worker, "pid=");
            source.host = after(worker, "ip=").filter(|ip| is_host(ip)).map(Into::into);
            text = rest;
        } else if let Some((local_rank, rest)) = tee(text) {
            (source.local_rank, text) = (Some(local_rank), rest);
        } else {
            return (source, time, text);
        }
    }
}

/// srun's ` 3: `, or mpirun's `[1,3]<stderr>:`.
fn task(text: &str) -> Option<(u32, &str)> {
    if let Some(tagged) = text.strip_prefix("[1,") {
        let (task, rest) = rank(tagged)?;
        return Some((task, after(rest.strip_prefix("]<std")?, ">:")?));
    }
    let (task, rest) = rank(text.trim_start_matches(' '))?;
    Some((task, if rest == ":" { "" } else { rest.strip_prefix(": ")? }))
}

/// kubectl's `[pod/train-0/pytorch] `, or pdsh's `gpu030: `.
fn host(text: &str) -> Option<(&str, &str)> {
    if let Some(path) = text.strip_prefix("[pod/") {
        let (pod, rest) = path.split_once('/')?;
        let rest = after(rest, "]")?;
        return is_host(pod).then(|| (pod, rest.strip_prefix(' ').unwrap_or(rest)));
    }
    let (name, rest) = text.split_at(text.bytes().take(254).position(|it| b": ".contains(&it))?);
    let rest = if rest == ":" { "" } else { rest.strip_prefix(": ")? };
    // The last line of a traceback starts in the same way.
    let has_capital = name.bytes().any(|byte| byte.is_ascii_uppercase());
    let has_digit = name.bytes().any(|byte| byte.is_ascii_digit());
    let is_exception =
        name.ends_with("Error") || (!has_digit && (has_capital || name.contains('.')));
    (is_host(name) && !is_exception && !NO_HOSTS.contains(&name)).then_some((name, rest))
}

/// kubectl's `2026-10-11T08:29:05.000000000Z `.
fn timestamp(text: &str) -> Option<(TimeOfYear, &str)> {
    let time = date_and_time(text).filter(|_| text.as_bytes()[10] == b'T')?;
    Some((time, after(text, " ").unwrap_or_default()))
}

/// `(TrainWorker pid=153923, ip=192.0.2.11) `.
fn ray_worker(text: &str) -> Option<(&str, &str)> {
    let (worker, rest) = text.strip_prefix('(')?.split_once(") ")?;
    (worker.contains(" pid=") || worker.starts_with("pid=")).then_some((worker, rest))
}

/// torchrun's `[default3]:`.
fn tee(text: &str) -> Option<(u32, &str)> {
    let (local_rank, rest) = rank(text.strip_prefix("[default")?)?;
    Some((local_rank, rest.strip_prefix("]:")?))
}

/// `2026-10-11 08:29:05`, with any character between the two.
pub(super) fn date_and_time(text: &str) -> Option<TimeOfYear> {
    let (date, time) = (text.get(..10)?, text.get(11..19)?);
    let mut parts = date.split('-').map(|part| part.parse::<u32>().ok());
    let (_, month, day) = (parts.next()??, parts.next()??, parts.next()??);
    TimeOfYear::new(month, day, second_of_day(time)?)
}

/// `[E710 05:48:34`, whose month is not padded, or `W1229 11:08:53`.
fn logger_time(text: &str) -> Option<TimeOfYear> {
    let dated = text.strip_prefix('[').unwrap_or(text).strip_prefix(['I', 'W', 'E', 'F'])?;
    let (date, rest) = number::<u32>(dated)?;
    TimeOfYear::new(date / 100, date % 100, second_of_day(rest.get(1..9)?)?)
}

fn second_of_day(time: &str) -> Option<u32> {
    let mut parts = time.split(':').map(|part| part.parse::<u8>().ok().map(u32::from));
    Some(3600 * parts.next()?? + 60 * parts.next()?? + parts.next()??)
}
