//! Text to a tree of values that know their positions.

mod hjson;
mod json5;

use std::sync::Arc;

use indexmap::IndexMap;

use crate::limits;
use crate::problem::Problems;

pub(crate) struct Value {
    pub(crate) offset: usize,
    pub(crate) kind: Kind,
}

pub(crate) enum Kind {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Value>),
    /// No key comes twice.
    Object(Vec<Member>),
}

pub(crate) struct Member {
    pub(crate) key: String,
    pub(crate) offset: usize,
    pub(crate) value: Value,
}

struct SyntaxError {
    offset: usize,
    message: String,
}

/// Returns the file's root, which is an object, or reports why not.
pub(crate) fn parse(problems: &mut Problems) -> Option<Value> {
    let source = Arc::clone(&problems.source);
    let is_json5 = source.path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json5"));
    let parse = if is_json5 { json5::parse } else { hjson::parse };
    match parse(&source.text, problems) {
        Ok(root @ Value { kind: Kind::Object(_), .. }) => return Some(root),
        Ok(root) => {
            problems
                .error(root.offset, format_args!("expected an object, found {}", root.describe()));
        }
        Err(error) => problems.error(error.offset, error.message),
    }
    None
}

fn too_deep() -> String {
    format!("brackets nest deeper than the limit of {}", limits::DEPTH)
}

/// Makes an object in which, as in Python, a repeated key keeps its first place and last value.
fn object(members: Vec<Member>, problems: &mut Problems) -> Kind {
    let mut by_key = IndexMap::with_capacity(members.len());
    for member in members {
        let key = member.key.clone();
        if by_key.contains_key(&key) {
            problems
                .warning(member.offset, format_args!("`{key}` is repeated; the last one counts"));
        }
        by_key.insert(key, member);
    }
    Kind::Object(by_key.into_values().collect())
}

impl Value {
    /// Names the value for a message.
    pub(crate) fn describe(&self) -> String {
        match &self.kind {
            Kind::Null => "null".to_owned(),
            Kind::Bool(truth) => truth.to_string(),
            Kind::Number(number) => format!("the number {}", json_number(*number)),
            Kind::Text(text) if text.len() <= 60 => format!("the text {text:?}"),
            Kind::Text(_) => "text".to_owned(),
            Kind::List(_) => "a list".to_owned(),
            Kind::Object(_) => "an object".to_owned(),
        }
    }

    pub(crate) fn into_json(self) -> serde_json::Value {
        match self.kind {
            Kind::Null => serde_json::Value::Null,
            Kind::Bool(truth) => truth.into(),
            Kind::Number(number) => json_number(number),
            Kind::Text(text) => text.into(),
            Kind::List(items) => items.into_iter().map(Self::into_json).collect(),
            Kind::Object(members) => {
                members.into_iter().map(|member| (member.key, member.value.into_json())).collect()
            }
        }
    }
}

fn json_number(number: f64) -> serde_json::Value {
    if number.fract() == 0.0 && number.abs() < 1e15 {
        (number as i64).into()
    } else {
        number.into()
    }
}
