//! Perfetto's trace format. Nothing here knows of buffers.

mod lanes;
mod proto;
mod writer;

pub(crate) use proto::{Annotation, AnnotationValue, EventType, TrackEvent};
pub(crate) use writer::{TrackId, Writer};
