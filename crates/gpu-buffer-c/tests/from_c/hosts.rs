//! What a profiled program does to a buffer. Each program's comments say what its cases are.

use test_rig::Finished;

use crate::rig::{Bench, SHARED, STATIC};

const FLAGS: [u32; 2] = [0, 1];

#[test]
fn a_tool_may_use_it_from_constructors_fork_handlers_and_exiting_threads() {
    let bench = Bench::new();
    for library in [&*STATIC, &*SHARED] {
        let compiled = bench
            .compile("cc -shared -fPIC", "tests/programs/guest.c", &[library])
            .and(bench.compile("cc -rdynamic", "tests/programs/host.c", &[]));
        let Some(host) = compiled else { return };
        assert_eq!(bench.run(&host, "./guest").worked().stdout, "unloaded\n");
    }
}

#[test]
fn a_loaded_tool_writes_from_malloc_and_signals_and_may_be_unloaded_with_a_live_buffer() {
    let bench = Bench::new();
    for library in [&*STATIC, &*SHARED] {
        let compiled = bench
            .compile("cc -shared -fPIC", "tests/programs/plugin.c", &[library])
            .and(bench.compile("cc -rdynamic", "tests/programs/loader.c", &[]));
        let Some(loader) = compiled else { return };
        for args in ["./plugin".to_owned(), format!("{} ./plugin", SHARED.display())] {
            assert_eq!(bench.run(&loader, &args).worked().stdout, "all delivered, and unloaded\n");
        }
    }
}

#[test]
fn an_exit_delivers_what_is_left_or_says_that_it_could_not() {
    const LOST: &str = "gpu-buffer: the callback of buffer 1 had not returned when the program ended, \
                        so it missed some records\n";
    let cases = [
        ("plain", "delivered 5000\n", ""),
        ("late", "delivered 5000\ndelivered 5002\n", ""),
        ("chained", "delivered 5000\n", ""),
        ("no_thread", "delivered 5000\n", ""),
        ("keep_newest", "delivered 5000\n", ""),
        ("child", "child done\ndelivered 5000\n", ""),
        ("opted_out", "", ""),
        ("hung", "", LOST),
        ("from_callback", "delivered 5000\n", LOST),
    ];
    let bench = Bench::new();
    for library in [&*STATIC, &*SHARED] {
        let Some(program) = bench.compile("cc", "tests/programs/exits.c", &[library]) else {
            return;
        };
        for (flags, (case, stdout, stderr)) in
            FLAGS.into_iter().flat_map(|it| cases.map(|case| (it, case)))
        {
            let finished = bench.run(&program, &format!("{case} {flags}"));
            assert_eq!(
                (finished.code, &*finished.stdout, &*finished.stderr),
                (Some(7), stdout, stderr),
                "{case}"
            );
        }
    }
}

#[test]
fn signal_handlers_allocator_hooks_and_forks_do_no_harm() {
    let cases = [
        ("errno", 1),
        ("sampler", 1),
        ("exit_in_handler", 25),
        ("destroy_in_handler", 25),
        ("thread_exit_in_handler", 3),
        ("malloc_hook", 1),
        ("fork_faults", 1),
        ("bare_fork", 1),
        ("fork_in_callback", 1),
    ];
    let bench = Bench::new();
    let Some(program) = bench.compile("cc", "tests/programs/intruders.c", &[&STATIC]) else {
        return;
    };
    for (case, rounds) in cases {
        for flags in FLAGS.repeat(rounds) {
            let Finished { code, stdout, stderr } = bench.run(&program, &format!("{case} {flags}"));
            assert_eq!((code, &*stdout, &*stderr), (Some(0), "holds\n", ""), "{case} {flags}");
        }
    }
}
