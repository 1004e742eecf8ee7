//! Settings as a real child sees them. None reaches beyond that child.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

use std::time::SystemTime;

use platform_desktop::{CpuList, Desktop, Tuning, TuningError};
use supervise::{CancelToken, Invocation, Platform};

/// One of a child's own files under `/proc`, which must not depend on how the child is started.
fn seen_by_child<T: PartialEq + std::fmt::Debug>(
    desktop: &mut Desktop,
    file: &str,
    read: fn(&str) -> T,
) -> T {
    let [plain, measured] = [false, true].map(|measure_memory| {
        let mut invocation = Invocation::new("cat", [format!("/proc/self/{file}")]);
        invocation.measure_memory = measure_memory;
        read(
            str::from_utf8(&desktop.run(&invocation, &CancelToken::new()).unwrap().stdout).unwrap(),
        )
    });
    assert_eq!(plain, measured);
    plain
}

fn cpus(desktop: &mut Desktop) -> CpuList {
    seen_by_child(desktop, "status", |status| {
        status
            .lines()
            .find_map(|line| line.strip_prefix("Cpus_allowed_list:"))
            .unwrap()
            .parse()
            .unwrap()
    })
}

fn tuned(change: impl FnOnce(&mut Tuning)) -> Result<Desktop, TuningError> {
    let mut tuning = Tuning::default();
    change(&mut tuning);
    Desktop::new(tuning)
}

#[test]
fn cpu_lists_parse() {
    assert_eq!(Vec::from_iter("4-5, 0,1\n".parse::<CpuList>().unwrap().iter()), [0, 1, 4, 5]);
    for bad in ["", "-1", "2-1", "0,", "0x3", "1024", "0-99999999999"] {
        assert!(bad.parse::<CpuList>().is_err(), "{bad}");
    }
}

#[test]
fn affinity_reaches_the_child_alone() {
    let all = cpus(&mut Desktop::default());
    let last: CpuList = all.iter().last().unwrap().to_string().parse().unwrap();
    assert_eq!(cpus(&mut tuned(|tuning| tuning.affinity = Some(last.clone())).unwrap()), last);
    assert_eq!(cpus(&mut Desktop::default()), all);
}

#[test]
fn one_unavailable_core_in_a_list_is_refused() {
    let first = cpus(&mut Desktop::default()).iter().next().unwrap();
    let refusal = tuned(|tuning| tuning.affinity = format!("{first},1023").parse().ok());
    assert!(matches!(refusal, Err(TuningError::UnavailableCpu(1023))));
}

#[test]
fn priority_reaches_the_child_alone_or_is_refused() {
    let nice = |desktop: &mut Desktop| {
        seen_by_child(desktop, "stat", |stat| stat.split(' ').nth(18).unwrap().to_owned())
    };
    let before = nice(&mut Desktop::default());
    match tuned(|tuning| tuning.prioritize = true) {
        Ok(mut desktop) => assert_eq!(nice(&mut desktop), "-20"),
        Err(error) => assert!(error.to_string().contains("CAP_SYS_NICE")),
    }
    assert_eq!(nice(&mut Desktop::default()), before);
}

#[test]
fn aslr_is_off_for_the_child_alone_or_that_is_refused() {
    let personality = |desktop: &mut Desktop| {
        seen_by_child(desktop, "personality", |text| u32::from_str_radix(text.trim(), 16).unwrap())
    };
    let before = personality(&mut Desktop::default());
    match tuned(|tuning| tuning.no_aslr = true) {
        Ok(mut desktop) => assert_eq!(personality(&mut desktop), before | 0x40000),
        Err(error) => assert!(matches!(error, TuningError::Aslr(_))),
    }
    assert_eq!(personality(&mut Desktop::default()), before);
}

#[test]
fn the_machine_started_in_the_past() {
    let boot = platform_desktop::boot_time().unwrap();
    assert!(SystemTime::UNIX_EPOCH < boot && boot < SystemTime::now());
}
