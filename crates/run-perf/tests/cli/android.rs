//! Runs on a real adb daemon. A script in front of adb plays what that daemon cannot.

use std::fs;
use std::process::{Child, Command, Stdio};

use serde_json::json;
use test_rig::{assert_ends, wait_for_pid, wait_for_text};

use crate::desk::{Desk, Finished, MEASURE};
use crate::phone::{OWN_GOVERNORS, Phone, add_build, android_desk};

/// Prints how many runs there have been.
const COUNT: &str = "echo >>/tmp/calls; n=$(grep -c '' /tmp/calls); echo A: $n\n";
/// The second run leaves a child in its group and one outside, and hangs.
const HANG: &str = "[ $n = 2 ] || exit 0
    env -i /bin/sh -c 'trap \"\" TERM HUP; echo $$ >/tmp/child; exec sleep 60' &
    setsid sh -c 'echo $$ >/tmp/daemon; exec sleep 60' &
    until [ -s /tmp/child ] && [ -s /tmp/daemon ]; do sleep 0.01; done; echo $$ >/tmp/engine; sleep 60\n";

fn hanging(phone: &Phone, flags: &str) -> (Desk, Child) {
    ["calls", "engine", "child", "daemon"]
        .iter()
        .for_each(|it| _ = fs::remove_file(phone.path("tmp").join(it)));
    let desk = android_desk(&format!("{COUNT}{HANG}"), json!({"run_count": 3}));
    let mut command = desk.command(&format!("{MEASURE} {flags}"));
    let tool = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_for_pid(&phone.path("tmp/engine"));
    (desk, tool)
}

fn assert_all_ended(phone: &Phone) {
    ["engine", "child", "daemon"].iter().for_each(|it| assert_ends(&phone.path("tmp").join(it)));
}

fn finish(tool: Child) -> Finished {
    tool.wait_with_output().unwrap().into()
}

#[test]
fn two_suites_and_two_sides_run_tuned_with_only_their_own_files() {
    let Some(phone) = Phone::get() else { return };
    let main = "echo A: $(cat ${0%/*}/snapshot_blob.bin); echo \"$0 $PWD $(cat data)\" >>/tmp/seen
        (cd /data/local/tmp/v8; find . -type f | sort >/tmp/files)
        cat /sys/devices/system/cpu/cpu?/cpufreq/scaling_governor /proc/sys/vm/drop_caches >/tmp/tuning";
    let desk = android_desk("", json!({}));
    for (build, value) in [("new", "1"), ("old", "2")] {
        add_build(&desk, build.as_ref());
        desk.write(&format!("{build}/snapshot_blob.bin"), value);
    }
    let suite = |name, resources| {
        json!({
            "name": name, "path": ["x"], "run_count": 1, "tests": [
                {"name": "In", "main": "m.js", "resources": resources, "tests": [{"name": "A", "results_regexp": "A: (.+)"}]},
                {"name": "Out", "main": "absent.js", "tests": [{"name": "A", "results_regexp": "A: (.+)"}]},
            ]
        })
    };
    for (name, resources) in [("P", json!(["*"])), ("Q", json!(["data", "../../base.js"]))] {
        desk.write(&format!("{name}/s.json"), suite(name, resources).to_string());
        [("m.js", main), ("data", name), ("deep/er/.e", "")]
            .iter()
            .for_each(|(file, text)| desk.write(&format!("{name}/x/{file}"), text));
    }
    desk.write("base.js", "");
    std::os::unix::fs::symlink("../../base.js", desk.path.join("P/x/link")).unwrap();
    desk.run("--d8-path new/d8 --binary-secondary old/d8 --order fixed --filter ./In --json-test-results r.json \
        --json-test-results-secondary b.json P/s.json Q/s.json").worked();

    assert_eq!(desk.values("r.json"), json!({"P/In/A": [1.0], "Q/In/A": [1.0]}));
    assert_eq!(desk.values("b.json"), json!({"P/In/A": [2.0], "Q/In/A": [2.0]}));
    let seen =
        "/bin/d8 /P/x P\n/bin_secondary/d8 /P/x P\n/bin/d8 /Q/x Q\n/bin_secondary/d8 /Q/x Q\n";
    assert_eq!(phone.text("tmp/seen").replace("/data/local/tmp/v8", ""), seen);
    let files = ".run-perf P/x/data P/x/deep/er/.e P/x/link P/x/m.js Q/x/data Q/x/m.js base.js \
        bin/d8 bin/snapshot_blob.bin bin_secondary/d8 bin_secondary/snapshot_blob.bin ";
    assert_eq!(phone.text("tmp/files").replace("./", "").replace('\n', " "), files);
    assert_eq!(phone.text("tmp/tuning"), "performance\nperformance\nfixed\n3\n");
    assert_eq!(desk.json("r.json")["perfwright"]["origins"][0]["machine"]["host"], "emulator-5554");
    phone.assert_as_it_was();
}

