use flight_recorder::Rank;

use super::*;

const ECC: &str = "RuntimeError: CUDA error: uncorrectable ECC error encountered";

fn hosts(job: &Job) -> String {
    Vec::from_iter((0..job.world_size()).map(|rank| job.host(Rank(rank)).unwrap_or("?"))).join(" ")
}

#[test]
fn each_launchers_prefix_gives_the_host() {
    let prefixes: [fn(u32) -> String; 3] = [
        |rank| format!("h{}: ", rank / 2),
        |rank| {
            format!("[pod/h{}/pytorch] 2026-07-10T12:00:0{}.5Z ", rank / 2, u32::from(rank != 3))
        },
        |rank| format!("\x1b[36m(TrainWorker pid=7{rank}, ip=h{})\x1b[0m ", rank / 2),
    ];
    for prefix in prefixes {
        let log = prefixed(&prefix(3), &raises(3, ECC))
            + &each(0..3, |rank| prefixed(&prefix(rank), &timeout(rank)));
        let job = job(&log);
        assert_eq!([verdict_of(&job), hosts(&job)], ["crash DeviceFault 3", "h0 h0 h1 h1"]);
        assert_eq!(diagnose(&job).hosts_to_exclude, ["h1"]);
    }
}

#[test]
fn sruns_label_is_a_rank_only_if_no_launcher_is_under_it() {
    let killed = "srun: error: h1: task 1: Killed\n";
    assert_eq!(
        verdict(&[killed, &each([0, 2], |rank| prefixed(&format!("{rank}: "), &loses_peer(rank)))]),
        "crash KilledRank 1"
    );
    let by_node = prefixed("0: ", &each(0..4, loses_peer));
    assert!(verdict(&["0: world_size=8\n", killed, &by_node]).starts_with("crash KilledRank ?4-7"));
}

#[test]
fn nccls_own_lines_give_hosts_only_for_the_whole_job() {
    let init = |host: &str, pid: u32, place: u32, size: u32| {
        format!(
            "{host}:{pid}:9 [0] NCCL INFO ncclCommInitRank comm 0x55 rank {place} nranks {size} cudaDev 0 - Init COMPLETE\n"
        )
    };
    let whole = each(0..4, |rank| init(&format!("h{}", rank / 2), rank, rank, 4));
    let pairs = each(0..4, |rank| init(&format!("h{}", rank / 2), rank, rank % 2, 2));
    assert_eq!(hosts(&job(&(whole + &pairs + &timeout(0)))), "h0 h0 h1 h1");
    assert_eq!(hosts(&job(&(pairs + &timeout(1)))), "? ?");
}

#[test]
fn deepspeed_does_not_say_which_rank_it_lost() {
    let mapping = "h0: [INFO] [launch.py:163:main] global_rank_mapping=defaultdict(<class 'list'>, {'h0': [0, 1], 'h1': [2, 3]})\n";
    let end = "h1: [ERROR] [launch.py:325:sigkill_handler] ['python', '--local_rank=1'] exits with return code = -9\n";
    let job = job(&[mapping, end].concat());
    assert_eq!([verdict_of(&job), hosts(&job)], ["crash KilledRank ?2-3", "h0 h0 h1 h1"]);
}

#[test]
fn a_lost_host_is_excluded_with_all_its_ranks() {
    let mapping = "global_rank_mapping={'h0': [0, 1], 'h1': [2, 3]}\n";
    let job = job(&[mapping, "srun: error: Node failure on h1\n", &loses_peer(0)].concat());
    let diagnosis = diagnose(&job);
    assert_eq!(verdict_of(&job), "crash HostFailure 2-3");
    assert_eq!(job.whole_host(&diagnosis.culprits), Some("h1"));
    assert_eq!(diagnosis.hosts_to_exclude, ["h1"]);
}

#[test]
fn a_fault_of_the_code_excludes_no_host() {
    let job = job(&(raises(1, "KeyError: 1") + &summary("h0", &[(1, 1)])));
    assert_eq!((job.host(Rank(1)), diagnose(&job).hosts_to_exclude.len()), (Some("h0"), 0));
}

