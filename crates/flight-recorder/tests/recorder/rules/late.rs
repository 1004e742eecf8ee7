use std::time::Duration;

use flight_recorder::diagnose;

use super::nccl;

#[test]
fn a_rank_that_came_after_the_time_out_is_blamed_whatever_its_clock() {
    let job = || nccl(&["ar ar ar?"; 3]).with_timeout(60);
    assert_eq!(job().delayed(1, 2, 70).verdict(), "hang LateRank 1 world#3");
    assert_eq!(job().delayed(1, 2, 70).delayed(1, 0, -70).verdict(), "hang LateRank 1 world#3");
    assert_eq!(job().delayed(1, 2, 40).verdict(), "hang NetworkHang ?0-2 world#3");

    let late = job().delayed(1, 2, 70).job();
    assert_eq!(diagnose(&late).stop.unwrap().for_at_least, Some(Duration::from_secs(70)));
}

#[test]
fn a_long_pause_that_all_ranks_make_is_no_fault() {
    let job = nccl(&["ar ar ar"; 2]).with_timeout(60);
    assert_eq!(job.delayed(0, 2, 900).delayed(1, 2, 900).verdict(), "healthy");
}
