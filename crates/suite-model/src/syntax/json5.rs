//! JSON5, through the `json5` crate.
//!
//! That crate gives no positions for values, but it lends out each key and string that has no
//! escapes, and a borrowed text shows where it lies. Other values take the last such position.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Kind, Member, SyntaxError, Value, object, too_deep};
use crate::limits;
use crate::problem::Problems;

pub(super) fn parse(text: &str, problems: &mut Problems) -> Result<Value, SyntaxError> {
    let mut builder = Builder { text, offset: 0, depth: 0, problems };
    let built = builder.deserialize(&mut json5::Deserializer::from_str(text));
    // Only `from_str` looks at what follows the root. It has no depth limit, so it goes second.
    built.and_then(|root| json5::from_str::<IgnoredAny>(text).map(|_| root)).map_err(|error| {
        let Some(position) = error.position() else {
            return SyntaxError { offset: text.trim_end().len(), message: error.to_string() };
        };
        let lines = text.split_inclusive(['\n', '\u{2028}', '\u{2029}']);
        let start: usize = lines.take(position.line).map(str::len).sum();
        let within: usize = text[start..].chars().take(position.column).map(char::len_utf8).sum();
        let message = error.to_string().replace(&format!(" at {position}"), "");
        SyntaxError { offset: start + within, message }
    })
}

struct Builder<'a> {
    text: &'a str,
    offset: usize,
    depth: usize,
    problems: &'a mut Problems,
}

impl Builder<'_> {
    fn here<E>(&self, kind: Kind) -> Result<Value, E> {
        Ok(Value { offset: self.offset, kind })
    }

    fn descend<E: Error>(&mut self) -> Result<(), E> {
        self.depth += 1;
        if self.depth > limits::DEPTH { Err(E::custom(too_deep())) } else { Ok(()) }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        self.here(Kind::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        self.here(Kind::Bool(truth))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        self.here(Kind::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        self.here(Kind::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        self.here(Kind::Number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        let offset = text.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        if let Some(before) = self.text.get(..offset).filter(|_| offset < self.text.len()) {
            self.offset = offset - usize::from(before.ends_with(['"', '\'']));
        }
        self.here(Kind::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        self.descend()?;
        let offset = self.offset;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(&mut *self)? {
            items.push(item);
        }
        self.depth -= 1;
        Ok(Value { offset, kind: Kind::List(items) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        self.descend()?;
        let mut members = Vec::new();
        while let Some(Value { offset, kind }) = access.next_key_seed(&mut *self)? {
            let Kind::Text(key) = kind else { return Err(A::Error::custom("expected a key")) };
            members.push(Member { key, offset, value: access.next_value_seed(&mut *self)? });
        }
        self.depth -= 1;
        let offset = members.first().map_or(self.offset, |first| first.offset);
        Ok(Value { offset, kind: object(members, self.problems) })
    }
}
