//! The shards' results files, to each side's results.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Result;
use cli_support::{Level, say};
use result_tracker::{Results, Secrets};
use slurm_array::{Array, Task};
use suite_runner::Schedule;
use supervise::CancelToken;

use super::task::results_folder;

/// A shared file system may show a node's files this much later.
const LONGEST_LAG: Duration = Duration::from_secs(60);

/// Also says whether every shard ran to its end. One that did not is an error in the results.
pub(super) fn gather(
    array: &Array,
    folder: &Path,
    schedule: &Schedule,
    cancel: &CancelToken,
) -> Result<(Vec<Results>, bool)> {
    let (sides, deadline) = (schedule.sides().len(), Instant::now() + LONGEST_LAG);
    let (mut parts, mut errors) = (vec![Vec::new(); sides], Vec::new());
    for (number, task) in (1..).zip(array.tasks()) {
        let mut files = files_of(folder, number);
        while task.state == "COMPLETED"
            && files.len() < sides
            && Instant::now() < deadline
            && !cancel.is_cancelled()
        {
            thread::sleep(Duration::from_secs(1));
            files = files_of(folder, number);
        }
        let has_results = files.len() == sides;
        for (part, path) in parts.iter_mut().zip(files).filter(|_| has_results) {
            part.push((path.display().to_string(), Results::load(&path)?));
        }
        let has_ended_well = ["COMPLETED", ""].contains(&task.state.as_str());
        if !has_results || !has_ended_well {
            errors.push(failure(task, number, array.tasks().len(), folder));
        }
    }

    let mut merged = Vec::new();
    for part in &parts {
        let mut results =
            Results::merge(part.iter().map(|(name, results)| (name.as_str(), results)))?;
        // So the report has a row for what a lost shard should have given.
        schedule.traces().for_each(|(graphs, units)| results.plan_trace(graphs, units));
        errors.iter().for_each(|error| results.add_error(error));
        merged.push(results);
    }
    errors.iter().for_each(|error| say(Level::Error, error));
    Ok((merged, errors.is_empty()))
}

/// In the order of the sides, whose number starts each name.
fn files_of(folder: &Path, number: u32) -> Vec<PathBuf> {
    let entries = results_folder(folder, number).read_dir().into_iter().flatten().flatten();
    let is_whole = |name: &str| name.ends_with(".json") && !name.starts_with('.');
    let mut files = Vec::from_iter(
        entries.filter(|it| is_whole(&it.file_name().to_string_lossy())).map(|it| it.path()),
    );
    files.sort();
    files
}

fn failure(task: &Task, number: u32, count: usize, folder: &Path) -> String {
    let what = match task.state.as_str() {
        "CANCELLED" => "was cancelled".to_owned(),
        "TIMEOUT" => "reached Slurm's time limit".to_owned(),
        "COMPLETED" | "" => "left no results".to_owned(),
        state => format!("ended as {state}"),
    };
    let node = if task.detail.is_empty() || task.detail.starts_with('(') {
        String::new()
    } else {
        format!(" on {}", task.detail)
    };
    let log = fs::read_to_string(folder.join(format!("{number}.log"))).unwrap_or_default();
    let cause = log
        .lines()
        .rfind(|line| line.starts_with("error: "))
        .or(log.lines().next_back().filter(|_| task.state == "FAILED"));
    let cause = match cause {
        Some(line) => format!(" Its log says: {}", Secrets::default().mask(line)),
        None if log.is_empty() && task.state == "FAILED" => {
            " It left no log; do the nodes share the current folder?".to_owned()
        }
        None => String::new(),
    };
    format!("Shard {number}/{count} {what}{node}.{cause}")
}
