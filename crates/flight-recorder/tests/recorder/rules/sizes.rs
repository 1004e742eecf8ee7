//! Sizes and types of each kind of operation, inputs and outputs.

use serde_json::{Value, json};

use super::nccl;

/// Three ranks wait in one call, which each makes with the sizes that `of_rank` gives.
fn verdict(operation: &str, of_rank: impl Fn(usize) -> (Value, Value)) -> String {
    let job = nccl(&[&*format!("barrier {operation}?"); 3]).each_entry(|rank, entry| {
        if entry["record_id"] == 1 {
            (entry["input_sizes"], entry["output_sizes"]) = of_rank(rank);
        }
    });
    job.verdict()
}

#[test]
fn one_rank_with_another_input_or_output_is_blamed() {
    let cases = [
        ("all_reduce", [4, 4], [5, 4]),
        ("all_reduce", [4, 4], [4, 5]),
        ("allreduce_coalesced", [4, 4], [5, 5]),
        ("broadcast", [4, 4], [5, 5]),
        ("_broadcast_oop", [4, 4], [5, 5]),
        ("_reduce_oop", [4, 4], [5, 5]),
        ("all_gather", [4, 12], [4, 9]),
        ("_all_gather_base", [4, 12], [5, 12]),
        ("_reduce_scatter_base", [12, 4], [12, 5]),
        ("reduce_scatter", [12, 4], [15, 4]),
        ("gather", [4, 0], [5, 0]),
        ("gather", [4, 0], [0, 0]),
        ("scatter", [0, 4], [0, 5]),
    ];
    for (operation, usual, odd) in cases {
        let sizes = |rank| {
            let [input, output] = if rank == 2 { odd } else { usual };
            (json!([[input]]), json!([[output]]))
        };
        assert_eq!(verdict(operation, sizes), "mismatch SizeMismatch 2 world#2", "{operation}");
    }
}

#[test]
fn a_root_has_more_tensors_than_the_others() {
    let list = |rank| if rank == 0 { json!([[4], [4], [4]]) } else { json!([]) };
    assert!(verdict("gather", |rank| (json!([[4]]), list(rank))).starts_with("hang"));
    assert!(verdict("scatter", |rank| (list(rank), json!([[4]]))).starts_with("hang"));
}

#[test]
fn an_all_to_all_must_add_up() {
    let sizes = |last: usize| {
        move |rank: usize| (json!([[3 + rank]]), json!([[if rank == 2 { last } else { 5 - rank }]]))
    };
    assert_eq!(verdict("all_to_all", sizes(3)), "hang NetworkHang ?0-2 world#2");
    assert_eq!(verdict("all_to_all", sizes(4)), "mismatch SizeMismatch ?0-2 world#2");
}

#[test]
fn an_output_of_another_type_counts_and_a_type_may_be_one_word() {
    let job = nccl(&["ar?"; 3]).each_entry(|rank, entry| {
        entry["input_dtypes"] = json!("float32");
        entry["output_dtypes"] = json!(if rank == 1 { "float16" } else { "float32" });
    });
    assert_eq!(job.verdict(), "mismatch DtypeMismatch 1 world#1");
}

#[test]
fn a_message_that_finished_with_the_wrong_size_or_type_is_a_mismatch() {
    assert_eq!(nccl(&[">1/4", "<0"]).verdict(), "mismatch SizeMismatch ?0-1 world#0");
    let mut job = nccl(&[">1", "<0?"]);
    job.entries(1)[0]["input_dtypes"] = json!(["Int"]);
    assert_eq!(job.verdict(), "mismatch DtypeMismatch ?0-1 world#0");
}
