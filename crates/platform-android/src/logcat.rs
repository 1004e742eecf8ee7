use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use supervise::{CancelToken, RunName};

use crate::Error;
use crate::adb::Adb;
use crate::error::file_error;

pub(crate) const CLEARING: &str = "logcat -c >/dev/null 2>&1";

pub(crate) struct Logcats {
    folder: PathBuf,
    /// The file for the coming run. A warm-up has none.
    pub(crate) next: Option<PathBuf>,
    written: HashSet<PathBuf>,
}

impl Logcats {
    pub(crate) fn new(folder: PathBuf) -> Result<Self, Error> {
        fs::create_dir_all(&folder).map_err(file_error("make", &folder))?;
        text_file::check_writable(&folder.join("logcat"))
            .map_err(|it| file_error("write in", &folder)(it.cause))?;
        Ok(Self { folder, next: None, written: HashSet::new() })
    }

    pub(crate) fn expect(&mut self, run: &RunName) {
        let name = run.subject.replace(|it| std::path::is_separator(it) || it == '\0', "_");
        let name = &name[..name.floor_char_boundary(200)];
        self.next = Some(self.folder.join(format!("logcat-{name}-{}.log", run.tag)));
    }

    /// A retry's log goes after that of the attempt that failed.
    pub(crate) fn save(&mut self, adb: &Adb, cancel: &CancelToken) -> Result<(), String> {
        let Some(path) = self.next.take() else { return Ok(()) };
        let answer =
            adb.try_shell("logcat -d -v threadtime", cancel).map_err(|it| it.to_string())?;
        let (code, log) = answer.ok_or("the device did not answer")?;
        if code != 0 {
            return Err(log.trim().to_owned());
        }
        let mut all = if self.written.insert(path.clone()) {
            Vec::new()
        } else {
            fs::read(&path).unwrap_or_default()
        };
        all.extend(log.bytes());
        text_file::write(&path, &all).map_err(|error| error.to_string())
    }
}
