//! Stored jobs that tempt a diagnosis to blame the wrong rank.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::ops::ControlFlow;

use flight_recorder::{Job, LoadOptions, diagnose};
use test_rig::fixture;

#[derive(serde::Deserialize)]
struct Truth {
    guilty: Vec<u32>,
    is_decidable: bool,
}

#[test]
fn hard_jobs_blame_nobody_wrongly() {
    let folder = tempfile::tempdir().unwrap();
    let archive = File::open(fixture("flight-recorder/hard-jobs.tar.gz")).unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(archive)).unpack(&folder).unwrap();
    let truths = fs::read(fixture("flight-recorder/hard-jobs.json")).unwrap();
    let truths: BTreeMap<String, Truth> = serde_json::from_slice(&truths).unwrap();
    assert_eq!(truths.len(), folder.path().read_dir().unwrap().count());

    for (name, truth) in truths {
        let go_on = |_| ControlFlow::Continue(());
        let job = Job::load(&folder.path().join(&name), &LoadOptions::default(), go_on).unwrap();
        let diagnosis = diagnose(&job);
        let culprits = &diagnosis.culprits;
        assert!(!diagnosis.verdict.is_fine(), "{name}");
        assert!(culprits.iter().all(|rank| truth.guilty.contains(&rank.0)), "{name}: {culprits:?}");
        let mut named = diagnosis.findings.iter().flat_map(|finding| &finding.ranks);
        let names_guilty = named.any(|rank| truth.guilty.contains(&rank.0));
        assert!(!truth.is_decidable || names_guilty, "{name} names no guilty rank");
    }
}
