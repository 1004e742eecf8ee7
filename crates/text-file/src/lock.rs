use std::fs::File;
use std::ops::{Deref, DerefMut};

/// A file whose lock ends when this is dropped. Closing it would not do: a child that another thread
/// is starting has a copy of every descriptor for a moment, and would keep the lock that long.
#[derive(Debug)]
pub struct LockFile(File);

impl From<File> for LockFile {
    fn from(file: File) -> Self {
        Self(file)
    }
}

impl Deref for LockFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.0
    }
}

impl DerefMut for LockFile {
    fn deref_mut(&mut self) -> &mut File {
        &mut self.0
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

#[cfg(test)]
#[test]
fn the_lock_ends_though_a_copy_of_the_descriptor_is_open() {
    let named = tempfile::NamedTempFile::new().unwrap();
    let (lock, rival) = (LockFile::from(named.reopen().unwrap()), named.reopen().unwrap());
    lock.try_lock().unwrap();
    let _copy = lock.try_clone().unwrap();
    assert!(rival.try_lock().is_err());
    drop(lock);
    assert!(rival.try_lock().is_ok());
}
