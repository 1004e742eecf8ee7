use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use crate::Snapshot;
use crate::snapshot::{CPU_INFO, CPUS, SUPPLIES};

/// From here on, processors of both kinds are near to throttling.
const HOT: f64 = 70.0;
/// Phones throttle to keep the battery and the case below about this.
const HOT_BATTERY: f64 = 40.0;
const HYPERVISORS: [&str; 6] = ["qemu", "kvm", "vmware", "virtual", "xen", "parallels"];

/// A source of noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The frequency follows the load.
    Governor,
    /// The frequency follows the heat and the other cores.
    Turbo,
    /// Two threads share a core.
    Smt,
    /// Other work.
    Load,
    /// Power is saved on battery.
    Battery,
    /// A hot processor slows down.
    Heat,
    /// Other guests, out of sight.
    VirtualMachine,
}

/// What a snapshot of the system shows of one cause.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// What was looked at.
    pub cause: Cause,
    /// Whether it adds noise, if the system tells.
    #[serde(rename = "noisy")]
    pub is_noisy: Option<bool>,
    /// Its state, in a few words.
    pub state: String,
}

impl Snapshot {
    /// One for each cause.
    pub fn findings(&self) -> Vec<Finding> {
        let switch = |is_on: bool| (is_on, if is_on { "on" } else { "off" }.to_owned());
        let boost = self.get(CPUS, "cpufreq/boost").map(|it| it == "1");
        let turbo = self.get(CPUS, "intel_pstate/no_turbo").map(|it| it == "0").or(boost);
        let heat = self.hottest().map(|it| {
            let is_case =
                ["batt", "skin"].iter().any(|word| it.sensor.to_lowercase().contains(word));
            (it.celsius >= if is_case { HOT_BATTERY } else { HOT }, it.to_string())
        });
        let all = [
            (Cause::Governor, self.governor()),
            (Cause::Turbo, turbo.map(switch)),
            (Cause::Smt, self.get(CPUS, "smt/active").map(|it| switch(it == "1"))),
            (Cause::Load, self.load()),
            (Cause::Battery, self.battery()),
            (Cause::Heat, heat),
            (Cause::VirtualMachine, self.virtual_machine()),
        ];
        let finding = |(cause, seen): (_, Option<_>)| {
            let (is_noisy, state) = seen.unzip();
            Finding { cause, is_noisy, state: state.unwrap_or("not reported".to_owned()) }
        };
        all.into_iter().map(finding).collect()
    }

    fn governor(&self) -> Option<(bool, String)> {
        let names: BTreeSet<_> = self.governors().into_iter().map(|it| it.name).collect();
        names.first()?;
        Some((names.iter().any(|name| name != "performance"), Vec::from_iter(names).join(", ")))
    }

    /// Half a core of other work is enough to land beside a benchmark.
    fn load(&self) -> Option<(bool, String)> {
        let load: f64 = self.get("/proc", "loadavg")?.split(' ').next()?.parse().ok()?;
        let cores =
            self.online().map(|spans| spans.iter().map(|it| it.size_hint().0).sum::<usize>());
        let cores = cores.map_or(String::new(), |count| format!(" on {count} CPUs"));
        Some((load >= 0.5, format!("{load:.2}{cores}")))
    }

    fn battery(&self) -> Option<(bool, String)> {
        // A mouse's battery has the scope `Device`.
        let is_ours = |folder| {
            self.get(folder, "type") == Some("Battery")
                && self.get(folder, "scope") != Some("Device")
        };
        let states = self.each(SUPPLIES, "status").filter(|(folder, _)| is_ours(folder));
        states.map(|(_, state)| (state == "Discharging", state.to_lowercase())).max()
    }

    fn virtual_machine(&self) -> Option<(bool, String)> {
        let names = ["hypervisor/type", "class/dmi/id/sys_vendor", "class/dmi/id/product_name"];
        let mut names = names.into_iter().filter_map(|file| self.get("/sys", file));
        let named =
            names.find(|name| HYPERVISORS.iter().any(|word| name.to_lowercase().contains(word)));
        let (folder, file) = CPU_INFO.rsplit_once('/')?;
        match (named, self.get(folder, file)) {
            (Some(name), _) => Some((true, format!("yes: {name}"))),
            (None, Some("0")) => Some((false, "no sign of one".to_owned())),
            (None, flags) => flags.map(|_| (true, "yes".to_owned())),
        }
    }
}
