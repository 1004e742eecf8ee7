//! What the threads of the running process share, below the level of buffers.

use crate::raw::process::Process;
use crate::waits::Waits;

pub(crate) struct Host {
    pub(crate) process: Process,
    pub(crate) waits: Waits,
}

impl Host {
    fn leak() -> Option<&'static Self> {
        Some(Box::leak(Box::new(Self { process: Process::new()?, waits: Waits::default() })))
    }
}

#[cfg(not(loom))]
mod running {
    use super::Host;
    use crate::os;
    use crate::raw::latest::Latest;
    use crate::raw::process;

    static LATEST: Latest<Host> = Latest::new();

    impl Host {
        /// A forked child gets a new one. It is nothing if there is no memory.
        pub(crate) fn running() -> Option<&'static Self> {
            let latest = LATEST.get();
            if latest.is_none() {
                // They do no harm if two threads both come here.
                os::at_fork(before_fork, after_fork, after_fork);
            }
            if !latest.is_some_and(|host| host.process.is_running()) {
                LATEST.replace(latest, Self::leak()?);
            }
            LATEST.get()
        }
    }

    extern "C" fn before_fork() {
        process::before_fork();
    }

    extern "C" fn after_fork() {
        process::after_fork(LATEST.get().map(|host| &host.process));
    }
}

#[cfg(loom)]
impl Host {
    pub(crate) fn running() -> Option<&'static Self> {
        loom::lazy_static!(static ref HOST: Option<&'static Host> = Host::leak(););
        *HOST
    }
}
