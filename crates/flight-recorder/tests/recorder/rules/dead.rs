use super::{PAIRS, gloo};
use crate::sketch::sketch;

#[test]
fn a_missing_rank_or_host_is_blamed_when_nothing_else_is_lacking() {
    assert_eq!(gloo(&["ar?", "-", "ar?"]).verdict(), "hang DeadRank 1 world#1");
    assert_eq!(gloo(&["ar?", "ar?", "-", "-"]).verdict(), "hang DeadRank 2-3 world#1");
}

#[test]
fn otherwise_it_is_a_candidate_at_most() {
    assert_eq!(gloo(&["-", "ar?", "ar?", "-"]).verdict(), "hang DeadRank ?0,3 world#1");
    assert_eq!(gloo(&["-", "ar?", "ar?", ""]).verdict(), "hang StuckRank 3 world#1");
    assert_eq!(
        sketch("gloo", PAIRS, &["-", "tp0:ar?", "tp1:ar?", ""]).verdict(),
        "hang StuckRank 3 ?0 tp1#1"
    );
    assert_eq!(gloo(&["-", "ar", "ar"]).verdict(), "healthy");
}
