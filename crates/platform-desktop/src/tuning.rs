use std::io;
use std::time::Duration;

use crate::CpuList;

/// Settings for each benchmark's process. All of them need Linux.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tuning {
    /// The only CPUs that it may run on.
    pub affinity: Option<CpuList>,
    /// Whether to run it at nice -20, which needs root or `CAP_SYS_NICE`.
    pub prioritize: bool,
    /// Whether to turn off the randomisation of its address space.
    pub no_aslr: bool,
    /// How long its turns on a core should be, if not the scheduler's default.
    pub(crate) slice: Option<Duration>,
}

/// Why a [`Tuning`] cannot be had.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TuningError {
    /// The kernel will not run us on this CPU.
    #[error("cannot run on core {0}: it is absent, offline or outside this process's cpuset")]
    UnavailableCpu(usize),
    /// The priority cannot be raised.
    #[error("cannot raise the priority to nice -20, which needs root or CAP_SYS_NICE: {0}")]
    Priority(io::Error),
    /// The `personality` call failed.
    #[error("cannot turn ASLR off, which some containers forbid: {0}")]
    Aslr(io::Error),
    /// There is no thread to carry the settings.
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
    /// This is not Linux.
    #[error("affinity, priority and ASLR can be set on Linux only")]
    Unsupported,
}

impl Tuning {
    /// Runs `work` on a thread that has these settings, and passes them to any child it starts.
    ///
    /// Linux keeps them for each thread. So no code need run between fork and exec, and the
    /// thread that reads the benchmark's output stays off the benchmark's settings.
    pub(crate) fn on_tuned_thread<T: Send>(
        &self,
        work: impl FnOnce() -> T + Send,
    ) -> Result<T, TuningError> {
        std::thread::scope(|scope| {
            let thread =
                std::thread::Builder::new().spawn_scoped(scope, || self.apply().map(|()| work()));
            thread
                .map_err(TuningError::Thread)?
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    #[cfg(target_os = "linux")]
    fn apply(&self) -> Result<(), TuningError> {
        if let Some(cpus) = &self.affinity {
            set_affinity(cpus)?;
        }
        if self.prioritize {
            rustix::process::setpriority_process(None, -20)
                .map_err(|cause| TuningError::Priority(cause.into()))?;
        }
        if self.no_aslr {
            turn_aslr_off().map_err(TuningError::Aslr)?;
        }
        if let Some(slice) = self.slice {
            ask_for_slice(slice);
        }
        Ok(())
    }

    #[cfg(not(target_os = "linux"))]
    fn apply(&self) -> Result<(), TuningError> {
        Err(TuningError::Unsupported)
    }
}

#[cfg(target_os = "linux")]
fn set_affinity(cpus: &CpuList) -> Result<(), TuningError> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
    let mut wanted = CpuSet::new();
    cpus.iter().for_each(|cpu| wanted.set(cpu));
    // The kernel quietly drops CPUs that it cannot give, as long as one remains.
    let given =
        sched_setaffinity(None, &wanted).and_then(|()| sched_getaffinity(None)).unwrap_or_default();
    cpus.iter()
        .find(|&cpu| !given.is_set(cpu))
        .map_or(Ok(()), |cpu| Err(TuningError::UnavailableCpu(cpu)))
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn turn_aslr_off() -> io::Result<()> {
    const QUERY: libc::c_ulong = 0xffff_ffff;
    // SAFETY: the call takes an integer, and changes only how this thread's next exec lays out memory.
    let personality = |value| match unsafe { libc::personality(value) } {
        -1 => Err(io::Error::last_os_error()),
        before => Ok(before),
    };
    personality((personality(QUERY)? | libc::ADDR_NO_RANDOMIZE) as libc::c_ulong).map(drop)
}

/// Linux honours this from 6.12 on. Without it, turns are only longer.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn ask_for_slice(slice: Duration) {
    let Ok(nice) = rustix::process::getpriority_process(None) else { return };
    let attributes = libc::sched_attr {
        size: size_of::<libc::sched_attr>() as u32,
        sched_policy: 0,
        sched_flags: libc::SCHED_FLAG_KEEP_POLICY as u64,
        sched_nice: nice,
        sched_priority: 0,
        sched_runtime: slice.as_nanos() as u64,
        sched_deadline: 0,
        sched_period: 0,
    };
    // SAFETY: the call reads a struct of the size that it states, and changes only this thread.
    unsafe { libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0) };
}
