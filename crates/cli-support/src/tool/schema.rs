//! `--schema`: JSON Schemas, derived from the types that a tool prints and reads.

use clap::{Arg, ArgMatches};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::Serialize;
use serde_json::Value;

const FLAG: &str = "schema";

/// A schema that a tool can print. It is made only when asked for.
#[derive(Clone, Copy, Debug)]
pub struct Schema {
    name: &'static str,
    generate: fn() -> schemars::Schema,
}

impl Schema {
    /// The schema of what `T` is written as.
    pub const fn of_output<T: JsonSchema>(name: &'static str) -> Self {
        Self { name, generate: || generate::<T>(SchemaSettings::draft2020_12().for_serialize()) }
    }

    /// The schema of what `T` is read from.
    pub const fn of_input<T: JsonSchema>(name: &'static str) -> Self {
        Self { name, generate: || generate::<T>(SchemaSettings::draft2020_12().for_deserialize()) }
    }

    /// Each top-level property and each definition has one line, which keeps diffs short.
    fn text(&self) -> String {
        let mut schema = (self.generate)();
        schema.insert("title".to_owned(), self.name.into());
        let schema = serde_json::to_value(schema).expect("a schema is JSON");
        let mut lines = Vec::new();
        for (key, value) in members(&schema) {
            if key == "properties" || key == "$defs" {
                let inner: Vec<_> = members(value)
                    .map(|(name, member)| format!("    \"{name}\": {member}"))
                    .collect();
                lines.push(format!("  \"{key}\": {{\n{}\n  }}", inner.join(",\n")));
            } else {
                lines.push(format!("  \"{key}\": {value}"));
            }
        }
        format!("{{\n{}\n}}\n", lines.join(",\n"))
    }
}

/// The text that `--format json` prints for an output.
pub fn json_text(output: &impl Serialize) -> String {
    serde_json::to_string_pretty(output).expect("an output is plain data") + "\n"
}

pub(super) fn flag(schemas: &[Schema]) -> Arg {
    let names: Vec<_> = schemas.iter().map(|schema| schema.name).collect();
    Arg::new(FLAG)
        .long(FLAG)
        .value_name("NAME")
        .num_args(0..=1)
        .value_parser(names)
        .hide_possible_values(true)
        .exclusive(true)
        .help_heading(None)
        .help("Print the JSON Schema of an input or output, or without NAME list the names")
}

/// What the flag asks for, if it is given.
pub(super) fn requested(matches: &ArgMatches, schemas: &[Schema]) -> Option<String> {
    if !matches.contains_id(FLAG) {
        return None;
    }
    match matches.get_one::<String>(FLAG) {
        Some(name) => schemas.iter().find(|schema| schema.name == name).map(Schema::text),
        None => Some(schemas.iter().map(|schema| format!("{}\n", schema.name)).collect()),
    }
}

fn generate<T: JsonSchema>(settings: SchemaSettings) -> schemars::Schema {
    settings.with_transform(RecursiveTransform(tidy)).into_generator().into_root_schema_for::<T>()
}

/// Takes out what is particular to Rust: formats such as `uint32`, which strict validators refuse,
/// and the line breaks of doc comments.
fn tidy(schema: &mut schemars::Schema) {
    schema.remove("format");
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace('\n', " ");
    }
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}
