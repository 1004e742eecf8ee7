use flight_recorder::{Job, Rank, diagnose};
use serde_json::json;

use crate::sketch::{sketch, summary};

/// Loads `bytes` as rank 0 of a job in which rank 2 is stuck, and returns why they were refused.
fn refusal(bytes: &[u8]) -> String {
    let mut job = sketch("gloo", &[], &["ar?", "ar?", "", "ar?"]);
    let mut dumps: Vec<_> =
        (1..4).map(|rank| (Rank(rank), job.dump(rank as usize).to_string().into_bytes())).collect();
    dumps.push((Rank(0), bytes.to_vec()));
    let job = Job::from_bytes(dumps).unwrap();
    assert_eq!(
        (summary(&job).as_str(), job.missing_ranks()),
        ("hang StuckRank 2 world#1", &[Rank(0)][..])
    );
    job.unreadable()[0].reason.clone()
}

#[test]
fn each_is_named_with_its_cause_and_the_rest_are_diagnosed() {
    let pickle = |parts: &[&[u8]]| [&[&b"\x80\x04"[..]], parts].concat().concat();
    let doubling: Vec<u8> =
        (0..30).flat_map(|slot| [b'h', slot, b'h', slot, 0x86, b'q', slot + 1]).collect();
    let edited = |edit: fn(&mut serde_json::Value)| {
        sketch("gloo", &[], &["ar?"])
            .each_dump(|_, dump| edit(dump))
            .dump(0)
            .to_string()
            .into_bytes()
    };
    let cases = [
        (Vec::new(), "empty"),
        (b"Traceback".to_vec(), "neither a pickle"),
        (b"PK\x03\x04".to_vec(), "zip"),
        (b"{\"version\": \"2".to_vec(), "cut short"),
        (b"{\"loss\": 1}".to_vec(), "not a flight-recorder dump"),
        (format!("{{\"a\": {}", "[".repeat(100_000)).into(), "limit of 32"),
        (b"\x80\x09".to_vec(), "protocol 9"),
        (pickle(&[b"cos\nsystem\n"]), "forbidden class os.system"),
        (pickle(&[b"\x8c\x08builtins\x8c\x04eval\x93"]), "forbidden class builtins.eval"),
        (pickle(&[b"cbuiltins\ndict\n)\x81"]), "builds an object"),
        (pickle(&[b"\x8d\xff\xff\xff\xff\xff\xff\xff\x7f"]), "declares more"),
        (pickle(&[b"Nr\xff\xff\xff\x7f"]), "damaged at byte"),
        (pickle(&[b"]q\0h\0a."]), "holds itself"),
        (pickle(&[b"cbuiltins\nlist\n]\x85q\0Rh\0a."]), "holds itself"),
        (pickle(&[b"]q\0", &doubling]), "expand to more than the limit"),
        (pickle(&[&[b'('; 33]]), "limit of 32"),
        (pickle(&[&[b']'; 33], &[b'a'; 32]]), "limit of 32"),
        (pickle(&[&vec![b'N'; (8 << 20) + 1]]), "values at once"),
        (edited(|dump| dump["entries"] = json!(3)), "`entries` is not"),
        (edited(|dump| dump["entries"][0] = json!([])), "entry 0: it is not a dictionary"),
        (edited(|dump| dump["entries"][0]["collective_seq_id"] = json!(-1)), "out of range"),
        (edited(|dump| dump["entries"][0]["collective_seq_id"] = json!(u32::MAX)), "out of range"),
        (edited(|dump| dump["entries"][0]["state"] = json!("odd")), "`state`"),
        (
            edited(|dump| dump["pg_config"]["world"]["ranks"] = json!("[0, 1048576]")),
            "below 1048576",
        ),
        (
            edited(|dump| {
                dump["pg_config"] = (0..10_001).map(|name| (name.to_string(), 0)).collect()
            }),
            "at most 10000 groups",
        ),
    ];
    for (bytes, expected) in cases {
        let reason = refusal(&bytes);
        assert!(reason.contains(expected), "{expected}: {reason}");
    }
}

#[test]
fn the_allowed_classes_are_read_without_being_called() {
    let dump = b"\x80\x02}(\x8c\x07versioncbuiltins\nstr\nK\x07\x85R\x8c\x09pg_configc__builtin__\ndict\n)Ru.";
    assert_eq!(Job::from_bytes([(Rank(0), dump)]).unwrap().version(), "7");
}

#[test]
fn a_real_dump_that_is_cut_is_refused_and_one_that_is_corrupted_causes_no_panic() {
    let mut rng = fastrand::Rng::with_seed(1);
    for name in [
        "gloo-2.16-skip_same_shape",
        "forms-saved-again-by-python",
        "gloo-2.16-p2p_stuck",
        "gloo-2.13-subgroups",
    ] {
        let mut paths: Vec<_> = test_rig::fixture("flight-recorder")
            .join(name)
            .read_dir()
            .unwrap()
            .map(|file| file.unwrap().path())
            .collect();
        paths.sort();
        let dumps: Vec<_> =
            (0..).map(Rank).zip(paths.iter().map(|path| std::fs::read(path).unwrap())).collect();
        for round in 0..1000 {
            let mut dumps = dumps.clone();
            let bytes = &mut dumps[rng.usize(..4)].1;
            let at = rng.usize(..bytes.len() - 1);
            if round % 10 == 0 {
                bytes.truncate(at)
            } else {
                bytes[at] = bytes[at].wrapping_add(rng.u8(1..))
            }
            let job = Job::from_bytes(dumps).unwrap();
            assert!(round % 10 != 0 || job.unreadable().len() == 1, "{name} cut at {at}");
            assert!(diagnose(&job).culprits.is_sorted());
        }
    }
}

#[test]
fn counters_at_the_ends_of_their_range_leave_the_verdict_standing() {
    let last = u32::MAX - 1;
    let late = sketch("nccl", &[], &["ar ar?", "ar", "ar ar?"]).each_entry(|_, entry| {
        entry["collective_seq_id"] = json!(last - 1 + entry["record_id"].as_u64().unwrap() as u32)
    });
    assert_eq!(late.verdict(), format!("hang StuckRank 1 world#{last}"));

    let with_status = |pg_id: i64, counter: u32| {
        let job = sketch("nccl", &[("tp", &[0, 1])], &["ar?", "", "ar?"]).each_dump(|rank, dump| {
            let counter = if rank == 1 { counter } else { 0 };
            let status =
                json!({"last_enqueued_collective": counter, "last_completed_collective": counter});
            dump["pg_status"] = json!({pg_id.to_string(): status});
        });
        // Only names that are numbers are matched with the keys of `pg_status`.
        let renamed = |dump: &serde_json::Value| {
            dump.to_string().replace("\"world\"", "\"0\"").replace("\"tp\"", "\"1\"")
        };
        summary(&Job::from_bytes((0..).map(Rank).zip(job.0.iter().flatten().map(renamed))).unwrap())
    };
    assert_eq!(with_status(i64::MAX, 0), with_status(7, 0));
    assert_eq!(with_status(0, u32::MAX), with_status(0, last));
}

#[test]
fn a_number_in_quotes_is_read_in_each_of_many_like_entries() {
    let mut job = sketch("nccl", &[], &[&"ar ".repeat(8)])
        .each_entry(|_, entry| entry["collective_seq_id"] = json!("5"));
    let job = Job::from_bytes([(Rank(0), job_simulator::pickle(job.dump(0)))]).unwrap();
    assert_eq!(Vec::from_iter(job.entries(Rank(0)).map(|entry| entry.seq())), [5; 8]);
}
