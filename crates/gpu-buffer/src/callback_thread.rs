use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::{fmt, mem};

use crate::courier::Courier;
use crate::delivery::Progress;
use crate::error::Error;
use crate::host::Host;
use crate::shared::Shared;
use crate::sync::{self, Deadline, Event, JoinHandle, Mutex, lock};
use crate::waits;

/// A thread for the callbacks of the buffers whose [`Options`](crate::Options) name it, so that
/// they and the others do not hold each other up. It ends when they and its clones are gone.
#[derive(Clone)]
pub struct CallbackThread(Arc<Running>);

struct Running {
    desk: Arc<Desk>,
    thread: Mutex<Option<JoinHandle>>,
}

/// Where work is left for a callback thread.
struct Desk {
    courier: Arc<Courier>,
    inbox: Mutex<Inbox>,
    has_mail: AtomicBool,
    has_retired: Event,
}

#[derive(Default)]
struct Inbox {
    new: Vec<Arc<Shared>>,
    /// It is to end once its buffers are gone.
    is_dismissed: bool,
    /// It is to end now, and leave its buffers to their callers.
    is_retired: bool,
}

impl CallbackThread {
    /// Starts a thread, which sleeps until one of its buffers has something to deliver.
    pub fn spawn() -> Result<Self, Error> {
        let no_memory = || Error::Thread { cause: std::io::ErrorKind::OutOfMemory.into() };
        let desk = Arc::new(Desk {
            courier: Courier::new(Host::running().ok_or_else(no_memory)?, true),
            inbox: Mutex::default(),
            has_mail: AtomicBool::new(false),
            has_retired: Event::default(),
        });
        let own_desk = Arc::clone(&desk);
        // A signal handler that has interrupted the allocator may be waiting for the first turn.
        let buffers = Vec::with_capacity(16);
        let thread = sync::spawn(move || own_desk.serve(buffers));
        let thread = thread.map_err(|cause| Error::Thread { cause })?;
        Ok(Self(Arc::new(Running { desk, thread: Mutex::new(Some(thread)) })))
    }

    pub(crate) fn courier(&self) -> Result<Arc<Courier>, Error> {
        let courier = &self.0.desk.courier;
        if courier.host.process.is_running() {
            Ok(Arc::clone(courier))
        } else {
            Err(Error::Inherited)
        }
    }

    pub(crate) fn add(&self, buffer: Arc<Shared>) {
        self.0.desk.post(|inbox| inbox.new.push(buffer));
    }

    /// Ends the thread before its code is unloaded, unless a callback outlasts the deadline.
    pub(crate) fn retire(&self, deadline: Deadline) {
        let Desk { courier, has_retired, .. } = &*self.0.desk;
        if waits::own_courier().is_some() {
            return;
        }
        self.0.desk.post(|inbox| inbox.is_retired = true);
        courier.bell.ring();
        while courier.has_thread() {
            if deadline.has_passed() {
                return;
            }
            has_retired.sleep_if(deadline, || courier.has_thread());
        }
        self.0.join();
    }
}

impl fmt::Debug for CallbackThread {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("CallbackThread").finish_non_exhaustive()
    }
}

impl Running {
    /// Once it is joined, the library that holds its code may be unloaded.
    fn join(&self) {
        let thread = lock(&self.thread).take();
        if let Some(thread) = thread.filter(|_| waits::own_courier().is_none()) {
            let _ = thread.join();
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.desk.courier.host.process.is_running() {
            return mem::forget(mem::take(&mut self.thread));
        }
        self.desk.post(|inbox| inbox.is_dismissed = true);
        self.desk.courier.bell.ring();
        self.join();
    }
}

impl Desk {
    /// The thread reads it at its next ring.
    fn post(&self, change: impl FnOnce(&mut Inbox)) {
        change(&mut lock(&self.inbox));
        self.has_mail.store(true, Relaxed);
    }

    /// Gives each buffer a turn whenever the bell has rung, so that a busy one starves no other.
    fn serve(&self, mut buffers: Vec<Arc<Shared>>) {
        // It stays so to the thread's end, when a hook on `free` may still write.
        sync::with_own(|own| own.courier.set(self.courier.key()));
        let mut is_dismissed = false;
        let mut wake_by = Deadline::Never;
        while !(is_dismissed && buffers.is_empty()) {
            self.courier.bell.wait(wake_by);
            if self.has_mail.swap(false, Relaxed) {
                let mut inbox = lock(&self.inbox);
                buffers.append(&mut inbox.new);
                is_dismissed = inbox.is_dismissed;
                if inbox.is_retired {
                    drop(inbox);
                    return self.leave_to_callers(&buffers);
                }
            }

            wake_by = Deadline::Never;
            let mut next = 0;
            while let Some(buffer) = buffers.get(next) {
                match buffer.take_turn() {
                    Progress::Open(due) => {
                        wake_by = wake_by.min(due);
                        next += 1;
                    }
                    Progress::Emptied => drop(buffers.remove(next)),
                    Progress::Forked => return mem::forget(buffers),
                }
            }
        }
    }

    fn leave_to_callers(&self, buffers: &[Arc<Shared>]) {
        self.courier.lose_thread();
        for buffer in buffers {
            buffer.requests.has_room.notify();
            buffer.requests.has_answered.notify();
        }
        self.has_retired.notify();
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
