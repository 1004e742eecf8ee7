//! The limits that take the whole tool, or a device.

use std::fs;
use std::time::Duration;

use platform_android::{Android, Options};
use serde_json::json;
use supervise::{CancelToken, Invocation, Platform, Staging};

use crate::desk::{Desk, Finished, MEASURE};
use crate::phone::{Phone, android_desk};

#[track_caller]
fn assert_stopped(finished: Finished, cause: &str) {
    assert!(finished.code == Some(87) && finished.stderr.contains(cause), "{}", finished.stderr);
}

#[test]
fn an_input_with_no_end_or_too_large() {
    let desk = Desk::with_suite(json!({}));
    let huge = fs::File::create(desk.path.join("huge.json")).unwrap();
    huge.set_len((1 << 30) + 1).unwrap();
    for (line, cause) in [
        ("--d8-path d8 /dev/zero", "/dev/zero is larger than the limit of 16777216 bytes"),
        ("compare huge.json huge.json", "huge.json is larger than the limit of 1073741824 bytes"),
        ("--d8-path d8 s.json --resume --journal /dev/zero", "/dev/zero: it is not a regular file"),
    ] {
        assert_stopped(desk.run(line), cause);
    }
}

#[test]
fn an_attempts_output() {
    let desk = Desk::with_suite(json!({"run_count": 1}));
    let printing = |bytes: usize| {
        desk.write("d8", format!("#!/bin/sh\necho A: 7; head -c {} /dev/zero >&2", bytes - 5));
        desk.measure("-q")
    };
    printing(256 << 20).worked();
    assert_eq!(desk.values("r.json"), json!({"S/A": [7.0]}));
    printing((256 << 20) + 1).failed_with("more than the limit of 268435456 bytes");
}

#[test]
fn losses_of_the_device_in_one_attempt() {
    let Some(phone) = Phone::get() else { return };
    let desk = android_desk("echo A: 1", json!({"run_count": 1}));
    // A lost call shows that the benchmark began, and never that it ended.
    let adb = r#"#!/bin/sh
        case "$*" in *drop_caches*)
            echo >>tries; [ $(wc -l <tries) -gt $LOSSES ] || { adb "$@" | grep :begin:; exit; }
        esac; exec adb "$@""#;
    desk.write("adb", adb);
    let losing = |losses: &str| {
        desk.write("tries", "");
        Finished::of(desk.command(&format!("{MEASURE} --adb ./adb")).env("LOSSES", losses))
    };
    losing("2").worked();
    assert_eq!(desk.values("r.json"), json!({"S/A": [1.0]}));
    assert_stopped(losing("3"), "lost the device emulator-5554 in each of 3 tries");
    phone.assert_as_it_was();
}

#[test]
fn the_wait_for_a_device_to_cool() {
    let Some(phone) = Phone::get() else { return };
    phone.write("sys/class/power_supply/battery/temp", "351");
    let (desk, cancel) = (android_desk("", json!({})), CancelToken::new());
    let mut options = Options::new("adb");
    assert_eq!(options.cooling_patience, Duration::from_secs(15 * 60));
    (options.max_temperature, options.cooling_patience) = (Some(35.0), Duration::from_millis(300));

    let (mut device, engine) =
        (Android::connect(options, &cancel, drop).unwrap(), desk.path.join("d8"));
    device.stage(&[Staging::new(engine.clone(), desk.path.clone(), Vec::new())], &cancel).unwrap();
    let error = device.run(&Invocation::new(engine, ["-"]), &cancel).unwrap_err().to_string();
    assert!(error.contains("still 35.1 °C") && error.contains("limit of 35 °C"), "{error}");
    device.restore().unwrap();
    phone.assert_as_it_was();
}

#[test]
fn the_name_in_a_logcats_file() {
    let Some(phone) = Phone::get() else { return };
    phone.write("system/bin/logcat", "#!/bin/sh\necho log");
    let most = "n".repeat(200);
    let desk = android_desk("echo A: 1", json!({"name": format!("{most}x"), "run_count": 1}));
    desk.measure("--dump-logcats-to logs").worked();
    assert_eq!(desk.text(&format!("logs/logcat-{most}-#1.log")), "log\n");
}

#[test]
fn markdown_fits_a_comment_and_a_page_stays_small() {
    let desk = Desk::new();
    for (name, slowest) in [("old.json", 1), ("new.json", 9)] {
        let trace = |number: u32| {
            let value = if number == 49_999 { slowest } else { 1 };
            json!({"graphs": ["Suite", format!("Trace{number}")], "units": "ms", "results": [value, value, value]})
        };
        desk.write(name, json!({"traces": Vec::from_iter((0..50_000).map(trace))}).to_string());
    }
    let markdown = desk.run("compare --paired --format markdown --html p old.json new.json").stdout;
    for (text, most) in [(markdown, 65_536), (desk.text("p"), 5_000_000)] {
        assert!(
            text.len() < most && text.contains("Trace49999") && text.contains("reports have all")
        );
    }
}
