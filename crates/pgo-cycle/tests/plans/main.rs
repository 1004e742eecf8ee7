//! Reading plans. Whole cycles are tested through `pgo-train`.
#![allow(clippy::unwrap_used)]

mod limits;

use pgo_cycle::{Plan, Product, Work};

const PLAN: &str = "// Ours.\n{compiler: 'clang', build: 'make -B', binary: 'out/app',\n workloads: [{command: '{binary} a', weight: 2}, {suite: 's.json'},],\n}";

fn load(contents: impl AsRef<[u8]>) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pgo.json5");
    std::fs::write(&path, contents).unwrap();
    let plan = Plan::load(&path).map_err(|error| error.to_string())?;
    assert!(
        plan.binary == Product::File(folder.path().join("out/app"))
            && plan.verify.unwrap().work == plan.workloads[0].work
    );
    assert!(
        matches!(&plan.workloads[1].work, Work::Suite { path, .. } if *path == folder.path().join("s.json"))
    );
    Ok(format!(
        "{:?}",
        Vec::from_iter(plan.workloads.iter().map(|workload| (&workload.name, workload.weight)))
    ))
}

#[test]
fn a_plan_reads_the_same_however_it_was_saved() {
    let utf16 = Vec::from_iter(format!("\u{feff}{PLAN}").encode_utf16().flat_map(u16::to_le_bytes));
    for contents in
        [PLAN.into(), format!("\u{feff}{}\r\n", PLAN.replace('\n', "\r\n")).into(), utf16]
    {
        assert_eq!(load(contents).unwrap(), r#"[("{binary} a", 2), ("s.json", 1)]"#);
    }
}

#[test]
fn each_mistake_is_named_with_the_file() {
    let cases = [
        ("weight: 2", "wieght: 2", "unknown field `wieght`"),
        (
            "weight: 2",
            "weight: 0.5",
            "workload 1 needs a whole number from 1 to 4294967295 for `weight`",
        ),
        ("weight: 2", "timeout: -1", "`timeout` in seconds"),
        ("weight: 2", "suite: 'x'", "either a `command` or a `suite`"),
        ("weight: 2", "server: 'x'", "needs {port} in its `server`, or else `ready`"),
        ("weight: 2", "server: 'x', ready: 8080", "needs a `figure` and `better`"),
        ("weight: 2", "server: 'x', ready: 70000", "a port from 1 to 65535"),
        ("weight: 2", "stop: 'SIGINT'", "but no `server`"),
        ("weight: 2", "figure: '(.+)'", "needs both a `figure` and `better`"),
        ("weight: 2", "figure: '.+', better: 'lower'", "has a `figure` that is no use"),
        ("binary:", "check: '', binary:", "`check` is empty"),
        ("'make -B'", "[]", "`build` is empty"),
        ("'make -B'", "7", "a line for the shell, or a list of words"),
        ("'clang'", "'msvc'", "expected one of `clang`, `gcc`, `cargo`, `rustc`"),
        ("'clang'", "'rustc'", "must pass it {flags}"),
        ("compiler:", "version: 2, compiler:", "`version` 2"),
        ("binary:", "binary: 'x', binary:", "duplicate field `binary`"),
        ("workloads:", "workloads", "line 3"),
        (PLAN, "\n", "it is empty"),
    ];
    for (right, wrong, cause) in cases {
        let error = load(PLAN.replace(right, wrong)).unwrap_err();
        assert!(error.contains("pgo.json5") && error.contains(cause), "{error}");
    }
}
