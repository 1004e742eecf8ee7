//! What a device says of itself, in one call.

use machine_noise::Snapshot;
use supervise::CancelToken;

use crate::Error;
use crate::adb::Adb;
use crate::claim::Claim;

const PROPERTIES: [(&str, &str); 2] =
    [("Model", "ro.product.model"), ("Android", "ro.build.version.release")];

pub(crate) struct Survey {
    pub(crate) is_root: bool,
    pub(crate) snapshot: Snapshot,
    pub(crate) facts: Vec<(String, String)>,
    pub(crate) claim: Option<Claim>,
}

impl Survey {
    /// Asks for root first.
    pub(crate) fn of(adb: &Adb, cancel: &CancelToken) -> Result<Self, Error> {
        adb.ask_for_root(cancel)?;
        let properties =
            PROPERTIES.map(|(label, name)| format!("echo {label} $(getprop {name} 2>/dev/null)"));
        let script = format!(
            "echo uid $(id -u); {}; {}; {}",
            properties.join("; "),
            Claim::reading(),
            Snapshot::script()
        );
        let (_, text) = adb.shell(&script, cancel)?;
        adb.was_away.set(false);
        let value = |label: &str| {
            text.lines()
                .find_map(|line| line.strip_prefix(label)?.strip_prefix(' '))
                .filter(|it| !it.is_empty())
        };
        // An old `id` takes no flags.
        let is_root = value("uid").is_some_and(|id| id == "0" || id.starts_with("uid=0("));
        let facts = PROPERTIES
            .iter()
            .filter_map(|(label, _)| Some((label.to_string(), value(label)?.to_owned())));
        let facts = facts
            .chain([("Root".to_owned(), if is_root { "yes" } else { "no" }.to_owned())])
            .collect();
        let claim = value("claim").map(Claim::parse).transpose()?;
        Ok(Self { is_root, snapshot: Snapshot::parse(&text), facts, claim })
    }

    pub(crate) fn boot(&self) -> &str {
        self.snapshot.boot_id().unwrap_or("-")
    }

    /// A script that goes no further if the device has restarted since, and so lost its tuning.
    pub(crate) fn checking_boot(&self) -> Option<String> {
        let boot = crate::shell::quoted(self.snapshot.boot_id()?);
        Some(format!("read -r b </proc/sys/kernel/random/boot_id; [ \"$b\" = {boot} ] || exit"))
    }
}
