use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use serde_json::{Map, Value};

use crate::Side;

/// Where to remember which runnables are warm. The file is the one that V8's runner keeps: an
/// object from each name to the time of its warm-up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WarmUp {
    cache_file: PathBuf,
    boot_time: SystemTime,
}

impl WarmUp {
    /// Warm-ups from before `boot_time` do not count. The file and its folder are made as needed.
    pub fn new(cache_file: PathBuf, boot_time: SystemTime) -> Self {
        Self { cache_file, boot_time }
    }
}

pub(crate) struct WarmUpCache<'a> {
    settings: &'a WarmUp,
    times: Map<String, Value>,
}

impl<'a> WarmUpCache<'a> {
    /// A cache that cannot be read costs only a warm-up, so it counts as empty.
    pub(crate) fn open(settings: &'a WarmUp) -> Self {
        let mut times = suite_model::read_hjson_object(&settings.cache_file).unwrap_or_default();
        times
            .retain(|_, time| time.as_f64().is_some_and(|time| time > seconds(settings.boot_time)));
        Self { settings, times }
    }

    pub(crate) fn is_warm(&self, runnable: &str, side: Side) -> bool {
        self.times.contains_key(&key(runnable, side))
    }

    pub(crate) fn mark(&mut self, runnable: &str, side: Side) -> Result<(), String> {
        self.times.insert(key(runnable, side), seconds(SystemTime::now()).into());
        let path = &self.settings.cache_file;
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)
                .map_err(|cause| format!("cannot make {}: {cause}", folder.display()))?;
        }
        text_file::write(path, Value::from(self.times.clone()).to_string().as_bytes())
            .map_err(|error| error.to_string())
    }
}

fn key(runnable: &str, side: Side) -> String {
    side.v8_suffix().map_or(runnable.to_owned(), |suffix| format!("{runnable} - {suffix}"))
}

fn seconds(time: SystemTime) -> f64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
