//! What a capture leaves.

use std::fs;
use std::path::Path;

use crate::ProfileFile;
use crate::error::failed_to;
use crate::file::files_in;
use crate::trace_name::capture_stems;

/// The traces that a capture to `target` may have written and that are not empty, in the order of their names.
pub(super) fn written_for(target: &Path) -> Vec<ProfileFile> {
    let (Some(folder), Some(wanted)) = (target.parent(), target.file_stem()) else {
        return Vec::new();
    };
    let wanted = wanted.to_string_lossy();
    let is_written = |name: &str| {
        name.starts_with(&*wanted)
            && name
                .strip_suffix(".ntff")
                .is_some_and(|stem| capture_stems(stem).contains(&&*wanted))
    };
    files_in(folder, is_written).into_iter().filter(|file| file.size > 0).collect()
}

/// Removes what a capture that failed has just left, and says whether all of it has gone.
pub(super) fn clear(target: &Path) -> bool {
    written_for(target).iter().all(|file| fs::remove_file(&file.path).is_ok())
}

/// For a capture that was killed. The user may have made some of these files since.
pub(super) fn set_aside(target: &Path) -> Result<(), String> {
    written_for(target).iter().try_for_each(|file| {
        let renamed = fs::rename(&file.path, file.path.with_added_extension("unfinished"));
        renamed.map_err(|cause| failed_to("rename", &file.path)(cause).to_string())
    })
}