#[test]
fn arguments_arrive_as_written_and_stderr_is_read_less_the_linkers_warnings() {
    let Some(phone) = Phone::get() else { return };
    let flags = ["a  b", "it's", "\"$HOME\" `id` $(id)", "*", "\\n;|&", "é\nx"];
    let desk = android_desk(
        "",
        json!({"flags": flags, "path": ["bin", "it's a b"], "process_size": true, "run_count": 1}),
    );
    desk.write(
        "bin/it's a b/m.js",
        "printf '%s\\0' \"$@\" >/tmp/args; echo 'WARNING: linker: x'; printf 'A: 5' >&2",
    );
    let log = desk.measure("").worked().stderr;
    assert_eq!(phone.text("tmp/args"), flags.join("\0") + "\0m.js\0");
    assert!(log.contains("Stdout (#1):\nA: 5\nMaxMemory: Unsupported\n"), "{log}");
    phone.assert_as_it_was();
}

#[test]
fn a_failing_run_fails_and_each_attempt_leaves_its_logcat() {
    let Some(phone) = Phone::get() else { return };
    phone.write(
        "system/bin/logcat",
        "#!/bin/sh\nif [ $1 = -c ]; then : >/tmp/log; else echo \"$*\"; cat /tmp/log; fi",
    );
    let main =
        format!("{COUNT}echo call $n >>/tmp/log; case $n in 1) exit 3;; 5|7) kill -SEGV $$;; esac");
    let desk = android_desk(&main, json!({"retry_count": 1}));
    let flags = "--extra-flags-secondary= --order fixed --dump-logcats-to 'my logs'";
    desk.measure(flags)
        .failed_with("crashed with exit code 3")
        .failed_with("was killed by signal 11");
    assert_eq!(desk.values("r.json"), json!({"S/A": [3.0]}));
    assert_eq!(
        desk.text("my logs/logcat-S-#1.log"),
        "-d -v threadtime\ncall 1\n-d -v threadtime\ncall 3\n"
    );
    assert!(desk.text("my logs/logcat-S-#2-secondary.log").ends_with("call 8\n"));
    assert_eq!(fs::read_dir(desk.path.join("my logs")).unwrap().count(), 4);
    phone.assert_as_it_was();
}

#[test]
fn a_time_out_ends_the_benchmark_and_its_children_before_the_next_run() {
    let Some(phone) = Phone::get() else { return };
    let check = "[ $n != 3 ] || for p in $(cat /tmp/child /tmp/daemon /tmp/engine); do
        grep State /proc/$p/status; done >/tmp/states\n";
    let desk =
        android_desk(&format!("{COUNT}{check}{HANG}"), json!({"run_count": 3, "timeout": 3}));
    desk.measure("").failed_with("timed out after 3s");
    assert_eq!(desk.values("r.json"), json!({"S/A": [1.0, 3.0]}));
    assert!(phone.path("tmp/states").exists() && !phone.text("tmp/states").contains("sleeping"));
    assert_all_ended(&phone);
    phone.assert_as_it_was();
}

#[test]
fn a_run_ends_with_its_benchmark_whatever_that_leaves_behind() {
    let Some(phone) = Phone::get() else { return };
    let leaves = HANG.replace("engine; sleep 60", "engine");
    let desk = android_desk(&format!("{COUNT}{leaves}"), json!({"timeout": 30}));
    desk.measure("").worked();
    assert_eq!(desk.values("r.json"), json!({"S/A": [1.0, 2.0]}));
    assert_all_ended(&phone);
}

