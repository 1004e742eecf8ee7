//! The functions of `gpu_trace.h`. Those that record an event do nothing with a null trace.

use std::ffi::{CStr, c_char, c_int};
use std::slice;

use gpu_trace::{Arg, Event, Name, OpenSlice, Tracer, Value};

use crate::options::{self, COptions};
use crate::status::{Status, status_of};

/// An event's args are converted on the stack, since a signal handler may be recording it.
const MOST_ARGS: usize = 32;

#[repr(C)]
struct CEvent {
    name: u32,
    text: *const c_char,
    flow: u64,
    ending_flow: u64,
    args: *const CArg,
    arg_count: usize,
}

#[repr(C)]
struct CArg {
    key: *const c_char,
    kind: u32,
    value: CValue,
}

#[repr(C)]
union CValue {
    signed: i64,
    unsigned: u64,
    float: f64,
    text: *const c_char,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_trace_create(
    path: *const c_char,
    options: *const COptions,
    trace: *mut *mut Tracer,
) -> c_int {
    // SAFETY: by the first invariant.
    status_of(|| unsafe {
        let trace = trace.as_mut().ok_or(Status::InvalidArgument)?;
        let options = if options.is_null() {
            gpu_trace::options()
        } else {
            COptions::at(options)?.to_options()?
        };
        *trace = Box::into_raw(Box::new(Tracer::create(options::path(path)?, options)?));
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_trace_intern(trace: Option<&Tracer>, text: *const c_char) -> u32 {
    // SAFETY: by the first invariant.
    let text = String::from_utf8_lossy(unsafe { bytes(text) });
    trace.map_or(0, |trace| trace.name(&text).number())
}

#[unsafe(no_mangle)]
extern "C" fn gpu_trace_now() -> u64 {
    gpu_trace::now()
}

#[unsafe(no_mangle)]
extern "C" fn gpu_trace_begin(trace: Option<&Tracer>, name: u32) -> OpenSlice {
    let Some(trace) = trace else { return OpenSlice::default() };
    trace.begin(Name::from_number(name))
}

#[unsafe(no_mangle)]
extern "C" fn gpu_trace_end(trace: Option<&Tracer>, slice: OpenSlice) {
    if let Some(trace) = trace {
        trace.end(slice);
    }
}

#[unsafe(no_mangle)]
extern "C" fn gpu_trace_instant(trace: Option<&Tracer>, name: u32) {
    if let Some(trace) = trace {
        trace.instant(Name::from_number(name));
    }
}

#[unsafe(no_mangle)]
extern "C" fn gpu_trace_count(trace: Option<&Tracer>, counter: u32, value: f64) {
    if let Some(trace) = trace {
        trace.count(Name::from_number(counter), value);
    }
}

#[unsafe(no_mangle)]
extern "C" fn gpu_trace_count_at(trace: Option<&Tracer>, counter: u32, value: f64, time: u64) {
    if let Some(trace) = trace {
        trace.count_at(Name::from_number(counter), value, time);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_trace_begin_with(
    trace: Option<&Tracer>,
    event: Option<&CEvent>,
) -> OpenSlice {
    // SAFETY: by the first invariant.
    unsafe { with_event(trace, event, |trace, event| trace.begin(event)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_trace_end_with(
    trace: Option<&Tracer>,
    slice: OpenSlice,
    args: *const CArg,
    arg_count: usize,
) {
    if let Some(trace) = trace {
        // SAFETY: by the first invariant.
        unsafe { with_args(args, arg_count, |args| trace.end_with(slice, args)) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_trace_instant_with(trace: Option<&Tracer>, event: Option<&CEvent>) {
    // SAFETY: by the first invariant.
    unsafe { with_event(trace, event, |trace, event| trace.instant(event)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_trace_instant_at(
    trace: Option<&Tracer>,
    event: Option<&CEvent>,
    track: u32,
    time: u64,
) {
    let track = Name::from_number(track);
    // SAFETY: by the first invariant.
    unsafe { with_event(trace, event, |trace, event| trace.instant_at(event, track, time)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_trace_complete(
    trace: Option<&Tracer>,
    event: Option<&CEvent>,
    track: u32,
    start: u64,
    end: u64,
) {
    let track = Name::from_number(track);
    // SAFETY: by the first invariant.
    unsafe { with_event(trace, event, |trace, event| trace.complete(event, track, start, end)) }
}

#[unsafe(no_mangle)]
extern "C" fn gpu_trace_flush(trace: Option<&Tracer>) -> c_int {
    status_of(|| Ok(trace.ok_or(Status::InvalidArgument)?.flush()?))
}

#[unsafe(no_mangle)]
extern "C" fn gpu_trace_poll(trace: Option<&Tracer>) -> c_int {
    status_of(|| Ok(trace.ok_or(Status::InvalidArgument)?.poll()?))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gpu_trace_snapshot(trace: Option<&Tracer>, path: *const c_char) -> c_int {
    status_of(|| {
        // SAFETY: by the first invariant.
        let path = unsafe { options::path(path) }?;
        Ok(trace.ok_or(Status::InvalidArgument)?.snapshot(path).map(drop)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn gpu_trace_close(trace: Option<&Tracer>) -> c_int {
    status_of(|| Ok(trace.ok_or(Status::InvalidArgument)?.close().map(drop)?))
}

#[unsafe(no_mangle)]
extern "C" fn gpu_trace_free(trace: Option<Box<Tracer>>) {
    gpu_buffer::uncancellable(|| drop(trace));
}

unsafe fn with_event<T: Default>(
    trace: Option<&Tracer>,
    event: Option<&CEvent>,
    record: impl FnOnce(&Tracer, Event) -> T,
) -> T {
    let (Some(trace), Some(given)) = (trace, event) else { return T::default() };
    // SAFETY: the caller's promise.
    unsafe {
        let event = match given.name {
            0 => Event::new(bytes(given.text)),
            name => Event::new(Name::from_number(name)),
        };
        let event =
            event.flows(unless_zero(&given.flow)).ending_flows(unless_zero(&given.ending_flow));
        with_args(given.args, given.arg_count, |args| record(trace, event.args(args)))
    }
}

unsafe fn with_args<T>(given: *const CArg, count: usize, record: impl FnOnce(&[Arg]) -> T) -> T {
    if given.is_null() || count == 0 {
        return record(&[]);
    }
    let mut args = [Arg::new("args left out", count.saturating_sub(MOST_ARGS)); MOST_ARGS + 1];
    // SAFETY: the caller's promise. An arg's kind says which of its values is set.
    unsafe {
        for (arg, given) in args.iter_mut().zip(slice::from_raw_parts(given, count.min(MOST_ARGS)))
        {
            let value = match given.kind {
                1 => Value::Unsigned(given.value.unsigned),
                2 => Value::Float(given.value.float),
                3 => Value::Text(bytes(given.value.text)),
                _ => Value::Signed(given.value.signed),
            };
            *arg = Arg::new(bytes(given.key), value);
        }
    }
    record(&args[..count.min(args.len())])
}

fn unless_zero(flow: &u64) -> &[u64] {
    if *flow == 0 { &[] } else { slice::from_ref(flow) }
}

unsafe fn bytes<'a>(text: *const c_char) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if text.is_null() { &[] } else { unsafe { CStr::from_ptr(text) }.to_bytes() }
}
