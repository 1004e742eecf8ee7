//! What a reader of results wants to know about the machine.

use std::collections::BTreeSet;
use std::path::Path;

use machine_noise::Snapshot;

/// This machine's name, or an empty text where the system does not say.
pub fn host_name() -> String {
    #[cfg(unix)]
    return rustix::system::uname().nodename().to_string_lossy().into_owned();
    #[cfg(not(unix))]
    String::new()
}

/// A label and a value for each fact that the system gives, such as `CPU` and `Governor`.
/// The governors are those below `root`, as for [`Governors`](crate::Governors).
pub fn machine_facts(root: &Path) -> Vec<(String, String)> {
    let governors = Snapshot::read(root).governors().into_iter().map(|governor| governor.name);
    let governors = Vec::from_iter(BTreeSet::from_iter(governors));
    let cores = std::thread::available_parallelism().ok();
    let facts = [
        ("System", Some(system())),
        ("Cores", cores.map(|cores| cores.to_string())),
        ("Governor", Some(governors.join(", ")).filter(|names| !names.is_empty())),
    ]
    .into_iter();
    #[cfg(target_os = "linux")]
    let facts = facts.chain(linux_facts());
    facts.filter_map(|(label, value)| Some((label.to_owned(), value?))).collect()
}

fn system() -> String {
    use std::env::consts::{ARCH, OS};
    #[cfg(unix)]
    return format!("{OS} {} on {ARCH}", rustix::system::uname().release().to_string_lossy());
    #[cfg(not(unix))]
    format!("{OS} on {ARCH}")
}

#[cfg(target_os = "linux")]
fn linux_facts() -> [(&'static str, Option<String>); 3] {
    use procfs::{CpuInfo, Current, LoadAverage, Meminfo};
    let gibibytes = |memory: Meminfo| memory.mem_total as f64 / f64::from(1 << 30);
    [
        ("CPU", CpuInfo::current().ok().and_then(|cpus| cpus.model_name(0).map(str::to_owned))),
        ("Memory", Meminfo::current().ok().map(|memory| format!("{:.1} GiB", gibibytes(memory)))),
        ("Load at the start", LoadAverage::current().ok().map(|load| format!("{:.2}", load.one))),
    ]
}
