//! A layer for the `tracing` crate's subscribers.

use std::cell::RefCell;
use std::fmt;

use tracing::field::{Field, Visit};
use tracing::{Subscriber, span};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use crate::event::{Arg, Event, Value};
use crate::tracer::Tracer;
use crate::writing::OpenSlice;

/// Records each time that a span is entered as a slice, and each event as an instant. Their fields
/// become args, and an event's message is its name.
///
/// ```
/// use tracing_subscriber::prelude::*;
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("app.pftrace");
/// let tracer = gpu_trace::Tracer::create(&path, gpu_trace::options())?;
/// tracing_subscriber::registry().with(gpu_trace::Layer::new(tracer.clone())).init();
/// tracing::info_span!("step", number = 1).in_scope(|| tracing::info!("halfway"));
/// assert_eq!(tracer.close()?.slices, 1);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Layer(Tracer);

impl Layer {
    /// A layer that records to this tracer.
    pub fn new(tracer: Tracer) -> Self {
        Self(tracer)
    }
}

thread_local! {
    /// The spans that this thread is in, for all layers.
    static ENTERED: RefCell<Vec<Entered>> = const { RefCell::new(Vec::new()) };
}

struct Entered {
    buffer: gpu_buffer::BufferId,
    span: span::Id,
    slice: OpenSlice,
    /// The span's `changes` at the time.
    changes: u64,
}

/// A span's or an event's fields.
#[derive(Default)]
struct Fields {
    /// Each with the count of changes that it made.
    values: Vec<(&'static str, Owned, u64)>,
    changes: u64,
}

enum Owned {
    Number(Value<'static>),
    Text(String),
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for Layer {
    fn on_new_span(&self, attributes: &span::Attributes, id: &span::Id, context: Context<S>) {
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        if let Some(span) = context.span(id) {
            span.extensions_mut().replace(fields);
        }
    }

    fn on_record(&self, id: &span::Id, values: &span::Record, context: Context<S>) {
        // A value's `Debug` may itself use the span, so it runs before the span is locked.
        let mut new = Fields::default();
        values.record(&mut new);
        let Some(span) = context.span(id) else { return };
        if let Some(fields) = span.extensions_mut().get_mut::<Fields>() {
            new.values.into_iter().for_each(|(key, value, _)| fields.set(key, value));
        }
    }

    fn on_enter(&self, id: &span::Id, context: Context<S>) {
        let Some(span) = context.span(id) else { return };
        let name = self.0.name(span.name());
        let extensions = span.extensions();
        let fields = extensions.get::<Fields>();
        let args = fields.map(|fields| fields.args_since(0)).unwrap_or_default();
        let entered = Entered {
            buffer: self.0.events.id(),
            span: id.clone(),
            slice: self.0.begin(Event::new(name).args(&args)),
            changes: fields.map_or(0, |fields| fields.changes),
        };
        let _ = ENTERED.try_with(|all| all.borrow_mut().push(entered));
    }

    fn on_exit(&self, id: &span::Id, context: Context<S>) {
        let take = |all: &RefCell<Vec<Entered>>| {
            let mut all = all.borrow_mut();
            let is_it =
                |entered: &Entered| entered.span == *id && entered.buffer == self.0.events.id();
            all.iter().rposition(is_it).map(|index| all.remove(index))
        };
        let Ok(Some(entered)) = ENTERED.try_with(take) else { return };
        let span = context.span(id);
        let extensions = span.as_ref().map(|span| span.extensions());
        let fields = extensions.as_ref().and_then(|extensions| extensions.get::<Fields>());
        let args = fields.map(|fields| fields.args_since(entered.changes)).unwrap_or_default();
        self.0.end_with(entered.slice, &args);
    }

    fn on_event(&self, event: &tracing::Event, _context: Context<S>) {
        let metadata = event.metadata();
        let mut fields = Fields::default();
        event.record(&mut fields);
        let mut args = fields.args_since(0);
        let message = args.iter().position(|arg| arg.key == b"message");
        let name = match message.map(|index| args.remove(index).value) {
            Some(Value::Text(text)) => text,
            Some(other) => {
                args.push(Arg::new("message", other));
                metadata.name().as_bytes()
            }
            None => metadata.name().as_bytes(),
        };
        args.push(Arg::new("level", metadata.level().as_str()));
        args.push(Arg::new("target", metadata.target()));
        self.0.instant(Event::new(name).args(&args));
    }
}

impl Fields {
    fn set(&mut self, key: &'static str, value: Owned) {
        self.changes += 1;
        self.values.retain(|(other, ..)| *other != key);
        self.values.push((key, value, self.changes));
    }

    fn args_since(&self, changes: u64) -> Vec<Arg<'_>> {
        let newer = self.values.iter().filter(|(.., change)| *change > changes);
        let args = newer.map(|(key, value, _)| match value {
            Owned::Number(number) => Arg::new(*key, *number),
            Owned::Text(text) => Arg::new(*key, text.as_str()),
        });
        args.collect()
    }
}

impl Visit for Fields {
    fn record_bool(&mut self, field: &Field, value: bool) {
        self.set(field.name(), Owned::Number(value.into()));
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field.name(), Owned::Number(value.into()));
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field.name(), Owned::Number(value.into()));
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.set(field.name(), Owned::Number(value.into()));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field.name(), Owned::Text(value.to_owned()));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.set(field.name(), Owned::Text(format!("{value:?}")));
    }
}
