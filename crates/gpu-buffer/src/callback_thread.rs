use std::sync::{Arc, Weak};
use std::{fmt, mem};

use crate::Error;
use crate::deadlock::{self, ThreadKey};
use crate::delivery::{Delivery, Progress};
use crate::raw::process::Process;
use crate::sync::{self, Bell, JoinHandle, Mutex, lock};

/// A thread for the callbacks of the buffers whose [`Options`](crate::Options) name it, so that
/// they and the others do not hold each other up. It ends when they and its clones are gone.
#[derive(Clone)]
pub struct CallbackThread(Arc<Running>);

struct Running {
    process: &'static Process,
    desk: Arc<Desk>,
    thread: Option<JoinHandle>,
}

/// Where work is left for a callback thread.
#[derive(Default)]
pub(crate) struct Desk {
    pub(crate) bell: Bell,
    inbox: Mutex<Inbox>,
}

#[derive(Default)]
struct Inbox {
    new: Vec<Delivery>,
    is_dismissed: bool,
}

impl CallbackThread {
    /// Starts a thread, which sleeps until one of its buffers has something to deliver.
    pub fn spawn() -> Result<Self, Error> {
        let (process, desk) = (Process::running(), Arc::new(Desk::default()));
        let own_desk = Arc::clone(&desk);
        let thread = sync::spawn(move || own_desk.serve(process))
            .map_err(|cause| Error::Thread { cause })?;

        Ok(Self(Arc::new(Running { process, desk, thread: Some(thread) })))
    }

    pub(crate) fn desk(&self) -> Result<&Arc<Desk>, Error> {
        if self.0.process.is_running() { Ok(&self.0.desk) } else { Err(Error::Inherited) }
    }
}

impl fmt::Debug for CallbackThread {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("CallbackThread").finish_non_exhaustive()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let thread = self.thread.take();
        if !self.process.is_running() {
            return mem::forget(thread);
        }
        lock(&self.desk.inbox).is_dismissed = true;
        self.desk.bell.ring();
        // Once it is joined, the library that holds its code may be unloaded.
        if let Some(thread) = thread.filter(|_| !deadlock::is_callback_thread()) {
            let _ = thread.join();
        }
    }
}

impl Desk {
    pub(crate) fn key(&self) -> ThreadKey {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn add(&self, delivery: Delivery) {
        lock(&self.inbox).new.push(delivery);
    }

    /// Gives each buffer a turn whenever the bell has rung, so that a busy one starves no other.
    fn serve(&self, process: &Process) {
        process.waits.enter(self.key());
        let mut deliveries = Vec::new();
        loop {
            self.bell.wait();
            let mut inbox = lock(&self.inbox);
            deliveries.append(&mut inbox.new);
            let is_dismissed = inbox.is_dismissed;
            drop(inbox);

            let mut next = 0;
            while let Some(delivery) = deliveries.get_mut(next) {
                match delivery.take_turn() {
                    Progress::Open => next += 1,
                    Progress::Emptied => deliveries.remove(next).finish(),
                    Progress::Forked => return mem::forget(deliveries),
                }
            }
            if is_dismissed && deliveries.is_empty() {
                return process.waits.leave(self.key());
            }
        }
    }
}

/// The thread of the buffers that name none. It runs only while there are such buffers.
#[derive(Default)]
pub(crate) struct SharedThread(Mutex<Weak<Running>>);

impl SharedThread {
    pub(crate) fn get(&self) -> Result<CallbackThread, Error> {
        let mut shared = lock(&self.0);
        let thread =
            shared.upgrade().map_or_else(CallbackThread::spawn, |it| Ok(CallbackThread(it)))?;
        *shared = Arc::downgrade(&thread.0);
        Ok(thread)
    }
}
