use serde_json::{Value, json};
use suite_model::{Arch, Plan};

use crate::{complaints, load};

fn refusal(text: &str) -> String {
    let error = load(text).map(drop).unwrap_err().to_string();
    assert!(error.contains("s.json"), "{error}");
    error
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
    // Each variant is an entry, and so are the root and the leaf. What is excluded is none.
    let with_entries = |count: usize| {
        let groups = [&[499, 999][..], &[count - 2 - 999 * (1 + 499)]]
            .map(|counts| multiplied(excluded.clone(), counts));
        format!(r#"{{"tests": [{}, {}]}}"#, leaf(), groups.join(", "))
    };
    assert_eq!(load(&with_entries(500_000)).unwrap().runnables().len(), 1);
    for suite in [with_entries(500_001), multiplied(excluded.clone(), &[10; 30])] {
        assert!(refusal(&suite).contains("more entries than the limit of 500000"));
    }
}

#[test]
fn bytes_after_inheritance() {
    let mut heavy = leaf();
    heavy["flags"] = json!(["x".repeat(1 << 20)]);
    assert_eq!(load(&multiplied(heavy.clone(), &[250])).unwrap().runnables().len(), 250);
    assert!(refusal(&multiplied(heavy, &[256])).contains("limit of 256 MiB"));
}

#[test]
fn bytes_of_patterns_that_are_handed_down() {
    let mut group = json!({"name": "A", "results_regexp": "x".repeat(1 << 20)});
    group["tests"] = vec![leaf(); 300].into();
    assert!(refusal(&group.to_string()).contains("limit of 256 MiB"));
}

#[test]
fn problems() {
    let found = |count: usize| {
        let mut suite = leaf();
        suite["flags"] = json!(vec![0; count]);
        complaints(&load(&suite.to_string()))
    };
    assert_eq!(found(1000).len(), 1000);
    for found in [found(1001), found(5000)] {
        assert_eq!(found.len(), 1001);
        assert!(found[1000].ends_with("s.json has more problems like these than the 1000 shown"));
    }
}

#[test]
fn counts_and_seconds() {
    let with = |key: &str, number: u64| {
        let mut suite = leaf();
        suite[key] = number.into();
        suite.to_string()
    };
    for (key, most, cause) in [
        ("run_count", u32::MAX.into(), "to 4294967295"),
        ("retry_count", u32::MAX.into(), "to 4294967295"),
        ("timeout", 10_u64.pow(15), "a number of seconds"),
    ] {
        load(&with(key, most)).unwrap();
        assert!(refusal(&with(key, most + 1)).contains(cause), "{key}");
    }
}
