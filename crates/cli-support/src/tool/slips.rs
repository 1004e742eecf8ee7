//! A tool whose first argument may be a path would take a mistyped or misplaced command for one.

use std::ffi::OsStr;
use std::path::Path;

use clap::Command;
use clap::error::ErrorKind;

/// Refuses a word that names no file, and is a command's name or that with a letter added, left
/// out, or swapped with the next.
pub(super) fn refuse(command: &mut Command, word: &OsStr) -> Result<(), clap::Error> {
    let word = word.to_str().unwrap_or_default();
    let is_near = |name: &&str| {
        // A wrong letter may as well make another word, such as `last`, so that is no slip.
        let is_another_word = word.len() == name.len() && sorted(word) != sorted(name);
        strsim::osa_distance(word, name) <= 1 && !is_another_word
    };
    let meant = command.get_subcommands().map(Command::get_name).find(is_near);
    let advice = match meant.filter(|_| !word.contains(['.', '/']) && !Path::new(word).exists()) {
        Some(meant) if meant == word => format!("`{word}` must come before any flag"),
        Some(meant) => format!("did you mean the command `{meant}`?"),
        None => return Ok(()),
    };
    let message = format!("{advice}\nFor a path of this name, write ./{word}");
    Err(command.error(ErrorKind::InvalidSubcommand, message))
}

fn sorted(word: &str) -> Vec<u8> {
    let mut letters = word.as_bytes().to_vec();
    letters.sort_unstable();
    letters
}
