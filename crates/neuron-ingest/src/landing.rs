//! Whether the explorer has left a profile's main table in the data path. Its other tables may be empty.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::file::files_in;
use crate::trace_name::split_digits;
use crate::{Item, Kind};

const DEVICE_TABLE: &str = "Summary";
const SYSTEM_TABLE: &str = "SystemProfileEvents";

#[derive(PartialEq)]
pub(crate) enum Landing {
    /// With the size and time of each of the table's parts.
    Whole(Vec<(u64, SystemTime)>),
    NoFolder,
    NoTable(PathBuf),
}

impl Item {
    pub(crate) fn output_folder(&self, data_path: &Path) -> PathBuf {
        data_path.join("profiles/global").join(format!("{}@latest", self.name))
    }

    pub(crate) fn landing(&self, data_path: &Path) -> Landing {
        let folder = self.output_folder(data_path);
        let has_system_trace = self.files().iter().any(|file| file.name().ends_with(".pb"));
        let tables: &[_] = match self.kind {
            Kind::Device => &[DEVICE_TABLE],
            Kind::Session if !has_system_trace => &[DEVICE_TABLE, SYSTEM_TABLE],
            _ => &[SYSTEM_TABLE],
        };
        for table in tables {
            let parts = files_in(&folder, |name| is_part_of(table, name));
            if let Some(empty) =
                parts.iter().find(|part| part.size == 0).filter(|_| parts.len() > 1)
            {
                return Landing::NoTable(empty.path.clone());
            } else if parts.iter().any(|part| part.size > 0) {
                return Landing::Whole(parts.iter().map(|it| (it.size, it.modified)).collect());
            }
        }
        if folder.is_dir() {
            Landing::NoTable(folder.join(format!("{}.parquet", tables[0])))
        } else {
            Landing::NoFolder
        }
    }
}

/// A large table lands as `Name_0.parquet`, `Name_1.parquet` and so on.
fn is_part_of(table: &str, file_name: &str) -> bool {
    let Some(stem) = file_name.strip_suffix(".parquet") else { return false };
    split_digits(stem, "_").map_or(stem, |(name, _)| name) == table
}
