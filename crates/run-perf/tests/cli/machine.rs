//! `--cpu-governor`, `restore` and `doctor`, on a folder that stands in for `/sys`.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use test_rig::wait_for_pid;

use crate::desk::{Desk, Finished, MEASURE};

const CPUS: &str = "root/sys/devices/system/cpu";
const STATE: &str = "root/run/run-perf/governors.json";
const TUNED: &str = "--system-root root --cpu-governor performance";
/// CPUs 2 and 3 are absent. 5 and 6 are offline, and 5 has kept its folder.
const OWN: [(u32, &str); 5] =
    [(0, "schedutil"), (1, "powersave"), (4, "performance"), (5, "stale"), (10, "ondemand")];

fn file(cpu: u32) -> String {
    format!("{CPUS}/cpu{cpu}/cpufreq/scaling_governor")
}

fn machine(flags: &[String]) -> Desk {
    let desk = Desk::with_suite(
        json!({"run_count": 1, "flags": ([flags, &["--print=A: 1".into()]].concat())}),
    );
    for (cpu, name) in OWN {
        desk.write(&file(cpu), format!("{name}\n"));
        desk.write(
            &format!("{CPUS}/cpu{cpu}/cpufreq/scaling_available_governors"),
            "performance powersave \n",
        );
    }
    desk.write(&format!("{CPUS}/online"), "0-1,4,10\n");
    desk.write(&format!("{CPUS}/cpu6/online"), "0\n");
    desk
}

#[track_caller]
fn assert_as_it_was(desk: &Desk) {
    assert_eq!(OWN.map(|(cpu, _)| desk.text(&file(cpu))), OWN.map(|(_, name)| format!("{name}\n")));
    assert!(!desk.has(STATE));
}

fn start(desk: &Desk) -> Child {
    desk.command(&format!("{MEASURE} {TUNED}"))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// CPU 1's governor as a pipe, so that the test answers each access as a kernel would, when it likes.
struct Kernel<'a> {
    desk: &'a Desk,
    governor: String,
}

impl<'a> Kernel<'a> {
    fn new(desk: &'a Desk) -> Self {
        let kernel = Self { desk, governor: desk.text(&file(1)) };
        kernel.renew();
        kernel
    }

    /// A new pipe for each access keeps one from running into the next.
    fn renew(&self) {
        let new = self.desk.path.join("pipe");
        assert!(Command::new("mkfifo").arg(&new).status().unwrap().success());
        fs::rename(new, self.desk.path.join(file(1))).unwrap();
    }

    /// `r` answers a read, `w` takes a write, and `i` ignores one. `meanwhile` runs during the last.
    fn serve(&mut self, accesses: &str, meanwhile: impl FnOnce()) {
        let mut meanwhile = Some(meanwhile);
        for (index, access) in accesses.char_indices() {
            let path = self.desk.path.join(file(1));
            let mut pipe =
                File::options().write(access == 'r').read(access != 'r').open(path).unwrap();
            if access == 'r' {
                self.renew();
            }
            meanwhile.take_if(|_| index + 1 == accesses.len()).into_iter().for_each(|it| it());
            match access {
                'r' => _ = pipe.write_all(self.governor.as_bytes()),
                _ => {
                    let mut written = String::new();
                    pipe.read_to_string(&mut written).unwrap();
                    self.governor = if access == 'w' { written } else { self.governor.clone() };
                }
            }
        }
    }

    fn become_a_file(self) {
        self.desk.write("plain", &self.governor);
        fs::rename(self.desk.path.join("plain"), self.desk.path.join(file(1))).unwrap();
    }
}

#[test]
fn each_online_cpu_is_set_and_gets_its_own_governor_back() {
    let desk = machine(&OWN.map(|(cpu, _)| format!("--show={}", file(cpu))));
    let log = desk.measure(TUNED).worked().stderr.replace("\n\n", "\n");
    assert!(log.contains("performance\nperformance\nperformance\nstale\nperformance\n"), "{log}");
    assert_as_it_was(&desk);
    desk.measure(&format!("{TUNED} --dry-run")).worked();
    for (flags, message) in [
        ("--cpu-governor fast", "CPU 0 has no governor \"fast\"; it offers performance, powersave"),
        ("--system-root none", "no CPU has a governor"),
    ] {
        let refused = desk.measure(&format!("{TUNED} {flags}"));
        assert!(refused.code == Some(87) && refused.stderr.contains(message), "{}", refused.stderr);
    }
    assert_as_it_was(&desk);
}

#[test]
fn a_write_that_fails_half_way_is_undone() {
    let desk = machine(&["--log=calls".into()]);
    let (mut kernel, tool) = (Kernel::new(&desk), start(&desk));
    kernel.serve("rrir", || assert_eq!(desk.text(&file(0)), "performance\n"));
    kernel.serve("r", || {});
    let refused = Finished::from(tool.wait_with_output().unwrap());
    assert!(
        refused.code == Some(87)
            && refused.stderr.contains("to performance: it is powersave instead")
    );
    kernel.become_a_file();
    assert_as_it_was(&desk);
    assert!(!desk.has("calls"));
}

