use crate::Activity;

/// Above this size a buffer stops doubling.
const LARGE: usize = 1 << 20;
const TAIL: usize = 4096;

pub(crate) type Listener<'a> = &'a mut dyn FnMut(Activity<'_>);

/// What a child has written to stdout and stderr, up to one limit for both.
pub(crate) struct Capture<'a> {
    pub(crate) listener: Option<Listener<'a>>,
    streams: [Vec<u8>; 2],
    room: usize,
    has_overflowed: bool,
    is_tail: bool,
}

impl Capture<'_> {
    pub(crate) fn new(limit: usize) -> Self {
        Self {
            listener: None,
            streams: Default::default(),
            room: limit,
            has_overflowed: false,
            is_tail: false,
        }
    }

    pub(crate) fn of_tail() -> Self {
        Self { is_tail: true, ..Self::new(0) }
    }

    /// Adds to stream 0 or 1, and drops what is over the limit.
    pub(crate) fn push(&mut self, stream: usize, bytes: &[u8]) {
        self.tell(Activity::of_stream(stream, bytes));
        let buffer = &mut self.streams[stream];
        if self.is_tail {
            buffer.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL)..]);
            buffer.drain(..buffer.len().saturating_sub(TAIL));
            return;
        }
        let kept = &bytes[..bytes.len().min(self.room)];
        if buffer.len() > LARGE {
            // Growing may copy, and so hold the output twice. Untouched pages cost nothing.
            let _ = buffer.try_reserve_exact(self.room);
        }
        buffer.extend_from_slice(kept);
        self.room -= kept.len();
        self.has_overflowed |= kept.len() < bytes.len();
    }

    pub(crate) fn tell(&mut self, activity: Activity) {
        self.listener.iter_mut().for_each(|listener| listener(activity));
    }

    pub(crate) fn has_overflowed(&self) -> bool {
        self.has_overflowed
    }

    pub(crate) fn take(&mut self) -> [Vec<u8>; 2] {
        self.streams.iter_mut().for_each(Vec::shrink_to_fit);
        std::mem::take(&mut self.streams)
    }
}
