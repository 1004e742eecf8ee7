//! Dumps of several attempts in one folder, and groups that share a name.

use std::fs;
use std::num::{NonZeroU32, NonZeroUsize};
use std::ops::ControlFlow;

use flight_recorder::{Job, LoadError, LoadOptions, ranges};
use serde_json::json;

use crate::sketch::{Sketch, sketch, summary};

const DAY: i64 = 86_400;

fn world(ranks: &[&str]) -> Sketch {
    sketch("nccl", &[], ranks)
        .each_dump(|_, dump| dump["pg_config"]["world"]["desc"] = json!("default_pg"))
}

/// Writes each job into a folder of its own, and loads them together.
fn load(jobs: &[&Sketch], options: &LoadOptions) -> Result<Job, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    for (number, job) in jobs.iter().enumerate() {
        let own = folder.path().join(format!("run{number}"));
        fs::create_dir(&own).unwrap();
        for (rank, dump) in job.0.iter().enumerate() {
            dump.iter().for_each(|dump| {
                fs::write(own.join(format!("rank_{rank}")), dump.to_string()).unwrap()
            });
        }
    }
    Job::load(folder.path(), options, |_| ControlFlow::Continue(()))
}

#[test]
fn an_old_file_that_got_further_is_set_aside() {
    let job = sketch("nccl", &[], &["ar ar?", "ar ar ar ar ar?", "ar ar?"]).delayed(1, 0, -DAY);
    assert_eq!(job.verdict(), "hang DeadRank 1 world#2");
    assert_eq!(ranges(&job.job().set_aside()[0].ranks), "1");
}

#[test]
fn a_wrong_clock_alone_separates_nothing() {
    let job = sketch("nccl", &[], &["ar ar?", "ar", "ar ar?"]).delayed(1, 0, -DAY);
    assert_eq!(job.verdict(), "hang StuckRank 1 world#2");
    assert!(job.job().set_aside().is_empty());
}

#[test]
fn a_larger_world_is_another_attempt() {
    let mut job = world(&["ar ar?"; 5]).delayed(3, 0, -DAY).delayed(4, 0, -DAY);
    job.0.splice(..3, world(&["ar ar?", "ar", "ar ar?"]).0);
    assert_eq!(job.verdict(), "hang StuckRank 1 world#2");
    assert_eq!(ranges(&job.job().set_aside()[0].ranks), "3-4");
}

#[test]
fn the_newest_of_two_whole_attempts_is_the_default_and_the_other_can_be_picked() {
    let new = sketch("nccl", &[], &["ar ar?", "ar"]);
    let old = sketch("nccl", &[], &["ar", "ar ar?"]).delayed(0, 0, -60).delayed(1, 0, -60);
    let picked = |attempt| {
        let mut options = LoadOptions::default();
        options.attempt = NonZeroUsize::new(attempt);
        load(&[&old, &new], &options).map(|job| summary(&job))
    };
    assert_eq!(picked(0).unwrap(), "hang StuckRank 1 world#2");
    assert_eq!(picked(2).unwrap(), "hang StuckRank 0 world#2");
    assert!(matches!(picked(3), Err(LoadError::NoSuchAttempt { wanted: 3, found: 2 })));
}

#[test]
fn a_group_that_is_made_again_is_another_group() {
    let again: &[(&str, &[usize])] = &[("again", &[0, 1, 2])];
    let verdict = |ranks: &[&str]| {
        let job = sketch("gloo", again, ranks)
            .each_entry(|_, entry| entry["process_group"] = json!(["0", "default_pg"]));
        job.each_dump(|_, dump| dump["pg_config"] = json!({"0": {"ranks": "[0, 1, 2]"}})).verdict()
    };
    let (waiter, stuck) = ("ar/1 ar/1 ar/1? again:ar again:ar?", "ar/1 ar/1 again:ar");
    assert_eq!(verdict(&[waiter, stuck, waiter]), "hang StuckRank 1 0#2");
    assert_eq!(verdict(&["ar/1 ar/1 ar/1? again:ar", stuck, stuck]), "healthy");
}

#[test]
fn replicas_with_equal_lists_are_different_groups() {
    let mut job = world(&["ar/1 ar/1 ar/1 ar/1 ar/1 ar/1"; 4]);
    let waiter = "ar ar ar ar?";
    job.0.extend(world(&[waiter, waiter, "ar ar ar", waiter]).0);
    assert_eq!(job.verdict(), "hang StuckRank 6 world#4");

    // With one dump of the second replica, only the caller knows that it is one.
    job.0.truncate(5);
    let mut options = LoadOptions::default();
    assert_eq!(load(&[&job], &options).unwrap().unreadable().len(), 1);
    options.replica_size = NonZeroU32::new(4);
    assert_eq!(summary(&load(&[&job], &options).unwrap()), "hang DeadRank ?0-7 world#4");
}

#[test]
fn an_old_pickle_does_not_hide_a_later_json() {
    let old = sketch("nccl", &[], &["ar"; 3]);
    let same_run = sketch("nccl", &[], &["ar ar?", "ar ar?", "ar"]);
    let restart = (0..3).fold(same_run.clone(), |job, rank| job.delayed(rank, 0, 120));
    for mut new in [same_run, restart] {
        let folder = tempfile::tempdir().unwrap();
        for (rank, dump) in old.0.iter().flatten().enumerate() {
            let path = folder.path().join(format!("rank_{rank}"));
            fs::write(path.with_extension("json"), new.dump(rank).to_string()).unwrap();
            fs::write(path, job_simulator::pickle(dump)).unwrap();
        }
        let job = Job::load(folder.path(), &LoadOptions::default(), |_| ControlFlow::Continue(()));
        assert_eq!(summary(&job.unwrap()), "hang StuckRank 2 world#2");
    }
}

#[test]
fn gloos_unnamed_group_separates_worlds_that_ran_at_other_times() {
    let listing = |size: usize| {
        let ranks = format!("{:?}", Vec::from_iter(0..size));
        json!({"": {"desc": "", "ranks": ranks}})
    };
    let job = sketch("gloo", &[], &["ar ar?", "ar", "ar ar?", "ar ar?"]);
    let job = job.each_dump(|rank, dump| dump["pg_config"] = listing(if rank < 3 { 3 } else { 4 }));
    assert!(job.job().set_aside().is_empty());
    assert_eq!(ranges(&job.delayed(3, 0, -10).job().set_aside()[0].ranks), "3");
}
