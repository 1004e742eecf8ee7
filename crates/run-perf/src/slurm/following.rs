//! Waiting for the array, and saying how it goes.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result};
use display_text::counted;
use slurm_array::{Array, Phase, Task};
use supervise::CancelToken;

use crate::console::Console;

/// Slurm is asked every second at first. A long job must not weigh on the controller.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How long the controller may be away, as for a restart.
const LONGEST_SILENCE: Duration = Duration::from_secs(30 * 60);
/// How long cancelled tasks get to write what they have.
const LONGEST_WIND_UP: Duration = Duration::from_secs(60);

/// Returns once every task has ended. On a signal, it cancels them.
pub(super) fn follow(
    array: &mut Array,
    journals: &[PathBuf],
    console: &mut Console,
    cancel: &CancelToken,
) -> Result<()> {
    let (started, mut answered, mut cancelled) = (Instant::now(), Instant::now(), None);
    let mut last_line = String::new();
    while array.tasks().iter().any(|task| task.phase != Phase::Ended) {
        let until =
            Instant::now() + (started.elapsed() / 30).clamp(Duration::from_secs(1), LONGEST_PAUSE);
        while Instant::now() < until && !cancel.is_cancelled() {
            thread::sleep(Duration::from_millis(50));
        }
        match cancelled {
            None if cancel.is_cancelled() => {
                console.tell(&format!("Cancelling job {}", array.id()));
                array.cancel().with_context(|| {
                    format!("job {0} may still run; end it with `scancel {0}`", array.id())
                })?;
                cancelled = Some(Instant::now());
            }
            Some(since) if since.elapsed() > LONGEST_WIND_UP => break,
            Some(_) => thread::sleep(Duration::from_millis(500)),
            None => {}
        }

        let before = array.tasks().to_vec();
        match array.refresh() {
            Ok(()) => answered = Instant::now(),
            Err(_) if answered.elapsed() < LONGEST_SILENCE => continue,
            Err(error) => {
                return Err(error).with_context(|| format!("job {} may still run", array.id()));
            }
        }
        for ((number, task), before) in (1..).zip(array.tasks()).zip(before) {
            if task.requeues > before.requeues {
                console
                    .tell(&format!("Shard {number} was requeued, and will go on from its journal"));
            }
        }
        let line = summary(array.tasks());
        let runs: usize = journals.iter().map(runs_in).sum();
        console.show_state(&format!("{line}; {} done", counted(runs, "run")), line != last_line);
        last_line = line;
    }
    console.clear();
    Ok(())
}

fn summary(tasks: &[Task]) -> String {
    let count = |phase| tasks.iter().filter(|task| task.phase == phase).count();
    let waiting = tasks.iter().find(|task| task.state == "PENDING" && task.detail != "(None)");
    let reason = waiting.map(|task| format!(" {}", task.detail)).unwrap_or_default();
    format!(
        "Shards: {} waiting{reason}, {} running, {} ended",
        count(Phase::Waiting),
        count(Phase::Running),
        count(Phase::Ended)
    )
}

fn runs_in(journal: &PathBuf) -> usize {
    fs::read_to_string(journal)
        .unwrap_or_default()
        .lines()
        .filter(|line| line.starts_with("{\"run\""))
        .count()
}
