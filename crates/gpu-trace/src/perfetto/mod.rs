//! Perfetto's trace format. Nothing here knows of buffers.

mod bare_event;
mod lanes;
mod proto;
mod writer;

pub(crate) use proto::{Annotation, AnnotationValue, EventType};
pub(crate) use writer::{Details, TrackId, Writer};