#[test]
fn a_signal_puts_the_device_back_and_a_journal_goes_on() {
    let Some(phone) = Phone::get() else { return };
    for signal in ["-INT", "-TERM"] {
        let (desk, tool) = hanging(&phone, "--journal j");
        let busy = desk.run("--d8-path d8 s.json");
        assert!(
            busy.code == Some(87) && busy.stderr.contains("another run-perf is using the device")
        );
        Command::new("kill").args([signal, &tool.id().to_string()]).status().unwrap();
        assert_eq!((finish(tool).code, desk.values("r.json")), (Some(87), json!({"S/A": [1.0]})));
        assert_all_ended(&phone);
        phone.assert_as_it_was();
        desk.measure("--journal j --resume").worked();
        assert_eq!(desk.values("r.json"), json!({"S/A": [1.0, 3.0, 4.0]}));
    }
}

#[test]
fn after_a_kill_the_next_run_or_restore_puts_the_device_back() {
    let Some(phone) = Phone::get() else { return };
    for next in [MEASURE, "restore --android"] {
        let (desk, mut tool) = hanging(&phone, "");
        tool.kill().and_then(|()| tool.wait()).unwrap();
        assert_ends(&phone.path("tmp/child"));
        assert_ne!(phone.governors(), OWN_GOVERNORS);
        desk.run(next).worked();
        assert_all_ended(&phone);
        phone.assert_as_it_was();
    }
}

#[test]
fn a_stored_claim_of_version_1_is_put_back_unless_the_device_has_restarted() {
    let Some(phone) = Phone::get() else { return };
    let desk = Desk::new();
    for (boot, governors) in [("later", OWN_GOVERNORS), ("b00t", "ondemand userspace fixed")] {
        phone.write("proc/sys/kernel/random/boot_id", boot);
        phone.write(
            "data/local/tmp/v8/.run-perf",
            "1 RUN_PERF_00000000000000AB b00t 0=ondemand,1=userspace /gone/a b\n",
        );
        assert_eq!(
            desk.run("restore -d emulator-5554").worked().stdout,
            "Put the device emulator-5554 back as it was.\n"
        );
        assert_eq!(phone.governors(), governors);
    }
    assert_eq!(desk.run("restore --android").worked().stdout, "Nothing to put back.\n");
}

#[test]
fn a_daemon_that_dies_in_mid_run_yields_no_result() {
    let Some(phone) = Phone::get() else { return };
    let (desk, tool) = hanging(&phone, "--device-wait 1");
    phone.signal_daemon("-KILL");
    assert_eq!((finish(tool).code, desk.values("r.json")), (Some(87), json!({"S/A": [1.0]})));
    let errors = desk.json("r.json")["errors"].to_string();
    assert!(
        errors.contains("lost the device") && errors.contains("run-perf restore --device"),
        "{errors}"
    );

    Command::new(phone.path("start-adbd")).status().unwrap();
    Command::new("timeout").args(["30", "adb", "wait-for-device"]).status().unwrap();
    desk.run("restore --android").worked();
    assert_all_ended(&phone);
    phone.assert_as_it_was();
}

#[test]
fn a_device_that_returns_has_its_run_again() {
    let Some(phone) = Phone::get() else { return };
    let (desk, tool) = hanging(&phone, "--device-wait 30");
    phone.signal_daemon("-KILL");
    assert_ends(&phone.path("adbd.pid"));
    Command::new(phone.path("start-adbd")).status().unwrap();
    assert!(finish(tool).worked().stderr.contains("it answers again"));
    assert_eq!(desk.values("r.json"), json!({"S/A": [1.0, 3.0, 4.0]}));
    assert_all_ended(&phone);
    phone.assert_as_it_was();
}

#[test]
fn a_device_that_restarts_between_runs_is_tuned_again() {
    let Some(phone) = Phone::get() else { return };
    phone.write("proc/sys/kernel/random/boot_id", "first");
    let main = "f=/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor; echo A: $(grep -c performance $f)
        grep -q second /proc/sys/kernel/random/boot_id && exit
        echo second >/proc/sys/kernel/random/boot_id; echo schedutil >$f; echo powersave >${f/cpu0/cpu1}";
    let desk = android_desk(main, json!({}));
    assert!(desk.measure("").worked().stderr.contains("set up afresh"));
    assert_eq!(desk.values("r.json"), json!({"S/A": [1.0, 1.0]}));
    phone.assert_as_it_was();
}

