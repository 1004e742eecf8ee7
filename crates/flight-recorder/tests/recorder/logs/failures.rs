use super::*;

#[test]
fn a_failure_before_the_time_outs_is_the_cause() {
    for (error, kind) in [
        ("KeyError: 'label'", "Exception"),
        ("ConnectionResetError: [Errno 104] Connection reset by peer", "Exception"),
        ("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB", "OutOfMemory"),
        ("RuntimeError: CUDA error: an illegal memory access was encountered", "DeviceError"),
        ("RuntimeError: CUDA error: uncorrectable ECC error encountered", "DeviceFault"),
    ] {
        assert_eq!(
            verdict(&[&raises(2, error), &each([0, 1, 3], timeout)]),
            format!("crash {kind} 2")
        );
    }
}

#[test]
fn what_follows_a_ranks_own_wait_is_a_symptom() {
    let symptom = raises(1, "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 9 GiB");
    assert_eq!(verdict(&[&each([0, 1, 3], timeout), &behind(2), &symptom]), "hang StuckRank 2");
    let in_handler = loses_peer(0) + &raises(0, "OSError: cannot save");
    assert_eq!(verdict(&[&in_handler, &raises(1, "KeyError: 1")]), "crash Exception 1");
}

#[test]
fn a_failure_after_the_time_outs_is_only_the_likeliest() {
    let late = raises(2, "RuntimeError: DataLoader timed out");
    assert_eq!(verdict(&[&each([0, 3], timeout), &late]), "hang Exception ?2,1");
}

#[test]
fn an_exception_that_was_caught_blames_nobody() {
    let caught = prefixed("1: ", &traceback("OSError: retrying"));
    assert_eq!(verdict(&[&caught, "0: done\n"]), "inconclusive Exception ?1");
    assert_eq!(verdict(&[&caught, &"0: step\n".repeat(200)]), "inconclusive TooLittleEvidence");
    let hang = each([0, 1, 3], |rank| prefixed(&format!("{rank}: "), &timeout(rank)))
        + &prefixed("2: ", &behind(2));
    assert_eq!(verdict(&[&caught, &hang]), "hang StuckRank 2");

    let with_rank = raises(1, "OSError: retrying");
    assert_eq!(verdict(&[&with_rank, "step 1\nstep 2\ndone\n"]), "inconclusive Exception ?1");
    let lives_on = each([0, 1, 3], times_out_on_gloo);
    assert_eq!(verdict(&[&with_rank, &lives_on]), "hang Exception ?1-2,0,3");
}

#[test]
fn an_exception_without_a_rank_counts_once_its_process_ends() {
    let early = prefixed("1: ", &traceback("ImportError: no module"));
    assert_eq!(
        verdict(&[&early, "srun: error: a1: task 1: Exited with exit code 1\n"]),
        "crash Exception 1"
    );
    assert_eq!(
        verdict(&[&traceback("ImportError: no module"), &summary("a1", &[(2, 1)])]),
        "crash Exception 2"
    );
}

#[test]
fn an_error_code_alone_is_no_proof() {
    assert_eq!(verdict(&[&summary("a1", &[(2, 1), (0, -15)])]), "crash CrashedRank ?2,0-1");
    assert_eq!(
        verdict(&[&each([0, 1], loses_peer), &summary("a1", &[(2, 3), (0, 1)])]),
        "crash CrashedRank 2"
    );
    assert_eq!(verdict(&[&summary("a1", &[(2, -11), (0, -15)])]), "crash CrashedRank 2");
}

#[test]
fn what_a_launcher_stops_is_not_at_fault() {
    let stopping =
        "W0710 11:59:00.000000 409 api.py:1028] Sending process 13 closing signal SIGTERM\n";
    let loader = raises(1, "_queue.Empty")
        + &raises(1, "RuntimeError: DataLoader worker (pid 7) is killed by signal: Terminated.");
    let log = [&*times_out_on_gloo(0), stopping, &loader, &summary("a1", &[(0, 1), (3, -9)])];
    assert_eq!(verdict(&log), "hang SilentRank ?1-3,0");

    let cancelled = "slurmstepd: error: *** JOB 7 ON a1 CANCELLED AT 2026-07-10T12:00:00 DUE TO TIME LIMIT ***\n";
    let after = loses_peer(0) + "srun: error: a1: task 1: Killed\n";
    assert_eq!(verdict(&[cancelled, &after]), "inconclusive TooLittleEvidence");
}

