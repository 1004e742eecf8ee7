//! JSON dumps, streamed through serde_json into the tree.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::Fault;
use super::entries::Entries;
use super::tree::{Key, Tree, Value, check_count, check_depth};

pub(super) fn parse<'a>(
    bytes: &'a [u8],
    tree: &mut Tree<'a>,
    entries: &mut Entries,
) -> Result<Value, Fault> {
    let mut builder = Builder { tree, entries, stack: Vec::new(), depth: 0, at_entries: false };
    let mut deserializer = serde_json::Deserializer::from_slice(bytes);
    let root =
        builder.deserialize(&mut deserializer).and_then(|root| deserializer.end().map(|()| root));
    root.map_err(|error| {
        if error.is_eof() {
            format!("it is cut short after {} bytes", bytes.len())
        } else {
            error.to_string()
        }
    })
}

struct Builder<'a, 'b, 'p> {
    tree: &'b mut Tree<'a>,
    entries: &'b mut Entries<'p>,
    stack: Vec<Value>,
    depth: usize,
    /// Whether the value to come is the root's `entries`.
    at_entries: bool,
}

impl Builder<'_, '_, '_> {
    fn open<E: Error>(&mut self) -> Result<usize, E> {
        self.depth += 1;
        check_depth(self.depth).map(|()| self.stack.len()).map_err(E::custom)
    }

    fn push<E: Error>(&mut self, value: Value) -> Result<(), E> {
        self.stack.push(value);
        check_count(self.stack.len()).map_err(E::custom)
    }

    fn close<E: Error>(&mut self, start: usize, is_dict: bool) -> Result<Value, E> {
        self.depth -= 1;
        let node = self.tree.add_node(is_dict, &self.stack[start..]);
        self.stack.truncate(start);
        node.map_err(E::custom)
    }
}

impl<'a> DeserializeSeed<'a> for &mut Builder<'a, '_, '_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for &mut Builder<'a, '_, '_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::None { at: 0 })
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(Value::Bool(truth))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Int { at: 0, value })
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(i64::try_from(value).map_or(Value::Other { at: 0 }, |value| Value::Int { at: 0, value }))
    }

    /// Tools like `jq` write a time above 2^53 back as a float.
    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(if number as i64 as f64 == number {
            Value::Int { at: 0, value: number as i64 }
        } else {
            Value::Float { at: 0, value: number }
        })
    }

    fn visit_borrowed_str<E: Error>(self, text: &'a str) -> Result<Value, E> {
        self.tree.add_text(Cow::Borrowed(text)).map_err(E::custom)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        self.tree.add_text(Cow::Owned(text.to_owned())).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut access: A) -> Result<Value, A::Error> {
        let start = self.open()?;
        let are_entries = self.at_entries && self.depth == 2;
        if are_entries {
            self.entries.clear();
        }
        let checkpoint = self.tree.checkpoint();
        while let Some(item) = access.next_element_seed(&mut *self)? {
            if are_entries {
                self.entries.add(self.tree, item, |_, _| {}).map_err(A::Error::custom)?;
                self.tree.rewind(checkpoint);
            } else {
                self.push(item)?;
            }
        }
        self.close(start, false)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut access: A) -> Result<Value, A::Error> {
        let start = self.open()?;
        while let Some(key) = access.next_key_seed(&mut *self)? {
            if self.depth == 1 {
                self.at_entries = self.tree.key(key) == Key::Entries;
            }
            let value = access.next_value_seed(&mut *self)?;
            self.push(key).and_then(|()| self.push(value))?;
        }
        self.close(start, true)
    }
}