#[test]
fn a_governor_that_will_not_go_back_is_an_error_and_can_be_tried_again() {
    let desk = machine(&[]);
    let (mut kernel, tool) = (Kernel::new(&desk), start(&desk));
    kernel.serve("rrwrrrir", || {});
    let finished = Finished::from(tool.wait_with_output().unwrap());
    assert!(
        finished.code == Some(87) && finished.stderr.contains("`run-perf restore` tries again")
    );
    assert_eq!(
        (desk.values("r.json"), &*desk.text(&file(10))),
        (json!({"S/A": [1.0]}), "ondemand\n")
    );
    kernel.become_a_file();
    assert_eq!(
        desk.run("restore --system-root root").worked().stdout,
        "Put back the governors of 4 CPUs.\n"
    );
    assert_as_it_was(&desk);
}

#[test]
fn the_governors_come_back_after_any_signal_at_any_stage() {
    // Two looks, the setting and its check, a look for the results, then a look, the putting back and its check.
    const ACCESSES: &str = "rrwrrrwr";
    const IN_THE_RUN: usize = 0;
    let hang_up = Some(Signal::HUP).filter(|signal| !supervise::is_signal_ignored(signal.as_raw()));
    for signal in [Signal::INT, Signal::TERM, Signal::KILL].into_iter().chain(hang_up) {
        for stage in [1, 2, 4, IN_THE_RUN, 6, 8] {
            let desk = machine(
                &["--pid=engine", "--hang"].map(String::from)
                    [..if stage == IN_THE_RUN { 2 } else { 0 }],
            );
            let (mut kernel, mut tool) = (Kernel::new(&desk), start(&desk));
            let send = || kill_process(Pid::from_child(&tool), signal).unwrap();
            let (before, after) = ACCESSES.split_at(if stage == IN_THE_RUN { 5 } else { stage });
            kernel.serve(before, || (stage != IN_THE_RUN).then(send).unwrap_or_default());
            if stage == IN_THE_RUN {
                wait_for_pid(&desk.path.join("engine"));
                assert!(desk.run("restore --system-root root").stderr.contains("is still running"));
                send();
            }
            kernel.serve(if signal == Signal::KILL { "" } else { after }, || {});
            tool.wait().unwrap();
            kernel.become_a_file();
            if signal == Signal::KILL {
                desk.write("s.json", r#"{"main": "m", "flags": ["--print=A: 1"], "run_count": 1, "results_regexp": "A: (.)"}"#);
                let next = [
                    "restore --system-root root".to_owned(),
                    format!("{MEASURE} --system-root root"),
                    format!("{MEASURE} {TUNED}"),
                ];
                desk.run(&next[stage % 3]).worked();
            }
            assert_as_it_was(&desk);
        }
    }
}

#[test]
fn the_stored_governors_of_version_1_are_put_back_and_a_later_versions_are_kept() {
    let desk = machine(&[]);
    desk.write(STATE, r#"{"version":2,"governors":{}}"#);
    assert!(
        desk.run("restore --system-root root").stderr.contains("from a later release")
            && desk.has(STATE)
    );
    desk.write(&file(10), "performance\n");
    desk.write(STATE, r#"{"version":1,"governors":{"0":"schedutil","10":"ondemand"}}"#);
    desk.run("restore --system-root root").worked();
    assert_as_it_was(&desk);
    assert_eq!(desk.run("restore --system-root root").worked().stdout, "Nothing to put back.\n");
}

#[test]
fn the_doctor_names_each_cause_and_what_helps() {
    let desk = machine(&[]);
    let files = [
        ("sys/devices/system/cpu/intel_pstate/no_turbo", "0", "1"),
        ("sys/devices/system/cpu/smt/active", "1", "0"),
        ("proc/loadavg", "3.10 1.00 0.50 2/99 7", "0.02 1.00 0.50 2/99 7"),
        ("sys/class/power_supply/BAT0/type", "Battery", "Battery"),
        ("sys/class/power_supply/BAT0/status", "Discharging", "Full"),
        ("sys/class/thermal/thermal_zone3/temp", "88000", "41000"),
        ("proc/cpuinfo", "processor: 0\nflags: fpu hypervisor", "flags: fpu"),
    ];
    files.iter().for_each(|(name, noisy, _)| desk.write(&format!("root/{name}"), noisy));
    let text = desk.run("doctor --system-root root").worked().stdout;
    let expected = [
        "Governor         noisy  ondemand, performance, powersave, schedutil\n",
        "--cpu-governor performance",
        "Load             noisy  3.10 on 4 CPUs\n",
        "88.0 °C at thermal_zone3",
        "--affinitize",
        "20 runs of a loop",
    ];
    assert!(
        expected.iter().all(|part| text.contains(part)) && text.matches(" noisy ").count() == 7,
        "{text}"
    );

    files.iter().for_each(|(name, _, quiet)| desk.write(&format!("root/{name}"), quiet));
    [0, 1, 10].into_iter().for_each(|cpu| desk.write(&file(cpu), "performance"));
    for (root, noisy) in [("root", json!(false)), ("none", json!(null))] {
        let report =
            desk.run(&format!("doctor --format json --system-root {root}")).worked().report();
        assert!(
            report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .all(|it| it["noisy"] == noisy && it["help"].is_null())
        );
    }
}
