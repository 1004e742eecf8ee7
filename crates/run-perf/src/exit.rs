/// The exit codes of V8's runner, which build bots tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Fine = 0,
    BenchmarkFailed = 1,
    CouldNotRun = 87,
}
