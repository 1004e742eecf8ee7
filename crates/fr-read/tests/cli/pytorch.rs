//! A real Gloo job of four processes, on loopback.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::{fr_read, real};

/// `PERFWRIGHT_TORCH_PYTHON`, or else `python3`, if it has a PyTorch that records Gloo and has a debug server.
pub(crate) fn python_with_torch() -> Option<PathBuf> {
    let python = std::env::var_os("PERFWRIGHT_TORCH_PYTHON").unwrap_or("python3".into());
    let probe = Command::new(&python)
        .args(["-c", "import requests, torch.distributed.debug._frontend"])
        .output();
    if !cfg!(target_os = "linux") || !probe.is_ok_and(|output| output.status.success()) {
        test_rig::skip("PyTorch 2.10 or later, with requests and tabulate, on Linux");
        return None;
    }
    Some(python.into())
}

#[test]
fn a_real_job_gets_the_right_verdict() {
    let Some(python) = python_with_torch() else { return };
    for (fault, verdict, culprits) in [
        ("stuck", "hang", json!([2])),
        ("dtype", "mismatch", json!([2])),
        ("none", "healthy", json!([])),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let start = |rank: u32| {
            Command::new(&python)
                .arg(real("job.py"))
                .arg(rank.to_string())
                .arg(folder.path())
                .arg(fault)
                .spawn()
                .unwrap()
        };
        let statuses = [0, 1, 2, 3].map(start).map(|mut rank| rank.wait().unwrap());
        assert!(statuses.iter().all(|status| status.success()));

        let report: Value =
            serde_json::from_str(&fr_read(folder.path(), &[&"--format", &"json"]).stdout).unwrap();
        assert_eq!(
            (&report["verdict"], &report["culprits"]),
            (&json!(verdict), &culprits),
            "{report:#}"
        );
        assert!(
            fault == "none" || report["findings"][0]["found"]["call_site"]["name"] == "train",
            "{report:#}"
        );
    }
}
