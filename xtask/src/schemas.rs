//! Writes `docs/schemas/` from what the tools print. Only `suite.json` is kept by hand.

use std::fs;

use anyhow::Result;

use crate::workspace::{command, debug_binary, printed, root};

pub(crate) fn write() -> Result<()> {
    for package in ["run-perf", "pgo-train", "fr-read", "neuron-ingest-cli"] {
        let tool = debug_binary(package)?;
        for name in printed(command(&tool).arg("--schema"))?.lines() {
            let schema = printed(command(&tool).args(["--schema", name]))?;
            fs::write(root().join(format!("docs/schemas/{name}.json")), schema + "\n")?;
        }
    }
    Ok(())
}
