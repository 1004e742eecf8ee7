//! `--count instructions` and `--why`, on real valgrind and on the hardware's counters if there are any.

use test_rig::tool;

use crate::desk::Desk;

const PROGRAM: &str = r#"
#include <cstdlib>
namespace codec {
volatile long sink;
void steady() { for (long i = 0; i < 1000000; i++) sink = i; }
void encode(long count) { for (long i = 0; i < count; i++) sink = i; }
}
int main(int, char** arguments) { codec::steady(); codec::encode(atol(arguments[1])); }
"#;

#[test]
fn instructions_are_counted_and_the_function_that_grew_is_named() {
    let (Some(_), Some(_), desk) = (tool("c++"), tool("valgrind"), Desk::new()) else { return };
    desk.write("app.cc", PROGRAM);
    desk.shell("c++ -static app.cc -o app");
    let finished = desk.run("commands --format json --runs 5 --count instructions --why --html p.html './app 1000000' './app 1200000'");
    let finished = finished.worked();
    let ratio = finished.report()["comparisons"][3]["ratio"].as_f64().unwrap();
    assert!((1.08..1.12).contains(&ratio), "{ratio}");
    assert_eq!(finished.verdicts()[3], "commands/instructions regressed");
    assert!(finished.stderr.contains("instructions were counted by "));
    let functions = finished.report()["why"][0]["functions"].take();
    assert!(
        functions.as_array().unwrap().len() == 1 && functions[0]["name"] == "codec::encode(long)",
        "{functions}"
    );
    assert!(desk.text("p.html").contains("<td>codec::encode(long)</td>"));
}

#[test]
fn a_harness_that_chooses_its_own_work_gets_no_verdict_on_instructions() {
    let (Some(_), desk) = (tool("valgrind"), Desk::new()) else { return };
    let lines = "'echo BenchmarkA 900 1 ns/op' 'echo BenchmarkA 450 2 ns/op'";
    let finished = desk
        .run(&format!("commands --format json --runs 6 --read go --count instructions {lines}"));
    assert_eq!(finished.verdicts(), ["commands/instructions inconclusive", "BenchmarkA regressed"]);
    assert!(finished.stderr.contains("chooses how long to run"));
}

#[test]
fn without_valgrind_why_is_refused_before_anything_runs() {
    let desk = Desk::new();
    let finished = test_rig::Finished::of(
        desk.command("commands --why '/bin/touch a' '/bin/touch b'").env("PATH", ""),
    );
    assert!(
        finished.code == Some(87)
            && finished.stderr.contains("valgrind is not on PATH")
            && !desk.has("a")
    );
}
