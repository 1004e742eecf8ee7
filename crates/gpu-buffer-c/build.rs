//! Gives the shared library its SONAME.

use std::env;
use std::path::PathBuf;

/// The number goes up when a program that is already linked would stop working.
const SONAME: &str = "libgpu_buffer_c.so.0";

#[allow(clippy::disallowed_methods, reason = "Cargo speaks through the environment")]
fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return;
    }
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{SONAME}");

    // A program that is linked in Cargo's folder looks for that name there.
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    if let Some(build) = out.ancestors().find(|folder| folder.ends_with("build")) {
        #[cfg(unix)]
        let _ = std::os::unix::fs::symlink("libgpu_buffer_c.so", build.with_file_name(SONAME));
        #[cfg(not(unix))]
        let _ = build;
    }
}
