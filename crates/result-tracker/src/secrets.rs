//! Keeps passwords and tokens out of what is stored and shown.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// What stands in a secret's place.
pub(crate) const MASK: &str = "***";
/// A shorter value would also be found inside harmless text.
const SHORTEST_SOUGHT: usize = 6;

/// The last word of a name such as `API_TOKEN`, `--password` or `clientSecret`.
const SECRET_WORDS: &str = "token secret password passwd pass passphrase credential credentials \
    apikey auth authorization cookie pat";
/// These make a secret of a name that ends in `key`. A sort has a key too.
const KEY_WORDS: &str = "api access private secret license licence signing encryption account auth";

/// A value is quoted, or ends with its word. One that starts with `$` only names a variable.
const VALUE: &str = r#"(?P<value>\\?"[^"\n]*"|'[^'\n]*'|[^\s"'$;|&)][^\s"';|&)]*)"#;

const QUOTES: [&str; 3] = ["\\\"", "\"", "'"];

/// Every shape has one of these, in some case. Most text has none, and is spared the search.
const HINTS: &str = "token,secret,pass,cred,key,auth,cookie,_pat,pwd,bearer,://,-u ,-user,mysql,\
    mariadb,ghp_,gho_,ghu_,ghs_,ghr_,glpat,hf_,sk-,xox,akia,eyj";

/// Each has the group `value`. One that has `name` applies only if that is a secret's.
static SHAPES: LazyLock<[Regex; 10]> = LazyLock::new(|| {
    [
        r#"(?i)\b(?:bearer|authorization: *(?:basic|token)) +(?P<value>[\w.~+/=-]{6,})"#.to_owned(),
        r"://[^\s/:@]*:(?P<value>[^\s/@$][^\s/]*)@".to_owned(),
        r#"(?:^|\s)(?:-u|--user|--proxy-user)[ =]["']?[^\s:]*:(?P<value>[^\s"'$]+)"#.to_owned(),
        r#"\b(?:mysql\w*|mariadb|sshpass)\b[^|;\n]*? ["']?-p ?(?P<value>[^\s"'$-][^\s"']*)"#
            .to_owned(),
        r#"(?i)\bcookie: *(?P<value>[^"'\n$][^"'\n]*)"#.to_owned(),
        r#"\bpass:(?P<value>[^\s"'$]+)"#.to_owned(),
        r"\b(?P<value>(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[a-z]-|AKIA|eyJ)[\w.-]{16,})"
            .to_owned(),
        format!(r"(?i)(?P<name>[\w.-]*{})={VALUE}", name_ending()),
        format!(r"(?i)(?:^|\s)(?P<name>--?[\w-]*{}) +{VALUE}", name_ending()),
        // A header, or a key of JSON. A bare word before a colon is prose: "Unexpected token: x".
        format!(r#"(?i)(?P<name>(?:"\w*|\w[\w-]*[-_]){})"?: *{VALUE}"#, name_ending()),
    ]
    .map(|shape| Regex::new(&shape).expect("the shapes are valid"))
});

fn shapes_for(text: &str) -> &'static [Regex] {
    let text = text.to_ascii_lowercase();
    if HINTS.split(',').any(|hint| text.contains(hint)) { &SHAPES[..] } else { &[] }
}

fn name_ending() -> String {
    format!("(?:{}|key|pwd)", Vec::from_iter(SECRET_WORDS.split_whitespace()).join("|"))
}

/// Masks what looks like a secret, and the values that it has been told are secrets.
///
/// ```
/// let mut secrets = result_tracker::Secrets::default();
/// secrets.add_variable("API_TOKEN", "open-sesame");
/// assert_eq!(secrets.mask("bench --password=hunter2 --size=3"), "bench --password=*** --size=3");
/// assert_eq!(secrets.mask("open-sesame was refused"), "*** was refused");
/// ```
#[derive(Clone, Default)]
pub struct Secrets {
    /// The longest first, since one may hold another.
    values: Vec<String>,
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Secrets").finish_non_exhaustive()
    }
}

impl Secrets {
    /// Notes a variable's value, if its name is a secret's.
    pub fn add_variable(&mut self, name: &str, value: &str) {
        if is_secret(name, value) {
            self.add(value);
        }
    }

