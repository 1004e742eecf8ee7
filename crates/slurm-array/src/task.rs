/// The states after which Slurm starts a task no more, unless it is requeued.
const FINAL: [&str; 10] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REVOKED",
    "TIMEOUT",
];

/// One task of an array, as it was last seen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Task {
    /// How far it is.
    pub phase: Phase,
    /// Slurm's word for that, such as `PENDING` or `CANCELLED`. It is empty once Slurm has forgotten the task.
    pub state: String,
    /// The node that it runs on or ran on, or why it waits.
    pub detail: String,
    /// How often it was put back in the queue.
    pub requeues: u32,
    seems_ended: bool,
}

/// How far a task is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// It is queued or held.
    #[default]
    Waiting,
    /// It has a node.
    Running,
    /// It is over, for good or ill.
    Ended,
}

impl Task {
    /// Takes in what `squeue` says of it, if anything.
    pub(crate) fn update(&mut self, seen: Option<(&str, &str, u32)>) {
        let (state, detail, requeues) = seen.unwrap_or_default();
        let is_final = state.is_empty() || FINAL.contains(&state);
        let is_waiting = state == "PENDING"
            || state.starts_with("REQUEUE")
            || state.ends_with("_HOLD")
            || state == "SPECIAL_EXIT";
        // On its way back into the queue, a task may show a final state for a moment.
        let has_ended = std::mem::replace(&mut self.seems_ended, is_final) && is_final;
        self.requeues = self.requeues.max(requeues);
        self.phase = match self.phase {
            _ if has_ended => Phase::Ended,
            phase if is_final => phase,
            _ if is_waiting => Phase::Waiting,
            _ => Phase::Running,
        };
        if seen.is_some() || !FINAL.contains(&self.state.as_str()) {
            state.clone_into(&mut self.state);
            detail.clone_into(&mut self.detail);
        }
    }
}

#[cfg(test)]
#[test]
fn a_task_has_ended_only_once_it_stays_so() {
    let mut task = Task::default();
    let states = ["PENDING", "RUNNING", "PREEMPTED", "PENDING", "RUNNING", "TIMEOUT", ""];
    let phases = states.map(|state| {
        task.update((!state.is_empty()).then_some((state, "node", 1)));
        task.phase
    });
    let (waiting, running) = (Phase::Waiting, Phase::Running);
    assert_eq!(phases, [waiting, running, running, waiting, running, running, Phase::Ended]);
    assert_eq!((task.state.as_str(), task.requeues), ("TIMEOUT", 1));
}