#[test]
fn a_daemon_that_freezes_at_any_call_is_given_up() {
    let Some(phone) = Phone::get() else { return };
    let desk = android_desk("echo A: 1", json!({}));
    desk.write("adb", "#!/bin/sh\ncase \"$*\" in *\"$AT\"*) kill -STOP $(cat $DEVICE_ROOT/adbd.pid);; esac; exec adb \"$@\"");
    for call in [" push ", "drop_caches", "left="] {
        let mut command = desk.command(&format!("{MEASURE} --adb ./adb --device-wait 1"));
        let stopped = Finished::of(command.env("AT", call));
        assert!(
            stopped.code == Some(87) && stopped.stderr.contains("it is gone"),
            "{}",
            stopped.stderr
        );
        phone.signal_daemon("-CONT");
    }
}

#[test]
fn a_run_that_is_beaten_to_the_device_changes_none_of_its_files() {
    let Some(phone) = Phone::get() else { return };
    let desk = android_desk("echo A: 1", json!({}));
    let rival = "mkdir -p $d/bin; echo rival >$d/bin/d8; echo '1 RUN_PERF_1 -  x' >$d/.run-perf";
    desk.write("adb", format!("#!/bin/sh\nd=$DEVICE_ROOT/data/local/tmp/v8; case \"$*\" in *\"$AT\"*) {rival};; esac; exec adb \"$@\""));
    for call in ["set -C", " push "] {
        let refused = Finished::of(desk.command(&format!("{MEASURE} --adb ./adb")).env("AT", call));
        assert!(
            refused.code == Some(87) && refused.stderr.contains("another run-perf"),
            "{}",
            refused.stderr
        );
        assert_eq!(phone.text("data/local/tmp/v8/bin/d8"), "rival\n");
        fs::remove_dir_all(phone.path("data/local/tmp/v8")).unwrap();
    }
}

#[test]
fn files_that_would_be_confused_and_runs_that_cannot_start_are_errors() {
    let Some(phone) = Phone::get() else { return };
    let refusal =
        |desk: &Desk| Some(desk.measure("")).filter(|it| it.code == Some(87)).unwrap().stderr;
    let desk = android_desk("", json!({"resources": ["x", "link/../x"]}));
    ["x", "real/x", "real/sub/y"].iter().for_each(|name| desk.write(name, name));
    std::os::unix::fs::symlink("real/sub", desk.path.join("link")).unwrap();
    assert!(refusal(&desk).contains("would be one file on the device"));
    assert!(
        refusal(&android_desk("", json!({"flags": ["a".repeat(70_000)]})))
            .contains("cannot start the benchmark")
    );
    phone.assert_as_it_was();

    let far = android_desk("echo A: 1", json!({}));
    let desk = android_desk("", json!({"main": far.path.join("m.js")}));
    desk.write("d8", "#!/bin/sh\n. \"$1\"");
    desk.measure("").worked();
    phone.write("system/bin/rm", "#!/bin/sh\necho rm: Permission denied; exit 1");
    assert!(refusal(&desk).contains("cannot prepare the device: rm: Permission denied"));
}

#[test]
fn staging_and_runs_take_few_calls_and_a_missing_resource_comes_first() {
    let Some(phone) = Phone::get() else { return };
    let resources: Vec<_> = (0..500).map(|it| format!("{}/{it}.js", it % 50)).collect();
    let desk = android_desk(COUNT, json!({"resources": resources}));
    // On a busy machine a slow call brings a question whether the device is there, which is not counted.
    let count = r#"case "$*" in *'( true )'*) ;; *) echo "$1 $3" >>calls;; esac"#;
    desk.write("adb", format!("#!/bin/sh\n{count}; exec adb \"$@\""));
    resources[1..].iter().for_each(|name| desk.write(name, ""));
    let refused = desk.measure("");
    assert!(
        refused.code == Some(87) && refused.stderr.contains("0/0.js: No such file"),
        "{}",
        refused.stderr
    );
    assert_eq!(phone.text("tmp/calls"), "");

    desk.write(&resources[0], "");
    let calls = |flags| {
        desk.write("calls", "");
        desk.measure(&format!("--adb ./adb {flags}")).worked();
        desk.text("calls").lines().count()
    };
    assert_eq!(["--run-count 1", "--run-count 6", "--dry-run"].map(calls), [9, 14, 0]);
    phone.write("sys/class/thermal/thermal_zone0/temp", "30000");
    assert_eq!(calls("--run-count 6 --max-temperature 35"), 20);
    phone.assert_as_it_was();
}

