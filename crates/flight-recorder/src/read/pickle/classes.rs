//! The few built-in classes that a dump may name. We make the value ourselves, and call nothing.

use crate::read::Fault;
use crate::read::tree::{Class, Tree, Value, short};

pub(super) fn allowed(module: &str, name: &str) -> Result<Value, Fault> {
    // Protocol 2 writes Python 2's names.
    Ok(Value::Class(match (module, name) {
        ("builtins", "str") | ("__builtin__", "str" | "unicode") => Class::Str,
        ("builtins", "int") | ("__builtin__", "int" | "long") => Class::Int,
        ("builtins" | "__builtin__", "float") => Class::Float,
        ("builtins" | "__builtin__", "list" | "tuple") => Class::List,
        ("builtins" | "__builtin__", "dict") => Class::Dict,
        _ => {
            return Err(format!(
                "forbidden class {}.{}: only plain data is read",
                short(module),
                short(name)
            ));
        }
    }))
}

pub(super) fn construct(tree: &mut Tree, class: Value, arguments: Value) -> Result<Value, Fault> {
    let unsupported =
        || "forbidden: the pickle makes a call that is not a plain conversion".to_owned();
    let (Value::Class(class), Some(arguments)) = (class, tree.list(arguments)) else {
        return Err(unsupported());
    };
    match (class, arguments) {
        (Class::Float, [] | [_]) => Ok(Value::Other { at: 0 }),
        (Class::Int, []) => Ok(Value::Int { at: 0, value: 0 }),
        (Class::Int, &[number]) => {
            tree.integer(number).map(|value| Value::Int { at: 0, value }).ok_or_else(unsupported)
        }
        (Class::Str, []) => tree.add_text("".into()),
        (Class::Str, &[text @ Value::Text(_)]) => Ok(text),
        (Class::Str, &[Value::Int { value, .. }]) => tree.add_text(value.to_string().into()),
        (Class::List | Class::Dict, []) => tree.add_node(class == Class::Dict, &[]),
        (Class::List | Class::Dict, &[same @ Value::Node(id)])
            if tree.nodes[id as usize].is_dict == (class == Class::Dict) =>
        {
            tree.nodes[id as usize].is_shared = true;
            Ok(same)
        }
        _ => Err(unsupported()),
    }
}
