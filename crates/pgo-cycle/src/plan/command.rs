use std::fmt;
use std::path::Path;

use schemars::JsonSchema;
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

const BINARY: &str = "{binary}";
const FLAGS: &str = "{flags}";
const PORT: &str = "{port}";
const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["/bin/sh", "-c"] };

/// A command of a plan. `{binary}` stands for the binary's path, and in a build `{flags}` for the compiler's flags.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(untagged)]
#[non_exhaustive]
pub enum Command {
    /// A line for the shell.
    Line(#[schemars(length(min = 1))] String),
    /// A program and its arguments, which no shell sees.
    Words(#[schemars(length(min = 1))] Vec<String>),
}

/// An untagged enum would first read a value of any depth, and so could overflow the stack.
impl<'de> Deserialize<'de> for Command {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LineOrWords)
    }
}

struct LineOrWords;

impl<'de> Visitor<'de> for LineOrWords {
    type Value = Command;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a line for the shell, or a list of words")
    }

    fn visit_str<E: de::Error>(self, line: &str) -> Result<Command, E> {
        Ok(Command::Line(line.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, words: A) -> Result<Command, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(words)).map(Command::Words)
    }
}

impl Command {
    pub(crate) fn is_empty(&self) -> bool {
        self.texts().first().is_none_or(|first| first.trim().is_empty())
    }

    pub(crate) fn names_binary(&self) -> bool {
        self.texts().iter().any(|text| text.contains(BINARY))
    }

    pub(crate) fn names_port(&self) -> bool {
        self.texts().iter().any(|text| text.contains(PORT))
    }

    pub(crate) fn with_port(&self, port: u16) -> Self {
        let fill = |text: &String| text.replace(PORT, &port.to_string());
        match self {
            Self::Line(line) => Self::Line(fill(line)),
            Self::Words(words) => Self::Words(words.iter().map(fill).collect()),
        }
    }

    pub(crate) fn takes_flags_itself(&self) -> bool {
        self.texts().iter().any(|text| text.contains(FLAGS) || text.contains("PGO_FLAGS"))
    }

    /// The program, and then its arguments. No flag may need quoting.
    pub(crate) fn words(&self, binary: &Path, flags: &[String]) -> Vec<String> {
        let binary = binary.to_string_lossy();
        let fill = |text: &str, binary: &str| {
            Vec::from_iter(text.split(BINARY).map(|part| part.replace(FLAGS, &flags.join(" "))))
                .join(binary)
        };
        match self {
            Self::Line(line) => {
                let quoted = if cfg!(windows) {
                    format!("\"{binary}\"")
                } else {
                    display_text::shell_word(&*binary)
                };
                // The path is quoted here, so quotes of the plan's own would become part of it.
                let line = line
                    .replace(&format!("\"{BINARY}\""), BINARY)
                    .replace(&format!("'{BINARY}'"), BINARY);
                vec![SHELL[0].to_owned(), SHELL[1].to_owned(), fill(&line, &quoted)]
            }
            Self::Words(words) => words
                .iter()
                .flat_map(
                    |word| if word == FLAGS { flags.to_vec() } else { vec![fill(word, &binary)] },
                )
                .collect(),
        }
    }

    fn texts(&self) -> &[String] {
        match self {
            Self::Line(line) => std::slice::from_ref(line),
            Self::Words(words) => words,
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.texts().join(" "))
    }
}

#[cfg(all(test, unix))]
#[test]
fn the_binarys_path_stays_one_word_and_the_flags_several() {
    let words =
        |command: Command| command.words("/a b/{flags}".as_ref(), &["-x".into(), "-y".into()]);
    assert_eq!(
        words(Command::Line(r#"{binary} "{binary}" C="{flags}""#.into()))[2],
        r#"'/a b/{flags}' '/a b/{flags}' C="-x -y""#
    );
    assert_eq!(
        words(Command::Words(["{binary}", "{flags}", "C={flags}"].map(Into::into).into())),
        ["/a b/{flags}", "-x", "-y", "C=-x -y"]
    );
}
