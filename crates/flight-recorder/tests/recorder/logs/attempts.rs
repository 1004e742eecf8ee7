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
    let next_day = stuck(3).replace("E710", "E711");
    assert_eq!(
        verdicts(&[("a.log", &next_day), ("b.log", &stuck(0))]),
        ["hang StuckRank 3", "hang StuckRank 0"]
    );
    assert_eq!(verdicts(&[("a.log", &stuck(0)), ("copy.log", &stuck(0))]), ["hang StuckRank 0"]);
}
