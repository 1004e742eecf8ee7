use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use supervise::{CancelToken, Ending, Invocation};

use crate::Task;

/// A busy controller can take long to answer.
const PATIENCE: Duration = Duration::from_secs(120);
/// With one of these, the user has said how nodes are shared.
const SHARING_FLAGS: [&str; 3] = ["--exclusive", "--oversubscribe", "-s"];
/// A user's own defaults for squeue would hide tasks.
const FILTERS: [&str; 7] = [
    "SQUEUE_ACCOUNT",
    "SQUEUE_LICENSES",
    "SQUEUE_NAMES",
    "SQUEUE_PARTITION",
    "SQUEUE_QOS",
    "SQUEUE_STATES",
    "SQUEUE_USERS",
];

/// A job array that has been submitted.
#[derive(Debug)]
pub struct Array {
    id: String,
    /// With `--clusters`, the one that took it.
    cluster: Option<String>,
    tasks: Vec<Task>,
}

/// Slurm could not be asked, or refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows its fields")]
pub enum Error {
    /// One of its programs could not be started.
    #[error(transparent)]
    Run(#[from] supervise::Error),
    /// One failed.
    #[error("{program} {ending}: {message}")]
    Refused { program: String, ending: String, message: String },
}

impl Array {
    /// Runs `script` as the tasks 1 to `count`, each on a node of its own unless `flags` say
    /// otherwise. A task may be requeued, and adds its output to `N.log` in `logs`.
    pub fn submit(script: &Path, count: u32, logs: &Path, flags: &[String]) -> Result<Self, Error> {
        let says_how_to_share = flags
            .iter()
            .any(|flag| SHARING_FLAGS.contains(&flag.split('=').next().unwrap_or(flag)));
        let mut words = vec!["--job-name=run-perf".to_owned(), "--requeue".to_owned()];
        words.extend((!says_how_to_share).then(|| "--exclusive".to_owned()));
        words.extend_from_slice(flags);
        // These come last, so that no flag of the user's overrides them.
        let log = format!("{}/%a.log", logs.display().to_string().replace('%', "%%"));
        words.extend(["--parsable".to_owned(), "--open-mode=append".to_owned()]);
        words.extend([
            format!("--array=1-{count}"),
            format!("--output={log}"),
            format!("--error={log}"),
        ]);
        let answer = ask("sbatch", words.into_iter().map(OsString::from).chain([script.into()]))?;

        let last = answer.lines().next_back().unwrap_or_default().trim();
        let (id, cluster) =
            last.split_once(';').map_or((last, None), |(id, name)| (id, Some(name.to_owned())));
        if id.parse::<u64>().is_err() {
            return Err(Error::Refused {
                program: "sbatch".into(),
                ending: "gave no job's id".into(),
                message: answer,
            });
        }
        Ok(Self { id: id.to_owned(), cluster, tasks: vec![Task::default(); count as usize] })
    }

    /// Its job's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its tasks, from the first.
    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    /// Asks Slurm how the tasks stand.
    pub fn refresh(&mut self) -> Result<(), Error> {
        let format = "--Format=ArrayTaskID:|,State:|,ReasonList:|,NodeList:|,RestartCnt:";
        let question = ["--noheader", "--array", "--all", "--states=all", format, "--jobs"];
        let answer = match self.ask_about("squeue", &question) {
            // Slurm forgets a job some minutes after its end.
            Err(Error::Refused { message, .. }) if message.contains("Invalid job id") => {
                String::new()
            }
            other => other?,
        };
        let mut seen = HashMap::new();
        for line in answer.lines() {
            if let [number, state, reason, node, requeues] =
                Vec::from_iter(line.split('|').map(str::trim))[..]
            {
                let detail = if node.is_empty() { reason } else { node };
                seen.insert(number, (state, detail, requeues.parse().unwrap_or(0)));
            }
        }
        for (number, task) in (1..).zip(&mut self.tasks) {
            // Tasks that were cancelled before they started may share one line.
            let shared = || seen.iter().find(|(numbers, _)| has(numbers, number)).map(|(_, it)| it);
            task.update(seen.get(number.to_string().as_str()).or_else(shared).copied());
        }
        Ok(())
    }

    /// Cancels every task that has not ended.
    pub fn cancel(&self) -> Result<(), Error> {
        self.ask_about("scancel", &["--quiet"]).map(drop)
    }

    fn ask_about(&self, program: &str, flags: &[&str]) -> Result<String, Error> {
        let cluster = self.cluster.iter().map(|name| format!("--clusters={name}"));
        let words =
            cluster.chain(flags.iter().map(|&flag| flag.to_owned())).chain([self.id.clone()]);
        ask(program, words.map(OsString::from))
    }
}

/// Whether a list such as `1,4-6` has a number.
fn has(numbers: &str, number: u32) -> bool {
    numbers.split(',').any(|part| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        first.parse().is_ok_and(|first: u32| first <= number)
            && last.parse().is_ok_and(|last: u32| number <= last)
    })
}

fn ask(program: &str, words: impl Iterator<Item = OsString>) -> Result<String, Error> {
    let mut invocation = Invocation::new(program, words);
    invocation.timeout = Some(PATIENCE);
    invocation.env.extend(FILTERS.map(|name| (name.into(), None)));
    // A signal must not lose the id of a job that was just submitted, nor stop its cancelling.
    let output = supervise::run(&invocation, &CancelToken::new())?;
    if output.ending == Ending::Exited(0) {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let message = String::from_utf8_lossy(&output.stderr).trim().to_owned();
    Err(Error::Refused { program: program.to_owned(), ending: output.ending.to_string(), message })
}
