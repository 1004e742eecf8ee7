use serde_json::{Value, json};
use suite_model::{Arch, Plan};

use crate::{complaints, load};

fn refusal(text: &str) -> String {
    load(text).map(drop).unwrap_err().to_string()
}

/// Wraps `inner` in a level of that many variants for each count.
fn multiplied(inner: Value, counts: &[usize]) -> String {
    let wrap = |inner, &count| {
        let variants: Value =
            (0..count).map(|index| json!({"name": index.to_string(), "flags": []})).collect();
        json!({"name": "g", "variants": variants, "tests": [inner]})
    };
    counts.iter().fold(inner, wrap).to_string()
}

fn leaf() -> Value {
    json!({"name": "A", "main": "m.js", "results_regexp": "(.)"})
}

#[test]
fn size() {
    let padded =
        |length: usize| leaf().to_string() + &" ".repeat(length - leaf().to_string().len());
    assert!(load(&padded(16 << 20)).is_ok());
    assert!(refusal(&padded((16 << 20) + 1)).contains("limit of 16777216 bytes"));
}

#[test]
fn depth() {
    for name in ["s.json", "s.json5"] {
        let load = |depth: usize| {
            let nest = "[".repeat(depth - 1) + &"]".repeat(depth - 1);
            let text = format!("{{main: '', results_regexp: '(.)', _: {nest}}}");
            Plan::from_text(&text, name.as_ref(), Arch::X64)
        };
        assert!(load(64).is_ok());
        for depth in [65, 1_000_000] {
            assert!(load(depth).unwrap_err().to_string().contains("limit of 64"));
        }
    }
}

#[test]
fn runnables_after_variants() {
    assert_eq!(load(&multiplied(leaf(), &[250, 200])).unwrap().runnables().len(), 50_000);
    for counts in [&[16_667, 3][..], &[10; 30]] {
        assert!(
            refusal(&multiplied(leaf(), counts)).contains("more runnables than the limit of 50000")
        );
    }
}

#[test]
fn entries_after_variants_count_even_where_nothing_runs() {
    let excluded = json!({"name": "A", "archs": []});
    assert!(
        refusal(&multiplied(excluded, &[10; 30])).contains("more entries than the limit of 500000")
    );
}

#[test]
fn bytes_after_inheritance() {
    let mut heavy = leaf();
    heavy["flags"] = json!(["x".repeat(1 << 20)]);
    assert!(refusal(&multiplied(heavy, &[257])).contains("limit of 256 MiB"));
}

#[test]
fn bytes_of_patterns_that_are_handed_down() {
    let mut group = json!({"name": "A", "results_regexp": "x".repeat(1 << 20)});
    group["tests"] = vec![leaf(); 300].into();
    assert!(refusal(&group.to_string()).contains("limit of 256 MiB"));
}

#[test]
fn problems() {
    let mut suite = leaf();
    suite["flags"] = json!(vec![0; 5000]);
    let found = complaints(&load(&suite.to_string()));
    assert_eq!(found.len(), 1001);
    assert!(found[1000].contains("than the 1000 shown"));
}
