//! What a program says of an event.

/// Text that a [`Tracer`](crate::Tracer) has been given once, so that an event need only have its
/// number. It names an event, a track or a counter, in that tracer alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name(pub(crate) u32);

impl Name {
    /// Its number, which is never 0.
    #[inline(always)]
    pub fn number(self) -> u32 {
        self.0
    }

    /// The name with this number. One that the tracer never gave shows as unknown.
    #[inline(always)]
    pub fn from_number(number: u32) -> Self {
        Self(number)
    }
}

/// A name, and whatever else goes with a slice or an instant. A [`Name`] or a `&str` turns into one.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Event<'a> {
    /// The number of its name, or 0 if it has `text` in place of one.
    pub(crate) name: u32,
    pub(crate) text: &'a [u8],
    pub(crate) flows: &'a [u64],
    pub(crate) ending_flows: &'a [u64],
    pub(crate) args: &'a [Arg<'a>],
}

impl<'a> Event<'a> {
    /// An event with a name and nothing more.
    #[inline(always)]
    pub fn new(name: impl Into<Self>) -> Self {
        name.into()
    }

    /// Makes it a step of these flows. Perfetto draws an arrow from each step to the next with the
    /// same id.
    #[inline(always)]
    pub fn flows(self, flows: &'a [u64]) -> Self {
        Self { flows, ..self }
    }

    /// Makes it the last step of these flows, whose ids may then be used again.
    #[inline(always)]
    pub fn ending_flows(self, ending_flows: &'a [u64]) -> Self {
        Self { ending_flows, ..self }
    }

    /// Gives it values, which Perfetto shows when it is selected.
    #[inline(always)]
    pub fn args(self, args: &'a [Arg<'a>]) -> Self {
        Self { args, ..self }
    }
}

impl From<Name> for Event<'_> {
    #[inline(always)]
    fn from(name: Name) -> Self {
        Self { name: name.0, ..Self::default() }
    }
}

/// The text is copied with each event.
impl<'a> From<&'a str> for Event<'a> {
    #[inline(always)]
    fn from(text: &'a str) -> Self {
        text.as_bytes().into()
    }
}

/// Bytes that are not UTF-8 show as `\u{fffd}`.
impl<'a> From<&'a [u8]> for Event<'a> {
    #[inline(always)]
    fn from(text: &'a [u8]) -> Self {
        Self { text, ..Self::default() }
    }
}

/// A named value of an event.
#[derive(Clone, Copy, Debug)]
pub struct Arg<'a> {
    pub(crate) key: &'a [u8],
    pub(crate) value: Value<'a>,
}

impl<'a> Arg<'a> {
    /// The key is a `&str`, or bytes.
    pub fn new(key: &'a (impl AsRef<[u8]> + ?Sized), value: impl Into<Value<'a>>) -> Self {
        Self { key: key.as_ref(), value: value.into() }
    }
}

/// The value of an [`Arg`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is its type")]
pub enum Value<'a> {
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Text(&'a [u8]),
}

macro_rules! values {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Value<'_> {
            fn from(value: $type) -> Self {
                Self::$variant(value as _)
            }
        }
    )*};
}
values!(bool => Bool, i32 => Signed, i64 => Signed, f32 => Float, f64 => Float);
values!(u32 => Unsigned, u64 => Unsigned, usize => Unsigned);

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.as_bytes())
    }
}