#[test]
fn a_summary_with_tracebacks_is_read_whole() {
    let with_record = summary("h0", &[(0, 1), (3, -15), (1, 1)]).replace("[0]:\n", "  traceback : Traceback (most recent call last):\n    File \"a.py\", line 1, in f\n  RuntimeError: x\n[0]:\n");
    let job = job(&(each(0..3, times_out_on_gloo) + &with_record));
    assert_eq!([verdict_of(&job), hosts(&job)], ["hang SilentRank ?3,0-2", "h0 h0 h0 h0"]);
}

#[test]
fn spawn_gives_only_a_local_rank() {
    let killed = traceback(
        "torch.multiprocessing.spawn.ProcessExitedException: process 1 terminated with signal SIGKILL",
    );
    assert_eq!(verdict(&[&killed]), "crash KilledRank ?1,0");
    let raised = traceback("torch.multiprocessing.spawn.ProcessRaisedException: ")
        + "\n-- Process 1 terminated with the following error:\n";
    assert_eq!(verdict(&[&raised, &traceback("ValueError: nan")]), "crash Exception ?1,0");
}

#[test]
fn a_failure_of_no_known_rank_is_still_a_failure() {
    let of_ray = traceback(
        "ray.exceptions.RayTaskError(OutOfMemoryError): ray::Worker.step() (pid=7, ip=192.0.2.1)",
    );
    assert_eq!(verdict(&[&of_ray]), "crash OutOfMemory");
    assert_eq!(
        verdict(&[
            "[ERROR] [launch.py:325:sigkill_handler] ['python'] exits with return code = 1\n"
        ]),
        "crash CrashedRank"
    );
    assert_eq!(
        verdict(&[&traceback("torch.OutOfMemoryError: CUDA out of memory")]),
        "inconclusive OutOfMemory"
    );
}

#[test]
fn launchers_in_containers_have_one_id_and_are_of_one_attempt() {
    let first = raises(5, "RuntimeError: CUDA error: uncorrectable ECC error");
    let ends = [summary("gpu2.example", &[(5, 1)]), summary("gpu1.example", &[(0, -6)])];
    let slurm = "srun: error: gpu2: task 1: Exited with exit code 1\n";
    let log = [&first, &ends[0], slurm, &each(0..4, timeout), &ends[1]].concat();
    let job = job(&log.replace(" 409 ", " 1 "));
    assert_eq!(verdict_of(&job), "crash DeviceFault 5");
    assert_eq!(job.host(Rank(5)), Some("gpu2"));
}

#[test]
fn a_report_may_be_glued_to_a_progress_bar() {
    let teed = prefixed("[default3]:", &raises(3, "AssertionError: nan"));
    let ends = [child_failed(3, 1), loses_peer(0)].concat();
    assert_eq!(verdict(&["[default0]: 40%|####  | 8/20", &teed, &ends]), "crash Exception 3");
    let lightning = "41%|#### | 410/1000[rank: 2] Child process with PID 4102 terminated with code -9. Forcefully\n";
    assert!(verdict(&[lightning]).starts_with("crash KilledRank ?2"));
}

#[test]
fn a_list_of_hosts_must_fit_what_the_log_says() {
    let host = |log: &str, list: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), list).unwrap();
        let job = load_files(&[("job.log", log)], |it| it.hosts = Some(file.path().to_owned()));
        job.map_or_else(|it| it.to_string(), |job| job.host(Rank(3)).unwrap().to_owned())
    };
    let raised = raises(3, "KeyError: 1");
    let reported = raised.clone() + &summary("a.example", &[(3, 1)]);
    assert_eq!(host(&reported, "a\nb\n"), "a");
    assert!(host(&raised, "a\nb\n").contains("how many ranks"));
    assert_eq!(host(&raised, "a slots=2\nb slots=2\n"), "b");
    let sized = format!("world_size=8\n{reported}");
    assert!(host(&sized, "b\na\n").contains("on b, but that rank ran on a"));
    assert_eq!(host(&sized, "x\ny\n"), "x");
}
