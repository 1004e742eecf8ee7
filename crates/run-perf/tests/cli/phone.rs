//! A real adb daemon to stand for a phone.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};
use test_rig::{tool, write_executable};

use crate::desk::Desk;

/// The governors of CPUs 0, 1 and 4. The last offers no other.
pub(crate) const OWN_GOVERNORS: &str = "schedutil powersave fixed";
/// An engine that runs its main file as a shell script.
const D8: &str = "#!/bin/sh\nfor a; do case $a in *.js) . \"./$a\"; exit;; esac; done\n";

pub(crate) struct Phone {
    root: PathBuf,
}

impl Phone {
    /// Runs the calling test again inside `with-adbd`. Only that run gets the phone.
    pub(crate) fn get() -> Option<Self> {
        if let Some(root) = env::var_os("DEVICE_ROOT") {
            let phone = Self { root: root.into() };
            for (cpu, name) in [0, 1, 4].into_iter().zip(OWN_GOVERNORS.split(' ')) {
                let folder = format!("sys/devices/system/cpu/cpu{cpu}/cpufreq");
                let offered = if cpu == 4 { name } else { "powersave performance schedutil" };
                phone.write(&format!("{folder}/scaling_governor"), &format!("{name}\n"));
                phone.write(&format!("{folder}/scaling_available_governors"), offered);
            }
            return Some(phone);
        }
        ["adb", "ip", "mksh", "toybox"].into_iter().try_for_each(|name| tool(name).map(drop))?;
        test_rig::run_again_inside("android/with-adbd");
        None
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        // It may be a link to toybox.
        let _ = fs::remove_file(self.path(path));
        write_executable(&self.path(path), text);
    }

    pub(crate) fn text(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    pub(crate) fn governors(&self) -> String {
        let of =
            |cpu| self.text(&format!("sys/devices/system/cpu/cpu{cpu}/cpufreq/scaling_governor"));
        [0, 1, 4].map(of).concat().trim().replace('\n', " ")
    }

    #[track_caller]
    pub(crate) fn assert_as_it_was(&self) {
        assert_eq!(self.governors(), OWN_GOVERNORS);
        assert_eq!(fs::read_dir(self.path("data/local/tmp")).unwrap().count(), 0);
    }

    pub(crate) fn signal_daemon(&self, signal: &str) {
        assert!(
            Command::new("kill")
                .args([signal, self.text("adbd.pid").trim()])
                .status()
                .unwrap()
                .success()
        );
    }
}

/// Has an Android `d8`, a suite `s.json` with `changes` laid over it, and `main` as its `m.js`.
pub(crate) fn android_desk(main: &str, changes: Value) -> Desk {
    let mut suite = json!({"flags": []});
    suite.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let desk = Desk::with_suite(suite);
    add_build(&desk, "".as_ref());
    desk.write("m.js", main);
    desk
}

pub(crate) fn add_build(desk: &Desk, folder: &Path) {
    write_executable(&desk.path.join(folder).join("d8"), D8);
    write_executable(
        &desk.path.join(folder).join("v8_build_config.json"),
        r#"{"is_android": true}"#,
    );
}
