//! The functions of `gpu_buffer.h`, but for those that write.

use std::ffi::{c_char, c_int, c_void};
use std::sync::{Arc, OnceLock};

use gpu_buffer::{Buffer, Handle};

use crate::callback::{Callback, Header, Origin, Recipient, Releaser};
use crate::emplace::id;
use crate::options::{self, COptions};
use crate::status::{self, Status, status_of};

#[unsafe(no_mangle)]
extern "C" fn gpu_buffer_version() -> u32 {
    let number = |text: &str| text.parse().unwrap_or(0);
    10_000 * number(env!("CARGO_PKG_VERSION_MAJOR"))
        + 100 * number(env!("CARGO_PKG_VERSION_MINOR"))
        + number(env!("CARGO_PKG_VERSION_PATCH"))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_buffer_create(
    context_id: u64,
    size: usize,
    watermark: usize,
    policy: u32,
    flags: u32,
    callback: Option<Callback>,
    user_data: *mut c_void,
    buffer_id: *mut u64,
) -> c_int {
    let mut options = COptions::new(size);
    options.context_id = context_id;
    options.watermark = watermark;
    options.policy = policy;
    options.flags = flags;
    // SAFETY: it gets what we were given.
    unsafe { gpu_buffer_create_with(&options, callback, user_data, buffer_id) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_buffer_create_with(
    options: *const COptions,
    callback: Option<Callback>,
    user_data: *mut c_void,
    buffer_id: *mut u64,
) -> c_int {
    // SAFETY: by the first invariant. The header asks for a callback that may run on another thread.
    status_of(|| unsafe {
        let buffer_id = buffer_id.as_mut().ok_or(Status::InvalidArgument)?;
        let options = COptions::at(options)?;
        let mut recipient = Recipient::new(callback, user_data)?;
        recipient.wants_whole_batches = options.wants_whole_batches();
        let release = Arc::new(OnceLock::new());
        let releaser = Releaser { recipient, release: Arc::clone(&release) };
        let buffer = Buffer::new(options.to_options()?, move |batch| {
            let releaser = &releaser;
            releaser.recipient.deliver(&batch);
        })?;
        if let Some(function) = options.release {
            release.get_or_init(|| function);
        }
        #[cfg(target_os = "linux")]
        if !options.library.is_null() {
            crate::unload::destroy_with(options.library, buffer.id());
        }
        *buffer_id = buffer.detach().id().get();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn gpu_buffer_flush(buffer_id: u64, wait: bool) -> c_int {
    status_of(|| {
        let buffer = find(buffer_id)?;
        Ok(if wait { buffer.flush() } else { buffer.start_flush() }?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn gpu_buffer_poll(buffer_id: u64) -> c_int {
    status_of(|| Ok(find(buffer_id)?.poll()?))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_buffer_snapshot(
    buffer_id: u64,
    callback: Option<Callback>,
    user_data: *mut c_void,
) -> c_int {
    status_of(|| {
        // SAFETY: it is called only on this thread.
        let recipient = unsafe { Recipient::new(callback, user_data) }?;
        let snapshot = find(buffer_id)?.snapshot()?;
        let origin =
            Origin { context_id: snapshot.context_id(), buffer_id, dropped: snapshot.dropped() };
        recipient.call_in_parts(origin, snapshot.records(), || false);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_buffer_recover(
    file: *const c_char,
    callback: Option<Callback>,
    user_data: *mut c_void,
) -> c_int {
    status_of(|| {
        // SAFETY: by the first invariant. The callback is called only on this thread.
        let (path, recipient) =
            unsafe { (options::path(file)?, Recipient::new(callback, user_data)?) };
        let recovered = gpu_buffer::recover(path)?;
        let snapshot = &recovered.snapshot;
        let origin =
            Origin { context_id: snapshot.context_id(), buffer_id: 0, dropped: snapshot.dropped() };
        recipient.call_in_parts(origin, snapshot.records(), || false);
        if recovered.is_in_use || snapshot.damaged() > 0 { Err(Status::Incomplete) } else { Ok(()) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn gpu_buffer_destroy(buffer_id: u64) -> c_int {
    status_of(|| Ok(find(buffer_id)?.destroy()?))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_buffer_drop_count(buffer_id: u64, drop_count: *mut u64) -> c_int {
    status_of(|| {
        // SAFETY: by the first invariant.
        let drop_count = unsafe { drop_count.as_mut() }.ok_or(Status::InvalidArgument)?;
        *drop_count = find(buffer_id)?.dropped();
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_buffer_record_size(header: *const Header) -> usize {
    // SAFETY: by the first invariant.
    unsafe { header.as_ref() }.map_or(0, |header| header.size)
}

#[unsafe(no_mangle)]
extern "C" fn gpu_buffer_status_string(status: c_int) -> *const c_char {
    status::text_of(status).as_ptr()
}

fn find(buffer_id: u64) -> Result<Handle, Status> {
    Ok(id(buffer_id)?.find()?)
}
