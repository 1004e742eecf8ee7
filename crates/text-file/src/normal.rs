use std::path::{Component, Path, PathBuf};

/// An absolute path with each `..` resolved by the text alone, and not through links.
///
/// ```
/// use std::path::Path;
/// assert_eq!(text_file::normal_path(Path::new("/a/link/../b")), Path::new("/a/b"));
/// ```
pub fn normal_path(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}
