//! gpu-buffer's tests under ThreadSanitizer, with a standard library that is built for it too.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::workspace::{cargo, command, printed, root, run};

const LIBRARY: &str = "lib/rustlib/src/rust/library";

/// `prefix` holds `rust-src` of the compiler's own version, if the toolchain does not.
pub(crate) fn threads(prefix: Option<&Path>) -> Result<()> {
    let prefix =
        prefix.map_or_else(|| rustc_prints("sysroot").map(PathBuf::from), |it| Ok(it.into()))?;
    let source = std::path::absolute(prefix.join(LIBRARY))?;
    ensure!(
        source.is_dir(),
        "{} is missing: run `rustup component add rust-src`, or give --rust-src",
        source.display()
    );
    let mut test = cargo("test -Zbuild-std --locked --tests --package gpu-buffer");
    test.args(["--package", "gpu-trace", "--target"]).envs(crate::test_tools::perfetto());
    test.arg(rustc_prints("host-tuple")?).arg("--target-dir").arg(root().join("target/tsan"));
    // The sanitizer cannot start a thread in a forked child.
    test.args(["--", "--skip", "a_forked_child"]);
    test.env("RUSTC_BOOTSTRAP", "1").env("__CARGO_TESTS_ONLY_SRC_ROOT", source);
    run(test
        .env("RUSTFLAGS", "-Zsanitizer=thread -Copt-level=1")
        .env("TSAN_OPTIONS", "halt_on_error=1"))
}

fn rustc_prints(what: &str) -> Result<String> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    printed(command(rustc).args(["--print", what]))
}
