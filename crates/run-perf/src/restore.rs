//! Putting back what a killed run left set: `run-perf restore`, and the start of every run.

use std::path::Path;

use anyhow::{Result, ensure};
use cli_support::{print, warn};
use display_text::counted;
use platform_desktop::{GovernorError, Governors};

use crate::android;
use crate::exit::Exit;
use crate::flags::TargetFlags;

pub(crate) fn restore(flags: &TargetFlags) -> Result<Exit> {
    let done = match flags.device() {
        Some(flags) => {
            let mut device = android::connect(flags, None)?;
            device
                .recover()?
                .then(|| format!("Put the device {} back as it was.\n", device.serial()))
        }
        None => {
            ensure!(flags.system_root.is_dir(), "{} is not a folder", flags.system_root.display());
            let count = Governors::new(&flags.system_root).recover()?.len();
            (count > 0).then(|| format!("Put back the governors of {}.\n", counted(count, "CPU")))
        }
    };
    print(done.as_deref().unwrap_or("Nothing to put back.\n"))?;
    Ok(Exit::Fine)
}

/// A run can go on whatever comes of this.
pub(crate) fn before_a_run(system_root: &Path) {
    match Governors::new(system_root).recover() {
        Ok(put_back) if put_back.is_empty() => {}
        Ok(_) => warn("a killed run had left the CPU governors set; they are put back"),
        Err(GovernorError::Busy) => {
            warn("another run-perf has set the governors and is still running, which adds noise")
        }
        Err(error) => warn(&format!("a killed run left the CPU governors set: {error}")),
    }
}
