use flight_recorder::{Rank, diagnose};

use super::{job, verdict_of};

fn read(name: &str) -> String {
    std::fs::read_to_string(test_rig::fixture("job-logs").join(name)).unwrap()
}

#[test]
fn the_first_failure_is_found_whatever_torchrun_calls_the_root_cause() {
    for (name, verdict, (rank, host)) in [
        ("srun-torchrun-raises.log", "crash Exception 3", (3, "node1")),
        ("torchrun-sigkill.log", "crash KilledRank 1", (1, "node0")),
        ("torchrun-stuck.log", "hang SilentRank ?3,0-2", (3, "node0")),
    ] {
        let job = job(&read(name));
        assert_eq!((verdict_of(&job).as_str(), job.host(Rank(rank))), (verdict, Some(host)));
    }
}

#[test]
fn a_quote_has_its_line_and_ranks_in_one_place_are_folded() {
    let text = read("srun-torchrun-raises.log");
    let job = job(&text);
    let diagnosis = diagnose(&job);
    let quote = diagnosis.findings[0].quotes[0];
    assert_eq!(quote.text, "[rank3]: KeyError: 'label'");
    assert!(text.lines().nth(quote.line as usize - 1).unwrap().ends_with(&quote.text));
    let stacks =
        diagnosis.stacks.iter().map(|stack| (stack.ranks.len(), stack.frames[0].name.as_str()));
    assert_eq!(Vec::from_iter(stacks), [(1, "next_batch"), (3, "_engine_run_backward")]);
}

#[test]
fn a_line_keeps_its_number_wherever_a_block_ends() {
    let text = read("srun-torchrun-raises.log");
    for filler in (260_000..262_200).step_by(97) {
        let job = job(&("0: x\n".repeat(filler / 5) + &text));
        assert_eq!(diagnose(&job).findings[0].quotes[0].line as usize, filler / 5 + 25);
    }
}
