use mock_explorer::Model;
use test_rig::Finished;

use crate::tree::{Tree, WORKER};

fn worker(tree: &Tree, folder: &str) {
    let folder = format!("in/run/execution/{folder}");
    tree.system(&folder).files(&folder, &Model::new("a", 1), "neff_1_vnc_0.neff 1_vnc_0.ntff");
}

#[test]
fn what_would_share_a_name_gets_what_tells_it_apart_in_any_locale() {
    let tree = Tree::new();
    ["i-B_pid_1/100", "i-a_pid_2/100", "i-a_pid_2/200"].iter().for_each(|it| worker(&tree, it));
    tree.files("in/two/execution", &Model::new("a", 2), "x_vnc_0.neff x_vnc_0.ntff");
    tree.files("in/two/execution", &Model::new("a", 3), "y_vnc_0.neff");
    let marks = ["i-B_pid_1_100", "i-a_pid_2_100", "i-a_pid_2_200"];
    let mut expected =
        [marks.map(|it| format!("run:system_{it}")), marks.map(|it| format!("run:a_vnc_0_{it}"))]
            .concat();
    expected.extend(["two:a_vnc_0_x_vnc_0", "two:a_vnc_0_y_vnc_0"].map(String::from));
    for locale in ["C", "en_US.UTF-8"] {
        Finished::of(tree.command(&format!("{locale} in")).env("LC_ALL", locale)).worked();
        assert_eq!(
            Vec::from_iter(tree.names().into_iter().filter(|it| !it.starts_with("capture"))),
            expected
        );
    }
}

#[test]
fn a_profile_keeps_its_first_name_and_no_newcomer_takes_it() {
    let tree = Tree::new();
    worker(&tree, "i-1_pid_5/100");
    tree.ingest("").worked();
    assert_eq!(tree.names(), ["run:system", "run:a_vnc_0"]);
    worker(&tree, "i-1_pid_2/100");
    tree.ingest("--force").worked();
    assert_eq!(
        tree.names(),
        ["run:system_i-1_pid_2", "run:system", "run:a_vnc_0_i-1_pid_2", "run:a_vnc_0"]
    );
    tree.system("other/run/execution");
    tree.run("data other").worked();
    assert_eq!(tree.names(), ["run:system_other"]);
}

#[test]
fn a_program_is_named_by_its_module_then_its_header_then_its_file() {
    let tree = Tree::new();
    let named = |name: &str, serial| Model { name: name.to_owned(), ..Model::new("", serial) };
    tree.files(WORKER, &named("MODULE_ MODULE_a_1_22.x MODULE_b", 1), "1.neff 1_rank_0.ntff");
    tree.files(WORKER, &named("/tmp/build/graph.neff", 2), "2.neff 2_rank_0.ntff");
    tree.files(WORKER, &named("", 3), "3.neff 3_rank_0.ntff");
    // This one lies across two reads.
    let junk = [&vec![7; (1 << 17) - 9][..], b"MODULE_far_in_5", &[0; 999]].concat();
    for (stem, bytes) in [("4", junk), ("5", b"no mark".to_vec())] {
        tree.put(&format!("{WORKER}/{stem}.neff"), bytes)
            .put(&format!("{WORKER}/{stem}_rank_0.ntff"), "x");
    }
    tree.ingest("").worked();
    assert_eq!(
        tree.names(),
        ["run:a_1_nc0", "run:graph_nc0", "run:3_nc0", "run:far_in_nc0", "run:5_nc0"]
    );
}

#[test]
fn portable_names_are_short_plain_and_still_distinct() {
    let (tree, long) = (Tree::new(), "é".repeat(126));
    for run in ["-a b", "-a:b", &format!("{long}1"), &format!("{long}2")] {
        tree.system(&format!("in/{run}/execution"));
    }
    tree.files("in/run", &Model::new(&"p".repeat(200), 1), "a.neff a_rank_0.ntff a_rank_1.ntff");
    for (flags, longest) in [("data in --names portable", 150), ("other in", 240)] {
        tree.run(flags).worked();
        let names: std::collections::BTreeSet<_> = tree.names().into_iter().collect();
        assert!(names.len() == 6 && names.iter().all(|name| name.len() <= longest), "{names:?}");
        let is_plain = |name: &String| {
            name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_.-".contains(&it))
        };
        assert_eq!(
            names.iter().all(|name| is_plain(name) && !name.starts_with('-')),
            longest == 150
        );
    }
}

#[test]
fn the_ranks_of_two_captures_are_told_apart_by_their_neffs() {
    let tree = Tree::new();
    tree.files(WORKER, &Model::new("p", 1), "a.neff").files(WORKER, &Model::new("p", 2), "b.neff");
    tree.ingest("--capture-args -r --capture-args 1").worked();
    assert_eq!(tree.names(), ["capture a.neff", "run:p_nc0", "capture b.neff", "run:p_nc0_b"]);
}