#[test]
fn an_error_that_most_ranks_raise_may_be_a_victims() {
    let on_npu =
        |rank| raises(rank, "RuntimeError: ACL stream synchronize failed, error code:507048");
    assert_eq!(verdict(&[&each([0, 1, 3], on_npu)]), "hang SilentRank ?2,0-1,3");
    let unknown = |rank| raises(rank, "StepFailed: step 6");
    assert_eq!(
        verdict(&[&each([0, 1, 3], unknown), "srun: error: a1: task 0: Exited with exit code 1\n"]),
        "crash Exception ?0-1,3,2"
    );
    assert_eq!(
        verdict(&["srun: error: a1: task 3: Killed\n", &each(0..3, unknown)]),
        "crash KilledRank 3"
    );
    let checkpoint =
        |rank| raises(rank, "api.CheckpointException: CheckpointException ranks:dict_keys([2])");
    assert_eq!(verdict(&[&each(0..4, checkpoint)]), "crash Exception 2");
}

#[test]
fn only_a_devices_own_words_show_a_fault_of_the_hardware() {
    let of_peer = raises(
        1,
        "RuntimeError: CUDA error: Invalid access of peer GPU memory over nvlink or a hardware error",
    );
    assert_eq!(
        verdict(&[&of_peer, &raises(5, "RuntimeError: CUDA error: uncorrectable ECC error")]),
        "crash DeviceFault 5"
    );
    assert_eq!(verdict(&[&raises(1, "FileNotFoundError: ECC error.csv")]), "crash Exception 1");
}

#[test]
fn an_error_can_name_the_absent() {
    let barrier =
        raises(0, "RuntimeError: [Rank 0]: Ranks 2 failed to pass monitoredBarrier in 2000 ms");
    assert_eq!(verdict(&[&barrier]), "hang SilentRank ?2,1,0");
    let store = raises(
        0,
        "DistStoreError: Timed out after 601 seconds waiting for clients. 3/4 clients joined.",
    );
    assert_eq!(verdict(&[&store]), "hang SilentRank ?1-3,0");
}

#[test]
fn an_error_that_a_victim_raises_too_names_no_culprit() {
    let of_peer = raises(2, "RuntimeError: CUDA error: Invalid access of peer GPU memory");
    let own = raises(5, "RuntimeError: CUDA error: unspecified launch failure");
    assert_eq!(verdict(&[&of_peer, &own]), "crash DeviceError 5");

    let waits = |error: &str| each([0, 1], |rank| raises(rank, error));
    let gave_up = "DeepEP timeout check failed: rank = 1, thread = 5, value = 1024\n";
    for log in [
        of_peer,
        waits("RuntimeError: DeepEP error: CPU recv timeout"),
        waits("RuntimeError: the exchange of tokens timed out"),
        gave_up.to_owned() + &own,
    ] {
        let job = job(&["world_size=8\n", &log, &each([6, 7], timeout)].concat());
        let diagnosis = flight_recorder::diagnose(&job);
        let has_silent_rank = diagnosis.candidates.contains(&flight_recorder::Rank(3));
        assert!(diagnosis.culprits.is_empty() && has_silent_rank, "{log}");
    }
}

#[test]
fn the_ranks_of_a_host_whose_port_went_down_are_the_first_candidates() {
    let start = each(0..4, |rank| {
        let host = rank / 2;
        format!("gpu{host}:1{rank}:9 [0] NCCL INFO comm 0x5 rank {rank} nranks 4 - Init COMPLETE\n")
    });
    let down = "[2026-07-10 11:50:00] gpu1:13:9 [1] transport/net_ib.cc:202 NCCL WARN NET/IB : mlx5_2:1 Got async event : port error\n";
    assert_eq!(verdict(&[&start, down, &each(0..4, timeout)]), "hang NetworkHang ?2-3,0-1");
    assert_eq!(verdict(&[&start, down]), "inconclusive TooLittleEvidence");
    let raised = raises(0, "KeyError: 'label'");
    assert_eq!(verdict(&[&start, down, &raised, &each(1..4, timeout)]), "crash Exception 0");
}
