//! Installs gpu-buffer for C and C++: libraries, headers, and the files of CMake and pkg-config.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::workspace::{copy_into, root};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SONAME: &str = "libgpu_buffer_c.so.0";

/// `made` is the folder in which Cargo has built it.
pub(crate) fn install(made: &Path, prefix: &Path) -> Result<()> {
    let (source, libraries) = (root().join("crates/gpu-buffer-c"), prefix.join("lib"));
    let archive = if cfg!(target_env = "msvc") { "gpu_buffer_c.lib" } else { "libgpu_buffer_c.a" };
    copy_into(&made.join(archive), &libraries)?;

    // A running program may have the old one mapped, so that is replaced and not written to.
    let shared = format!("{DLL_PREFIX}gpu_buffer_c{DLL_SUFFIX}");
    let _ = fs::remove_file(libraries.join(&shared));
    copy_into(&made.join(&shared), &libraries)?;
    if cfg!(target_os = "linux") {
        fs::rename(libraries.join(&shared), libraries.join(SONAME))?;
        #[cfg(unix)]
        std::os::unix::fs::symlink(SONAME, libraries.join(&shared))?;
    }

    for header in fs::read_dir(source.join("include"))? {
        copy_into(&header?.path(), &prefix.join("include"))?;
    }
    for template in fs::read_dir(source.join("package"))? {
        let template = template?;
        let is_pkg_config = template.path().extension().is_some_and(|it| it == "pc");
        let folder = libraries.join(if is_pkg_config { "pkgconfig" } else { "cmake/gpu-buffer" });
        fs::create_dir_all(&folder)?;
        let text = fs::read_to_string(template.path())?.replace("@VERSION@", VERSION);
        fs::write(folder.join(template.file_name()), text)?;
    }
    Ok(())
}
