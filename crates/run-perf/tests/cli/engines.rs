//! Real engines: QuickJS in the demo shell, and node under `--d8-compat`.

use serde_json::{Value, json};

use crate::desk::{Desk, Finished};

#[test]
fn the_demo_suite_runs_on_quickjs_and_on_node() {
    let suite = test_rig::fixture("demo/Demo.json");
    let engines = [
        Some(("", test_rig::demo_shell().to_owned())),
        test_rig::tool("node").map(|node| ("--d8-compat", node)),
    ];
    for (flag, engine) in engines.into_iter().flatten() {
        let desk = Desk::new();
        let mut command =
            desk.command(&format!("{flag} --run-count 1 --json-test-results r.json --d8-path"));
        let finished = Finished::from(command.args([&engine, &suite]).output().unwrap());
        assert_eq!(finished.code, Some(0), "{}", finished.stderr);
        let values = desk.values("r.json");
        assert_eq!(values.as_object().unwrap().len(), 9);
        assert!(
            values.as_object().unwrap().values().all(|list| list[0].as_f64().unwrap() > 0.0),
            "{values}"
        );
    }
}

/// Runs `m.js` on the node from PATH, with the other `files` beside it.
fn on_node(changes: Value, files: &[(&str, &str)], flags: &str) -> Option<(Desk, Finished)> {
    test_rig::tool("node")?;
    let desk = Desk::with_suite(changes);
    files.iter().for_each(|(name, text)| desk.write(name, text));
    let finished =
        desk.run(&format!("--d8-compat --run-count 1 --json-test-results r.json s.json {flags}"));
    Some((desk, finished))
}

const EXPECT: &str = "function expect(seen, wanted) { if (seen !== wanted) throw new Error(`${seen} is not ${wanted}`) }";

#[test]
fn node_gets_d8s_globals_and_loses_its_own() {
    let main = r"
        load('lib/a.js'); d8.file.execute('lib/b.js');
        expect(a + b, 3); expect(this, globalThis);
        expect(arguments.join('|'), '--x|y z');
        expect(read('lib/a.js'), 'const a = 1'); expect(d8.file.read('lib/a.js'), 'const a = 1');
        expect(readbuffer('lib/a.js').byteLength, 11); expect(readline(), undefined);
        expect([typeof process, typeof require, typeof module, typeof Buffer].join(), 'undefined,'.repeat(4).slice(0, -1));
        var navigator = 7, now = performance.now; expect(navigator, 7); expect(now() > 0, true);
        expect(Realm.eval(Realm.create(), 'typeof a'), 'undefined');
        printErr('to stderr'); console.log('from the console'); print('x'.repeat(300000));
        setTimeout(() => { write('A:'); print('', 4); quit(); print('A: 5') });";
    let files = [
        ("first.js", EXPECT),
        ("lib/a.js", "const a = 1"),
        ("lib/b.js", "var b = 2"),
        ("m.js", main),
    ];
    let Some((desk, finished)) = on_node(
        json!({"binary": "d8", "flags": ["first.js"], "test_flags": ["--x", "y z"]}),
        &files,
        "",
    ) else {
        return;
    };
    assert_eq!(desk.values("r.json"), json!({"S/A": [4.0]}), "{}", finished.stderr);
    assert!(finished.stderr.contains("to stderr") && finished.stderr.contains("from the console"));
    assert!(!finished.stderr.contains("A: 5"));
}

#[test]
fn the_console_keeps_its_order_and_survives_quit() {
    let main = "console.log('x'.repeat(300000)); console.log('A:', 1); print('A: 2'); quit(0)";
    let Some((desk, _)) = on_node(json!({"flags": []}), &[("m.js", main)], "") else { return };
    assert_eq!(desk.values("r.json"), json!({"S/A": [1.0]}));
}

#[test]
fn a_rejection_that_nobody_handles_can_be_ignored() {
    let (files, flag) = (
        [("m.js", "print('A: 1'); Promise.reject(1)")],
        "--extra-flags --ignore-unhandled-promises",
    );
    let Some((_, finished)) = on_node(json!({"flags": []}), &files, flag) else { return };
    assert_eq!(finished.code, Some(0));
}

#[test]
fn v8s_flags_reach_node_and_a_suites_unknown_one_is_left_out_aloud() {
    let flags = json!([
        "--allow_natives_syntax",
        "--stack-trace-limit",
        "7",
        "--harmony-long-gone",
        "--noopt"
    ]);
    let files = [("m.js", "gc(); print('A:', %IsSmi(1) + Error.stackTraceLimit)")];
    let Some((desk, finished)) =
        on_node(json!({"flags": flags}), &files, "-q --extra-flags --expose-gc")
    else {
        return;
    };
    assert_eq!(desk.values("r.json"), json!({"S/A": [8.0]}), "{}", finished.stderr);
    assert!(
        finished.stderr.contains("no flag --harmony-long-gone")
            && finished.stderr.matches("no flag").count() == 1
    );

    let (_, slip) =
        on_node(json!({"flags": []}), &[("m.js", "print('A: 1')")], "--extra-flags --no-optt")
            .unwrap();
    assert!(slip.code == Some(1) && slip.stderr.contains("--no-optt"));
}

#[test]
fn modules_and_the_inspector_work_as_in_d8() {
    let main = r"
        let sum = 0;
        for (const file of ['lib/x.js', 'lib/y.js']) import(file).then(module => sum += module.value);
        %PerformMicrotaskCheckpoint();
        function receive(text) { sum += JSON.parse(text).result.result.value }
        send(JSON.stringify({id: 1, method: 'Runtime.evaluate', params: {expression: 'early'}}));
        print('A:', sum);";
    let files = [
        ("m.js", main),
        ("first.js", "import {one} from 'lib/one.js'; globalThis.early = 100 * await one"),
        ("lib/one.js", "export const one = 1"),
        ("lib/x.js", "export {one as value} from './one.js'"),
        ("lib/y.js", "import {one} from 'one.js'; export const value = 10 * one"),
    ];
    let flags = json!([
        "--allow-natives-syntax",
        "--enable-inspector",
        "--module",
        "first.js",
        "-e",
        "early *= 2"
    ]);
    let Some((desk, finished)) = on_node(json!({"flags": flags}), &files, "") else { return };
    assert_eq!(desk.values("r.json"), json!({"S/A": [211.0]}), "{}", finished.stderr);
}

#[test]
fn a_script_that_goes_wrong_after_printing_fails_the_run() {
    let cases = [
        ("m.js", "throw 1"),
        ("m.js", "quit(3)"),
        ("m.js", "Promise.reject(1)"),
        ("m.mjs", "await new Promise(() => {})"),
    ];
    for (main, fault) in cases {
        let script = format!("print('A: 1'); {fault}");
        let Some((desk, finished)) =
            on_node(json!({"flags": [], "main": main}), &[(main, &script)], "")
        else {
            return;
        };
        assert_eq!((finished.code, desk.values("r.json")), (Some(1), json!({})), "{fault}");
    }
}
