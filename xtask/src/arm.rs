//! gpu-buffer's tests on aarch64, under qemu. That checks the code for Arm, but not its weaker ordering.

use std::env;

use anyhow::{Context, Result};

use crate::targets::{self, VERSION};
use crate::test_tools::{self, conda_create};
use crate::workspace::{find_tool, run, tools_folder};

const TARGET: &str = "aarch64-unknown-linux-gnu";
const LINKER: &str = "aarch64-linux-gnu-gcc";
/// qemu 7.2 cannot start a thread in a forked child. It shows its own process in `/proc`, and it takes
/// the advice to wipe memory in a fork without following it.
const SKIPPED: [&str; 3] = ["a_forked_child", "an_idle_callback_thread", "no_write_allocates"];

pub(crate) fn test() -> Result<()> {
    for tool in ["qemu-aarch64", LINKER] {
        find_tool(tool)
            .context("this needs qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross")?;
    }
    let own = tools_folder().join(format!("rust-{VERSION}-arm"));
    let prefix = env::var_os("PERFWRIGHT_ARM_RUST").map_or(own.clone(), Into::into);
    if prefix == own && !own.join("lib/rustlib").join(TARGET).is_dir() {
        conda_create(&own, &[format!("rust={VERSION}"), format!("rust-std-{TARGET}={VERSION}")])
            .with_context(|| format!("name a Rust with {TARGET} in PERFWRIGHT_ARM_RUST"))?;
    }

    let mut test = targets::cargo_in(&prefix, "arm", "test --locked --tests --package gpu-buffer")?;
    test.args([
        "--package",
        "gpu-trace",
        "--config",
        "profile.dev.opt-level=1",
        "--target",
        TARGET,
    ]);
    test.arg("--").args(SKIPPED.into_iter().flat_map(|name| ["--skip", name]));
    test.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", LINKER);
    test.env(
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER",
        "qemu-aarch64 -L /usr/aarch64-linux-gnu",
    );
    run(test.envs(test_tools::perfetto()))
}