#[test]
fn a_run_waits_for_the_device_to_cool() {
    let Some(phone) = Phone::get() else { return };
    let desk = android_desk("echo A: 1$(cat /sys/class/power_supply/battery/temp 2>&-)", json!({}));
    assert!(
        desk.measure("--max-temperature 35").worked().stderr.contains("reports no temperature")
    );

    phone.write("sys/class/power_supply/battery/temp", "412");
    let log = fs::File::create(phone.path("tmp/said")).unwrap();
    let mut tool =
        desk.command(&format!("{MEASURE} -q --max-temperature 35")).stderr(log).spawn().unwrap();
    wait_for_text(&phone.path("tmp/said"), "to cool");
    phone.write("tmp/cooler", "350");
    fs::rename(phone.path("tmp/cooler"), phone.path("sys/class/power_supply/battery/temp"))
        .unwrap();
    assert!(
        tool.wait().unwrap().success()
            && phone.text("tmp/said").contains("to cool from 41.2 °C at battery")
    );
    assert_eq!(desk.values("r.json"), json!({"S/A": [1350.0, 1350.0]}));
}

#[test]
fn with_no_root_it_warns_and_runs_untuned() {
    let Some(phone) = Phone::get() else { return };
    phone.write("system/bin/id", "#!/bin/sh\necho 2000");
    let desk = android_desk(
        "echo A: $(grep -c performance /sys/devices/system/cpu/cpu0/cpufreq/scaling_governor)",
        json!({}),
    );
    desk.write(
        "adb",
        "#!/bin/sh\n[ \"$3\" != root ] || { echo restarting adbd as root; exit; }; exec adb \"$@\"",
    );
    assert!(desk.measure("--adb ./adb").worked().stderr.contains("gives no root"));
    assert_eq!(
        (desk.values("r.json"), &*phone.text("proc/sys/vm/drop_caches")),
        (json!({"S/A": [0.0, 0.0]}), "")
    );
    let report = desk.run("doctor --android --format json").worked().report();
    assert!(report["findings"][0]["help"].as_str().unwrap().contains("only with root"));
    assert!(
        report["device"] == "emulator-5554" && report["noise"]["mean_seconds"].as_f64() > Some(0.0)
    );
    phone.assert_as_it_was();
}

#[test]
fn an_old_device_that_always_returns_0_and_writes_crlf_is_understood() {
    let Some(phone) = Phone::get() else { return };
    phone.write("system/bin/id", "#!/bin/sh\necho 'uid=0(root) gid=0(root)'");
    let desk = android_desk(
        &format!("{COUNT}[ $n != 2 ] || exit 9"),
        json!({"run_count": 3, "results_regexp": "^%s: (\\d)$"}),
    );
    desk.write("adb", "#!/bin/sh\n[ \"$3\" = shell ] || exec adb \"$@\"\n[ ${#5} -lt 4000 ] && adb shell -tt -n \"$5\"; exit 0");
    assert!(
        !desk.measure("--adb ./adb").failed_with("exited with code 9").stderr.contains("no root")
    );
    assert_eq!(desk.values("r.json"), json!({"S/A": [1.0, 3.0]}));
    phone.assert_as_it_was();
}

#[test]
fn each_trouble_in_choosing_a_device_says_what_to_do() {
    let desk = android_desk("", json!({}));
    desk.write(
        "adb",
        "#!/bin/sh\nprintf \"* daemon started\\nList of devices attached\\n$LIST\\n\"",
    );
    let cases = [
        ("", "", "", "no device; connect one"),
        ("a\\tdevice\\r\\nb\\tdevice", "", "", "several devices: a, b; choose one with --device"),
        ("a\\tunauthorized", "", "", "accept its prompt"),
        ("a\\tdevice\\nb\\toffline", "", "b", "the device b is not ready: adb says \"offline\""),
        ("a\\tdevice\\nb\\toffline", "-d c", "b", "no device c, only a, b"),
        ("", "--adb absent", "", "--adb absent is not a program"),
        ("", "--measure", "", "--measure does not work with an Android build"),
    ];
    for (list, flags, serial, message) in cases {
        let mut command = desk.command(&format!("{MEASURE} --adb ./adb {flags}"));
        let refused = Finished::of(command.env("LIST", list).env("ANDROID_SERIAL", serial));
        assert!(refused.code == Some(87) && refused.stderr.contains(message), "{}", refused.stderr);
    }
}
