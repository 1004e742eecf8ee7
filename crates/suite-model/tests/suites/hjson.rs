//! Unless a test says otherwise, the expected values are what Python's `hjson` 3.1 gives.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

fn read(text: &str) -> Result<Value, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), text).unwrap();
    match suite_model::read_hjson_object(file.path()) {
        Ok(object) => Ok(object.into()),
        Err(error) => Err(error.to_string().replace(&format!("{}:", file.path().display()), "")),
    }
}

#[test]
fn values_read_as_in_python() {
    let cases = [
        ("", json!({})),
        ("# only a comment", json!({})),
        ("a: 1.0, b: -0, c: 1e3 // d\ne: 2.5", json!({"a": 1, "b": 0, "c": 1000, "e": 2.5})),
        (
            "a: 01\nb: 1.\nc: .5\nd: +1\ne: 1 2",
            json!({"a": "01", "b": "1.", "c": ".5", "d": "+1", "e": "1 2"}),
        ),
        ("a: true story # kept\nb: true # not", json!({"a": "true story # kept", "b": true})),
        ("a: ^(\\d+), [x]$ \n", json!({"a": "^(\\d+), [x]$"})),
        ("a: [1, 'x\"' \"y'\" null,]", json!({"a": [1, "x\"", "y'", null]})),
        ("a: [\nx,\n]", json!({"a": ["x,"]})),
        ("{a#b : 1 /* c */, 'c d': 2,}", json!({"a#b": 1, "c d": 2})),
        ("a:\n  '''\n  x\n    y''\n\n  '''\n", json!({"a": "x\n  y''\n"})),
        ("a: '''  x '''\n", json!({"a": "x "})),
        (r#"a: "\ud83d\ude00\/\t""#, json!({"a": "😀/\t"})),
        ("{a: 1, b: 2, a: 3}", json!({"a": 3, "b": 2})),
    ];
    for (text, expected) in cases {
        assert_eq!(read(text), Ok(expected), "{text}");
    }
}

/// All that a comparison with Python on generated documents turned up.
#[test]
fn accidents_of_pythons_reader_are_not_copied() {
    // It refuses a file that is empty but for a byte-order mark.
    assert_eq!(read("\u{feff}"), Ok(json!({})));
    // On the first line it counts the indent on past the file's start, round to its end.
    assert_eq!(read("{a:'''x'''}"), Ok(json!({"a": "x"})));
    assert_eq!(read("a:'''\n    x'''\n/* c */"), Ok(json!({"a": "  x"})));
    // It takes spaces among the digits, and halves of a character.
    assert!(read(r#"a: "\u12  ""#).unwrap_err().contains("four hexadecimal digits"));
    assert!(read(r#"a: "\ude00""#).unwrap_err().contains("surrogate"));
}

#[test]
fn syntax_errors_point_at_their_cause() {
    let cases = [
        ("{\n  a: [1, 2\n", "2:6: this `[` is never closed"),
        ("{a: 1", "1:1: this `{` is never closed"),
        ("{\n  é: \"x\n}", "2:6: this string does not end"),
        ("a: \"\\d\"", "1:5: unknown escape"),
        ("a: \"\t\"", "1:5: write a control character"),
        ("a: '''x", "1:4: this string never ends"),
        ("a: 1\n/* b", "2:1: this comment never ends"),
        ("{a: 1,, b: 2}", "1:7: expected a key, found `,`"),
        ("{a b: 1}", "1:2: expected a key and `:`"),
        ("{\"a\" 1}", "1:6: expected `:`"),
        ("{a: }", "1:5: expected a value"),
        ("a: 1e400", "1:4: this number is too large"),
        ("{}\n}", "2:1: unexpected text"),
        ("[1]", "1:1: expected an object, found a list"),
    ];
    for (text, expected) in cases {
        let message = read(text).unwrap_err();
        assert!(message.starts_with(expected), "{text}: {message}");
    }
}

fn any_object() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        any::<i32>().prop_map(|whole| (f64::from(whole) + 0.25).into()),
        "[ -~\n\t\\x00é😀]{0,8}".prop_map(Value::from),
    ];
    let object = |value| btree_map("[a-c :\"]{0,3}", value, 0..4).prop_map(Value::from_iter);
    let value = scalar.prop_recursive(3, 20, 4, move |inner| {
        prop_oneof![vec(inner.clone(), 0..4).prop_map(Value::from), object(inner)]
    });
    object(value.boxed())
}

/// Writes a value with comments, and without commas or quotes where they can go.
fn relaxed(value: &Value) -> String {
    let is_word = |text: &str| {
        text.starts_with(['a', 'b', 'c']) && text.chars().all(|c| c.is_ascii_graphic())
    };
    match value {
        Value::String(text) if is_word(text) => text.clone(),
        Value::Array(items) => {
            format!(
                "[ # list\n{}]",
                items.iter().map(|item| relaxed(item) + "\r\n").collect::<String>()
            )
        }
        Value::Object(members) => {
            let lines = members.iter().map(|(key, value)| {
                let key = if is_word(key) && !key.contains(':') {
                    key.clone()
                } else {
                    json!(key).to_string()
                };
                format!("{key} : /* is */ {}\n", relaxed(value))
            });
            format!("{{ // object\n{}}}", lines.collect::<String>())
        }
        other => other.to_string(),
    }
}

const TOKENS: [&str; 20] = [
    "{", "}", "[", "]", ",", ":", "\"", "'", "'''", "\\", "\\u", "#", "/*", "*/", "\n", " ", "é",
    "1", "true", "tests",
];

proptest! {
    #![proptest_config(test_rig::seeded(400))]

    #[test]
    fn json_and_its_relaxed_forms_read_back(object in any_object()) {
        let loose = relaxed(&object);
        for text in [&object.to_string(), &format!("{object:#}"), &loose, &loose[1..loose.len() - 1]] {
            prop_assert_eq!(read(text), Ok(object.clone()), "{}", text);
        }
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused(object in any_object(), cut: prop::sample::Index) {
        let text = object.to_string();
        let cut = text.floor_char_boundary(1 + cut.index(text.len() - 1));
        prop_assert!(read(&text[..cut]).is_err());
    }
}

proptest! {
    #![proptest_config(test_rig::seeded(5000))]

    #[test]
    fn any_text_gets_errors_with_a_place_in_it(tokens in vec(select(&TOKENS[..]), 0..12), json5: bool) {
        let text = tokens.concat();
        let name = if json5 { "s.json5" } else { "s.json" };
        let error = suite_model::Plan::from_text(&text, name.as_ref(), Default::default()).unwrap_err();
        for problem in error.problems() {
            let at = problem.location.as_ref().unwrap();
            prop_assert_eq!(Some(at.line_text()), text.split('\n').nth(at.line() - 1));
            prop_assert!(at.column() <= at.line_text().chars().count() + 1);
        }
    }
}
