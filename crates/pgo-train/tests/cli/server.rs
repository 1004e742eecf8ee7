//! A server as the work. Its load is a few lines of Python.

use serde_json::{Value, json};

use crate::project::Project;

/// It answers each connection with a sum and its `RATE`. It is slow to start, and slow to stop.
const SERVER: &str = r#"
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
unsigned heavy(unsigned);
static int listener;
static void stop(int number) { (void)number; close(listener); }
int main(int count, char **arguments) {
  struct sockaddr_in address = {AF_INET, htons(atoi(arguments[1])), {htonl(INADDR_LOOPBACK)}};
  signal(SIGPIPE, SIG_IGN);
  if (count > 2) signal(atoi(arguments[2]), stop);
  usleep(100000);
  listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (void *)&address, sizeof address) || listen(listener, 9)) return 7;
  for (int client; (client = accept(listener, 0, 0)) >= 0; close(client)) {
    dprintf(client, "%u %d", heavy(9000 + WRONG), RATE);
  }
  usleep(100000);
}"#;
const LOAD: &str = "import socket, sys
total, rate = socket.create_connection(('127.0.0.1', int(sys.argv[1]))).recv(99).decode().split()
print(total if sys.argv[2:] else f'Requests/sec: {rate}')";

fn with_server() -> Option<Project> {
    let project = Project::with_tools(&["clang-19", "python3"])?;
    project.write_program("");
    project.write("server.c", SERVER);
    project.write("load.py", LOAD);
    Some(project)
}

fn plan(wrong: u8, changes: Value) -> Value {
    let mut workload = json!({
        "server": "{binary} {port} 15; true", "command": "python3 load.py {port}",
        "figure": r"Requests/sec:\s+(\S+)", "better": "higher",
    });
    workload.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let build = format!(
        "d='-DRATE=100 -DWRONG=0'; [ $PGO_PHASE = optimized ] && d='-DRATE=125 -DWRONG={wrong}'; clang-19 -O2 $d server.c heavy.c -o app"
    );
    json!({"build": build, "workloads": [workload], "verify": null, "check": "python3 load.py {port} sum"})
}

#[test]
fn a_server_is_trained_checked_and_measured_by_the_figure_of_its_load() {
    let Some(project) = with_server() else { return };
    let outcome = project.outcome(plan(0, json!({})), "--runs 4");
    assert!((outcome["gain"]["factor"].as_f64().unwrap() - 1.25).abs() < 1e-9, "{outcome}");
    assert!(outcome["gain"]["verdict"] == "improved" && project.heavy_share(&outcome) > 0.99);

    let other_ways =
        json!({"server": "{binary} {port} 2", "stop": "SIGINT", "ready": "python3 load.py {port}"});
    project.cycle(plan(1, other_ways), "").failed_with("baseline's answers");
}

#[test]
fn a_server_that_does_not_start_or_stop_cleanly_fails_and_is_not_left_running() {
    let Some(project) = with_server() else { return };
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let cases = [
        (json!({"server": "{binary} {port}"}), "call `exit` when it is told to stop"),
        (
            json!({"server": "echo no config for {port} >&2; exit 3"}),
            "before it was ready. It last said: no config",
        ),
        (json!({"ready": taken.local_addr().unwrap().port()}), "listens on port"),
        (
            json!({"server": "echo $$ > pid; exec {binary} {port} 15", "command": "false"}),
            "exited with code 1",
        ),
    ];
    for (changes, cause) in cases {
        project.cycle(plan(0, changes), "").failed_with(cause);
    }
    test_rig::assert_ends(&project.path.join("pid"));
}
