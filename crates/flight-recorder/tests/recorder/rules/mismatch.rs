use serde_json::json;

use super::{PAIRS, gloo};
use crate::sketch::sketch;

fn after_a_routine(last: &str) -> String {
    "ar ".repeat(8) + last
}

#[test]
fn the_minority_at_the_earliest_disagreement_is_blamed() {
    assert_eq!(
        gloo(&["ar ar? ar?", "ar ar? ar?", "ar barrier? ar?"]).verdict(),
        "mismatch OperationMismatch 2 world#2"
    );
    assert_eq!(
        gloo(&["ar ar/9?", "ar ar?", "ar ar?"]).verdict(),
        "mismatch SizeMismatch 0 world#2"
    );
}

#[test]
fn a_mismatch_counts_even_if_it_completed() {
    let mut job = gloo(&["ar ar"; 3]);
    job.entries(1)[0]["input_dtypes"] = json!(["Int"]);
    assert_eq!(job.verdict(), "mismatch DtypeMismatch 1 world#1");
}

#[test]
fn what_may_differ_is_no_mismatch() {
    let rank = |size: u32| {
        format!("all_to_all/{size} gather scatter all_gather_v/{size} novel/{size} ar@{size}")
    };
    let mut job = gloo(&[&rank(1), &rank(2), &rank(3)]);
    job.entries(1)[1]["output_sizes"] = json!([[0]]);
    job.entries(1)[2]["input_sizes"] = json!([[]]);
    job.entries(1)[2]["input_dtypes"] = json!(["Byte"]);
    job.entries(1)[5]["input_sizes"] = json!([[2, 4]]);
    assert_eq!(job.verdict(), "healthy");
}

#[test]
fn a_tie_goes_by_precedent_or_twins_or_names_both() {
    assert_eq!(gloo(&["ar?", "ar/9?"]).verdict(), "mismatch SizeMismatch ?0-1 world#1");
    assert_eq!(
        gloo(&[&after_a_routine("ar/9?"), &after_a_routine("ar?")]).verdict(),
        "mismatch SizeMismatch 0 world#9"
    );
    assert_eq!(
        gloo(&["ar/1 ar/2 ar/1?", "ar/1 ar/2 ar/3?"]).verdict(),
        "mismatch SizeMismatch ?0-1 world#3"
    );
    assert_eq!(
        gloo(&[&after_a_routine("barrier?"), &after_a_routine("ar?")]).verdict(),
        "mismatch OperationMismatch 0 world#9"
    );
    let job = sketch("gloo", PAIRS, &["tp0:barrier?", "tp0:ar?", "tp1:ar ar?", "tp1:ar ar?"]);
    assert_eq!(job.verdict(), "mismatch OperationMismatch 0 tp0#1");
}

#[test]
fn two_ranks_do_not_outvote_a_precedent_but_three_do() {
    let (changed, usual) = (&*after_a_routine("ar/9?"), &*after_a_routine("ar?"));
    assert_eq!(gloo(&[changed, usual, changed]).verdict(), "mismatch SizeMismatch ?0-2 world#9");
    assert_eq!(
        gloo(&[changed, usual, changed, changed]).verdict(),
        "mismatch SizeMismatch 1 world#9"
    );
}

#[test]
fn a_majority_of_a_few_dumps_is_none() {
    assert_eq!(gloo(&["ar/9?", "ar?", "ar?"]).verdict(), "mismatch SizeMismatch 0 world#1");
    let few = gloo(&["ar/9?", "ar?", "ar?", "-", "-"]);
    assert_eq!(few.verdict(), "mismatch SizeMismatch ?0-4 world#1");
}
