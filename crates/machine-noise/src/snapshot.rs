use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

pub(crate) const CPUS: &str = "/sys/devices/system/cpu";
pub(crate) const SUPPLIES: &str = "/sys/class/power_supply";
pub(crate) const ZONES: &str = "/sys/class/thermal";
/// Stands for whether that file has the flag `hypervisor`.
pub(crate) const CPU_INFO: &str = "/proc/cpuinfo";

/// A folder, the start of the names of the folders in it to look in, if any, and the files to read.
const FILES: [(&str, Option<&str>, &str); 6] = [
    (CPUS, Some("cpu"), "online cpufreq/scaling_governor cpufreq/scaling_available_governors"),
    (CPUS, None, "online smt/active cpufreq/boost intel_pstate/no_turbo"),
    (SUPPLIES, Some(""), "type status scope temp"),
    (ZONES, Some("thermal_zone"), "type temp"),
    ("/sys", None, "hypervisor/type class/dmi/id/sys_vendor class/dmi/id/product_name"),
    ("/proc", None, "loadavg sys/kernel/random/boot_id"),
];

/// The first line of each file that tells of noise.
#[derive(Clone, Debug, Default)]
pub struct Snapshot(BTreeMap<String, String>);

/// The frequency governor of an online CPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Governor {
    /// The CPU's number.
    pub cpu: u32,
    /// The governor that it has.
    pub name: String,
    /// Those that it offers, if it says.
    pub offered: Vec<String>,
}

impl Snapshot {
    /// Reads the machine whose `sys` and `proc` are in `root`.
    pub fn read(root: &Path) -> Self {
        let at = |path: &str| root.join(&path[1..]);
        let mut lines = BTreeMap::new();
        for (parent, start, files) in FILES {
            let folders = start.map_or(vec![parent.to_owned()], |start| {
                let names = fs::read_dir(at(parent)).into_iter().flatten().flatten();
                let names = names.filter_map(|entry| entry.file_name().into_string().ok());
                names
                    .filter(|name| name.starts_with(start))
                    .map(|name| format!("{parent}/{name}"))
                    .collect()
            });
            for path in folders
                .iter()
                .flat_map(|folder| files.split(' ').map(move |it| format!("{folder}/{it}")))
            {
                let text = fs::read_to_string(at(&path)).unwrap_or_default();
                lines.extend(text.lines().next().map(|line| (path, line.trim().to_owned())));
            }
        }
        if let Ok(text) = fs::read_to_string(at(CPU_INFO)) {
            lines.insert(CPU_INFO.to_owned(), text.matches("hypervisor").count().to_string());
        }
        Self(lines)
    }

    /// A script for any POSIX shell, whose output [`parse`](Self::parse) takes.
    pub fn script() -> String {
        let loops = FILES.map(|(parent, start, files)| {
            let folders = start.map_or(parent.to_owned(), |start| format!("{parent}/{start}*"));
            format!("for d in {folders}; do for f in {files}; do v=; read -r v <\"$d/$f\"; echo \"$d/$f $v\"; done; done")
        });
        format!(
            "{{ {}; echo {CPU_INFO} $(grep -c hypervisor {CPU_INFO}); }} 2>/dev/null",
            loops.join("; ")
        )
    }

    /// Each line is a path, a space, and that file's first line. Other lines are passed over.
    pub fn parse(text: &str) -> Self {
        let pairs = text.lines().filter_map(|line| line.trim().split_once(' '));
        Self(pairs.map(|(path, value)| (path.to_owned(), value.to_owned())).collect())
    }

    /// What tells this start of the system from any other.
    pub fn boot_id(&self) -> Option<&str> {
        self.get("/proc", "sys/kernel/random/boot_id")
    }

    /// The governor of each online CPU that has one, in the order of their numbers.
    pub fn governors(&self) -> Vec<Governor> {
        let governor = |(folder, name): (&str, &str)| {
            let cpu = folder.rsplit_once("/cpu")?.1.parse().ok()?;
            let is_listed =
                self.online().is_none_or(|spans| spans.iter().any(|span| span.contains(&cpu)));
            let offered =
                self.get(folder, "cpufreq/scaling_available_governors").unwrap_or_default();
            let offered = offered.split_whitespace().map(str::to_owned).collect();
            (is_listed && self.get(folder, "online") != Some("0")).then(|| Governor {
                cpu,
                name: name.to_owned(),
                offered,
            })
        };
        let mut all: Vec<_> =
            self.each(CPUS, "cpufreq/scaling_governor").filter_map(governor).collect();
        all.sort_by_key(|governor| governor.cpu);
        all
    }

    /// From a list such as `0-1,4`.
    pub(crate) fn online(&self) -> Option<Vec<std::ops::RangeInclusive<u32>>> {
        let span = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(first.parse().ok()?..=last.parse().ok()?)
        };
        self.get(CPUS, "online")?.split(',').map(span).collect()
    }

    pub(crate) fn get(&self, folder: &str, file: &str) -> Option<&str> {
        self.0.get(&format!("{folder}/{file}")).map(String::as_str)
    }

    /// Each folder below `parent` that has `file`, with that file's line.
    pub(crate) fn each(&self, parent: &str, file: &str) -> impl Iterator<Item = (&str, &str)> {
        let within = self.0.iter().filter(move |(path, _)| path.starts_with(parent));
        within.filter_map(move |(path, line)| {
            Some((path.strip_suffix(file)?.strip_suffix('/')?, &**line))
        })
    }
}
