use crate::{PLAN, load};

fn assert_refused(plan: String, cause: &str) {
    let error = load(plan).unwrap_err();
    assert!(error.contains("pgo.json5") && error.contains(cause), "{error}");
}

#[test]
fn size() {
    let padded = |length: usize| PLAN.to_owned() + &" ".repeat(length - PLAN.len());
    load(padded(1 << 20)).unwrap();
    assert_refused(padded((1 << 20) + 1), "limit of 1048576 bytes");
}

#[test]
fn counts() {
    let weighing = |weight: u64| PLAN.replace("weight: 2", &format!("weight: {weight}"));
    assert!(load(weighing((1 << 32) - 1)).unwrap().contains("4294967295"));
    assert_refused(weighing(1 << 32), "from 1 to 4294967295");
}

#[test]
fn nesting_is_refused_where_it_starts_and_brackets_in_text_are_text() {
    for level in ["[", "[']',", "[/*]*/", "['//',", "{a:"] {
        let nest = level.repeat(100_000);
        for key in
            ["$schema", "version", "compiler", "build", "binary", "workloads", "verify", "other"]
        {
            assert_refused(format!("{{{key}: {nest}"), "line 1");
        }
    }
    load(PLAN.replace("make -B", &"[".repeat(100))).unwrap();
}
