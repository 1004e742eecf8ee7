use std::num::NonZeroUsize;

use super::*;

const REQUEUE: &str =
    "slurmstepd: error: *** JOB 7 ON a1 CANCELLED AT 2026-07-10T12:00:00 DUE TO JOB REQUEUE ***\n";
const STEPS: &str = "step 1\nstep 2\nstep 3\nstep 4\nstep 5\n";

fn stuck(rank: u32) -> String {
    each((0..4).filter(|&other| other != rank), timeout) + &behind(rank)
}

/// The verdict on each attempt, the newest first.
fn verdicts(files: &[(&str, &str)]) -> Vec<String> {
    let load = |number| load_files(files, |options| options.attempt = NonZeroUsize::new(number));
    (1..).map_while(|number| load(number).ok()).map(|job| verdict_of(&job)).collect()
}

#[test]
fn the_last_attempt_in_a_file_is_read() {
    for between in [REQUEUE, &summary("a1", &[(0, -6)]), &child_failed(0, -6)] {
        let log = stuck(1) + between + &stuck(2);
        assert_eq!(
            verdicts(&[("job.log", &log)]),
            ["hang StuckRank 2", "hang StuckRank 1"],
            "{between}"
        );
    }
}

#[test]
fn a_failure_that_the_job_got_over_is_not_its_verdict() {
    for restart in [REQUEUE, &child_failed(1, 1)] {
        let log = raises(1, "KeyError: 1") + restart + STEPS;
        assert_eq!(
            verdicts(&[("job.log", &log)]),
            ["inconclusive TooLittleEvidence", "crash Exception 1"]
        );
    }
}

#[test]
fn one_nodes_end_does_not_part_anothers_lines() {
    let log = raises(5, "KeyError: 1")
        + &summary("a2", &[(5, 1)])
        + &each(0..4, timeout)
        + "wandb: world_size 8\n";
    assert_eq!(verdicts(&[("job.log", &log)]), ["crash Exception 5"]);
}

#[test]
fn the_files_of_several_jobs_are_kept_apart() {
    let (old, new) = (raises(1, "KeyError: 1"), raises(2, "KeyError: 2"));
    let both = ["crash Exception 2", "crash Exception 1"];
    assert_eq!(verdicts(&[("slurm-99.out", &old), ("slurm-100.out", &new)]), both);
    assert_eq!(
        verdicts(&[("attempt_0/1/stderr.log", &old), ("attempt_1/2/stderr.log", &new)]),
        both
    );
    assert_eq!(verdicts(&[("train_4711.err", &old), ("train_4712.err", &new)]), both);
    assert_eq!(
        verdicts(&[("train_1.err", &old), ("train_2.err", &loses_peer(2))]),
        ["crash Exception 1"]
    );
    let next_day = stuck(3).replace("E710", "E711");
    assert_eq!(
        verdicts(&[("a.log", &next_day), ("b.log", &stuck(0))]),
        ["hang StuckRank 3", "hang StuckRank 0"]
    );
    assert_eq!(verdicts(&[("a.log", &stuck(0)), ("copy.log", &stuck(0))]), ["hang StuckRank 0"]);
}

fn task_ends(task: u32, how: &str) -> String {
    format!("srun: error: a{task}: task {task}: {how}\n")
}

#[test]
fn a_chained_exception_is_no_second_failure() {
    let chain = "[rank0]: The above exception was the direct cause of the following exception:\n";
    let ends = task_ends(1, "Killed") + &task_ends(0, "Exited with exit code 1");
    let log = loses_peer(0) + chain + &ends + &raises(0, "BadShard: step 6");
    assert_eq!(verdicts(&[("job.log", &log)]), ["crash KilledRank 1"]);
}

#[test]
fn a_script_can_run_srun_again() {
    let start = "starting training\n";
    let first = [
        start,
        &raises(1, "KeyError: 1"),
        &task_ends(1, "Exited with exit code 1"),
        &task_ends(0, "Terminated"),
    ]
    .concat();
    let last = |rest: &str| verdicts(&[("job.log", &(first.clone() + rest))]).remove(0);
    assert_eq!(last(&[start, &task_ends(0, "Segmentation fault")].concat()), "crash CrashedRank 0");
    assert_eq!(last(&[start, STEPS].concat()), "inconclusive TooLittleEvidence");
    assert_eq!(
        last("Job ID: 7\nState: FAILED\nCPU: 1\nMemory: 2\nNodes: 2\n"),
        "crash Exception 1"
    );
}

#[test]
fn a_job_can_run_again_after_a_hosts_failure() {
    let lost = "srun: error: Node failure on a2\n".to_owned()
        + &REQUEUE.replace("JOB REQUEUE", "NODE FAILURE").replace("T12", "T09");
    assert_eq!(verdicts(&[("job.log", &(lost.clone() + STEPS))]), ["crash HostFailure"]);
    let again = lost + &raises(1, "KeyError: 1") + &timeout(0);
    assert_eq!(verdicts(&[("job.log", &again)]), ["crash Exception 1", "crash HostFailure"]);
}

#[test]
fn an_exception_long_after_a_failure_is_of_another_run() {
    let garbled = "Traceback (most recent call last):\nTraceback (most recent call last):\nNameErrorNameError x\n";
    let log = raises(1, "KeyError: 1") + &loses_peer(0) + &STEPS.repeat(80) + garbled;
    assert_eq!(verdicts(&[("job.log", &log)]), ["inconclusive Exception", "crash Exception 1"]);
}
