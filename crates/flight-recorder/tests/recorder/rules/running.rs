use super::gloo;

#[test]
fn finishing_what_a_partner_never_issued_shows_a_running_job() {
    assert_eq!(gloo(&["ar ar ar?", "ar"]).verdict(), "running StillRunning world#2");
    assert_eq!(gloo(&["<1 <1 <1?", ">0"]).verdict(), "running StillRunning world#0");
}

#[test]
fn a_wrapped_buffer_is_no_missing_entry() {
    let mut job = gloo(&["ar ar ar ar"; 2]);
    job.entries(1).drain(..3);
    assert_eq!(job.verdict(), "healthy");
}

#[test]
fn dumps_with_nothing_in_them_are_not_called_healthy() {
    assert_eq!(gloo(&["", ""]).verdict(), "inconclusive TooLittleEvidence");
}

#[test]
fn so_does_a_job_whose_messages_are_not_recorded() {
    let job = super::gloo(&["ar ar ar?", "ar"])
        .each_entry(|_, entry| entry["op_id"] = serde_json::json!(9));
    assert_eq!(job.verdict(), "running StillRunning world#2");
}

#[test]
fn numbers_that_count_messages_too_are_no_sign_of_progress() {
    let job = super::nccl(&[">1 ar ar?", "<0 >2 ar", "<1 ar ar?"])
        .each_entry(|_, entry| {
            let entry = entry.as_object_mut().unwrap();
            entry.insert("seq_id".to_owned(), entry["op_id"].clone());
            entry.retain(|key, _| !key.ends_with("_seq_id"));
        })
        .each_dump(|_, dump| dump["version"] = serde_json::json!("1.4"));
    assert_eq!(job.verdict(), "hang StuckRank 1 world#3");
}

#[test]
fn one_early_dump_does_not_cancel_a_wait_for_another_rank() {
    let job = gloo(&["ar ar ar ar?", "ar", "ar ar ar", "ar ar ar ar?", "ar ar ar ar?"]);
    assert_eq!(job.verdict(), "inconclusive StuckRank ?1-2,4 world#4");
}

#[test]
fn a_dump_from_long_before_shows_no_running_job() {
    let job = gloo(&["ar ar ar?", "ar"]).delayed(0, 2, 300);
    assert!(job.verdict().starts_with("inconclusive"));
}

#[test]
fn a_completion_that_is_not_yet_retired_shows_a_wait_to_be_new() {
    let fresh = |ranks: &[usize]| {
        let mut job = super::nccl(&["ar ar?", "ar", "ar ar?"]);
        ranks.iter().for_each(|&rank| job.entries(rank)[0]["retired"] = serde_json::json!(false));
        job.verdict()
    };
    assert_eq!(fresh(&[]), "hang StuckRank 1 world#2");
    assert_eq!(fresh(&[1]), "inconclusive StuckRank ?1 world#2");
    assert_eq!(fresh(&[0, 2]), "running StillRunning");
}

#[test]
fn a_rank_whose_recorder_is_off_shows_no_progress() {
    let job = gloo(&["ar ar ar?", "", "ar ar ar?"]);
    assert_eq!(job.verdict(), "inconclusive TooLittleEvidence ?1-2");
}

#[test]
fn a_wait_that_every_step_has_is_no_proof_of_a_hang() {
    let (past, waiting) = ("ar ".repeat(12), "ar ".repeat(12) + "ar?");
    let mut job = gloo(&[&past, &waiting, &waiting]);
    assert_eq!(job.verdict(), "hang StuckRank 0 world#13");
    // In each step one rank is a second late, and the others then go on a second later too.
    for step in 0..12 {
        for rank in 0..3 {
            job = job.delayed(rank, step + usize::from(step % 3 != rank), 1);
        }
    }
    assert_eq!(job.verdict(), "inconclusive StuckRank ?0 world#13");
}
