//! From flags to a device, and what cannot go with one.

use anyhow::{Context, Result, bail};
use cli_support::{Level, say};
use platform_android::{Android, Notice, Options};
use suite_runner::Schedule;
use supervise::CancelToken;

use crate::flags::{AndroidFlags, DeviceFlags, RunFlags};
use crate::settings::{self, find_tool, given};

/// Until a device is staged there is nothing to undo, so a signal may end the process at once.
pub(crate) fn connect(flags: &DeviceFlags, for_runs: Option<&AndroidFlags>) -> Result<Android> {
    let adb = match &flags.adb {
        Some(path) => {
            find_tool(path).with_context(|| format!("--adb {} is not a program", path.display()))?
        }
        None => find_tool("adb".as_ref())
            .context("there is no adb on PATH; install Android's platform tools, or give --adb")?,
    };
    let mut options = Options::new(adb);
    let serial = given(&flags.device).map(|it| it.to_string_lossy().into_owned());
    (options.serial, options.patience) =
        (serial.or_else(settings::android_serial), flags.device_wait);
    options.logcat_folder = for_runs.and_then(|it| given(&it.dump_logcats_to)).map(Into::into);
    options.max_temperature = for_runs.and_then(|it| it.max_temperature);
    let show = |notice: Notice| {
        let level = if matches!(notice, Notice::Cooling(_)) { Level::Note } else { Level::Warning };
        say(level, &notice.to_string());
    };
    Ok(Android::connect(options, &CancelToken::new(), show)?)
}

/// A warning for each flag that means nothing for this kind of build.
pub(crate) fn idle_flags(flags: &RunFlags, is_android: bool) -> Result<Vec<String>> {
    let (android, session) = (&flags.android, &flags.session);
    let (idle, reason) = if is_android {
        let local = [
            ("--measure", session.measure),
            ("--count", session.count.is_some()),
            ("--why", session.why),
            ("--folder", !session.sides.folder.is_empty()),
            ("--d8-compat", flags.d8_compat),
        ];
        if let Some((flag, _)) = local.iter().find(|it| it.1) {
            bail!("{flag} does not work with an Android build");
        }
        let idle = [
            ("--affinitize", session.affinitize.is_some()),
            ("--prioritize", session.prioritize),
            ("--noaslr", session.noaslr),
            ("--cpu-governor", session.cpu_governor.is_some()),
        ];
        (idle.to_vec(), "this is an Android build, so it runs on a device")
    } else {
        let idle = [
            ("--device", given(&android.device.device).is_some()),
            ("--adb", android.device.adb.is_some()),
            ("--dump-logcats-to", given(&android.dump_logcats_to).is_some()),
            ("--max-temperature", android.max_temperature.is_some()),
        ];
        (idle.to_vec(), "this is not an Android build, so it runs on this machine")
    };
    Ok(idle
        .iter()
        .filter(|it| it.1)
        .map(|(flag, _)| format!("{flag} has no effect: {reason}"))
        .collect())
}

pub(crate) fn refuse_scripts(schedule: &Schedule) -> Result<()> {
    match schedule
        .jobs()
        .filter_map(|job| job.runnable.as_ref()?.binary.as_ref())
        .find(|it| it.value.ends_with(".py"))
    {
        Some(script) => {
            bail!("the binary {} needs Python, which a device does not have", script.value)
        }
        None => Ok(()),
    }
}