    /// Notes the secrets in a command's arguments, so that they are known in its output too.
    pub fn add_arguments(&mut self, arguments: &[String]) {
        for (place, argument) in arguments.iter().enumerate() {
            if let Some(value) = whole_secret(arguments, place) {
                self.add(value);
            }
            for shape in shapes_for(argument) {
                for found in shape.captures_iter(argument).filter(holds_a_secret) {
                    self.add(found["value"].trim_matches(['"', '\'']));
                }
            }
        }
    }

    /// Returns `text` with `***` in place of each secret.
    pub fn mask(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for value in &self.values {
            text = text.replace(value, MASK);
        }
        for shape in shapes_for(&text) {
            if let Cow::Owned(masked) = shape.replace_all(&text, masked) {
                text = masked;
            }
        }
        text
    }

    /// Masks a command's arguments, where a secret may be a whole one, spaces and all.
    pub fn mask_arguments(&self, arguments: &[String]) -> Vec<String> {
        let masked = |(place, argument): (usize, &String)| match whole_secret(arguments, place) {
            Some(value) => format!("{}{MASK}", &argument[..argument.len() - value.len()]),
            None => self.mask(argument),
        };
        arguments.iter().enumerate().map(masked).collect()
    }

    fn add(&mut self, value: &str) {
        if value.len() >= SHORTEST_SOUGHT && !self.values.iter().any(|known| known == value) {
            let place = self.values.partition_point(|known| known.len() > value.len());
            self.values.insert(place, value.to_owned());
        }
    }
}

/// The secret that ends an argument: that of `--password=a b`, or the one after `--password`.
fn whole_secret(arguments: &[String], place: usize) -> Option<&str> {
    let argument = &arguments[place];
    let (flag, value) = match argument.split_once('=') {
        Some(parts) if argument.starts_with('-') => parts,
        _ => (arguments[..place].last()?.as_str(), argument.as_str()),
    };
    if matches!(flag, "-u" | "--user") {
        return value.split_once(':').map(|(_, password)| password).filter(|rest| !rest.is_empty());
    }
    let is_flag = flag.starts_with('-') && !flag.contains([' ', '=']);
    (is_flag && is_secret(flag, value)).then_some(value)
}

fn masked(found: &Captures) -> String {
    match (found.get(0), found.name("value")) {
        (Some(whole), Some(value)) if holds_a_secret(found) => {
            let before = &whole.as_str()[..value.start() - whole.start()];
            let after = &whole.as_str()[value.end() - whole.start()..];
            let quote = QUOTES.into_iter().find(|quote| value.as_str().starts_with(quote));
            let quote = quote.unwrap_or_default();
            format!("{before}{quote}{MASK}{quote}{after}")
        }
        _ => found[0].to_owned(),
    }
}

fn holds_a_secret(found: &Captures) -> bool {
    let value = found["value"].trim_matches(['"', '\'']);
    found.name("name").is_none_or(|name| is_secret(name.as_str(), value))
}

fn is_secret(name: &str, value: &str) -> bool {
    let words = words_of(name);
    let is_among = |list: &str, word: &str| list.split_whitespace().any(|known| known == word);
    let Some((last, earlier)) = words.split_last() else { return false };
    let is_password = last.ends_with("password") || last == "passwd";
    let is_variable = !earlier.is_empty() && !name.contains(char::is_lowercase);
    let has_secret_name = match last.as_str() {
        "key" => is_variable || earlier.iter().any(|word| is_among(KEY_WORDS, word)),
        // As flags, these are a compiler's pass and a pattern.
        "pass" | "pat" => is_variable,
        "pwd" => name != "PWD" && !value.starts_with('/'),
        _ => is_password || is_among(SECRET_WORDS, last),
    };
    // Such values are settings, as in `--max-token 512`.
    let is_count = value.len() < 10 && value.parse::<f64>().is_ok();
    let is_switch = is_among("true false on off yes no none", &value.to_lowercase());
    let is_no_value = value.is_empty() || value.starts_with(['-', '$']);
    has_secret_name && !is_no_value && (is_password || !(is_count || is_switch))
}

/// Splits at anything but a letter, and where `camelCase` starts a word.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in name.chars() {
        let starts_a_word = character.is_uppercase() && spaced.ends_with(char::is_lowercase);
        if starts_a_word || !character.is_alphabetic() {
            spaced.push(' ');
        }
        if character.is_alphabetic() {
            spaced.push(character);
        }
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
