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
