//! The expected values are what Python 3.11's `re.search(pattern, text, re.M)` gives.

use trace_extract::{NameFilter, Pattern};

use crate::capture;

#[test]
fn patterns_match_as_in_python() {
    let cases = [
        (r"^b: (.+)$", "a: 1\nb: 2\r\n", Some("2\r")),
        (r"(\d+)\Z", "4\n5", Some("5")),
        (r"(\d+)\Z", "5\n", None),
        (r"(\d)(?-m:$)", "4\n5\n", Some("5")),
        (r"\<(\d)\>", "4 <5>", Some("5")),
        (r"\101\0\040(\d)", "A\0 5", Some("5")),
        (r"(\d)\1\061", "551", Some("5")),
        (r"([[]\d)", "4 [5", Some("[5")),
        (r"([[:alpha:]]+)", "b :]", Some(":]")),
        (r"([a&&b~~+--]+)", "x&~,b", Some("&~,b")),
        (r"([]a-]+)", "b]-a", Some("]-a")),
        (r"([\b\ud800]+)", "b\x08", Some("\x08")),
        (r"x{,2}(\d{,})", "xx55", Some("55")),
        (r"({}a{1,x})", "{}a{1,x}", Some("{}a{1,x}")),
        (r"(?a)(\w+)", "éa", Some("a")),
        (r"(?a)\b(a)", "éa", Some("a")),
        (r"(?ai)(k+)", "\u{212a}kK", Some("kK")),
        (r"(?i)(i+)", "İıIi", Some("İıIi")),
        (r"(\w+)", "\u{301}m²", Some("m²")),
        (r"(\d)\b", "4² 5", Some("5")),
        (r"a(\s)", "a\x1c", Some("\x1c")),
        ("(?x) a \\  ( \\d+ ) # the value\n [ ]", "a 5 ", Some("5")),
        (r"(?P<d>\d)(?#again)(?P=d)", "12 55", Some("5")),
        (r"(?<=x: )(\d+)(?! s)", "x: 4 s x: 5", Some("5")),
        (r"(\d++)5", "455", None),
        (r"(?=a)*(a){0}(b)|(c)", "b", None),
        (r"(\d*)+x", "12x", None),
    ];
    for (pattern, text, expected) in cases {
        assert_eq!(capture(pattern, text).as_deref(), expected, "{pattern} on {text:?}");
    }
}

/// Kinds of pattern on which the engine alone disagrees with Python, found by comparing the two.
#[test]
fn conditionals_match_as_in_python() {
    let cases = [
        (r"(a{0}5(?:))(?(1)(?s:))\s", "5a5 a", Some("5")),
        (r"(\d)(?(1)(?:)|)a?", "baaK5", Some("5")),
        (r"(?=(\d))(?:(5)|5)(?(2)x|y)", "5y", Some("5")),
        (r"(?=(\d))()?(?(2)x)", "5", Some("5")),
    ];
    for (pattern, text, expected) in cases {
        assert_eq!(capture(pattern, text).as_deref(), expected, "{pattern} on {text:?}");
    }
}

#[test]
fn what_the_engine_would_get_wrong_is_refused() {
    let cases = [
        (r"(|5|a){,2}\s", "not supported"),
        (r"(i?[ab]*?5?){,2}a", "not supported"),
        (r"((?(1)b|))+?", "still open"),
    ];
    for (pattern, expected) in cases {
        assert!(Pattern::new(pattern).unwrap_err().to_string().contains(expected), "{pattern}");
    }
}

/// Python skips `É` here, as it picks where to start by the flags outside the group.
#[test]
fn a_scoped_ascii_flag_holds_for_the_first_character_too() {
    assert_eq!(capture(r"(?a:\W)(.)", "É]1").as_deref(), Some("]"));
}

#[test]
fn what_python_refuses_is_refused() {
    let cases = [
        ("(.+", "missing )"),
        ("(a))", "unbalanced"),
        ("([a)", "missing ]"),
        ("([z-a])", "range"),
        (r"([\d-z])", "range"),
        (r"(\p{L})", r"no escape \p"),
        (r"(a)\z", r"no escape \z"),
        (r"(a)\", "backslash"),
        (r"(a)\2", "group 2"),
        (r"(a)\400", "octal"),
        (r"(\x4)", "hexadecimal"),
        (r"(\N{MICRO SIGN})", r"\N{...} is not supported"),
        ("(?<n>a)", "(?P<name>"),
        ("(?P<n>a)(?P<n>b)", "two groups"),
        ("(a)(?(2)b)", "no group 2"),
        ("(?<=a+)(b)", "fixed width"),
        ("(a**)", "repeat of a repeat"),
        ("^*(a)", "nothing to repeat"),
        ("(a{2,1})", "minimum"),
        ("(a)(?i)", "must come first"),
        ("(?au)(a)", "flags"),
        ("a+", "no group"),
    ];
    for (pattern, expected) in cases {
        let message = Pattern::new(pattern).unwrap_err().to_string();
        assert!(message.contains(expected), "{pattern}: {message}");
    }
}

#[test]
fn limits_are_stated_and_what_is_within_them_compiles() {
    let nested = |depth| "(".repeat(depth) + "5" + &")*+".repeat(depth - 1) + ")";
    assert_eq!(capture(&nested(16), "5").as_deref(), Some("5"));
    assert!(Pattern::new(&nested(17)).unwrap_err().to_string().contains("limit of 16"));

    assert_eq!(capture(&format!("({})", r"\W".repeat(39)), &"€".repeat(39)), Some("€".repeat(39)));
    let long = |length: usize| format!("({})", "a".repeat(length - 2));
    assert!(Pattern::new(&long(10_000)).is_ok());
    assert!(Pattern::new(&long(10_001)).unwrap_err().to_string().contains("limit of 10000"));
    assert!(Pattern::new("((a{9999}){9999})").unwrap_err().to_string().contains("too large"));
}

#[test]
fn a_filter_matches_from_the_start_and_a_slash_may_be_the_end() {
    let cases = [
        ("A", [false, false, false]),
        ("S/A", [true, true, true]),
        ("S/A$", [true, false, false]),
        ("S/A/", [true, false, true]),
        ("S/A/|S/AB$", [true, true, true]),
        ("S/A.+", [false, true, true]),
        ("(?!S/A$)", [false, true, true]),
    ];
    for (filter, expected) in cases {
        let picked = NameFilter::new(filter).unwrap().select(["S/A", "S/AB", "S/A/C"]).unwrap();
        assert_eq!(picked, expected, "{filter}");
    }
}
