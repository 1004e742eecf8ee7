//! A tool whose first argument may be a path would take a mistyped or misplaced command for one.

use std::ffi::OsStr;
use std::path::Path;

use clap::Command;
use clap::error::ErrorKind;

/// Refuses a word that names no file, and is a command's name or one typo away from it.
pub(super) fn refuse(command: &mut Command, word: &OsStr) -> Result<(), clap::Error> {
    let word = word.to_str().unwrap_or_default();
    // One other letter makes another word as often as a typo: `last` is a fine name for a folder.
    let is_near =
        |name: &&str| strsim::osa_distance(word, name) <= 1 && strsim::hamming(word, name) != Ok(1);
    let meant = command.get_subcommands().map(Command::get_name).find(is_near);
    let advice = match meant.filter(|_| !word.contains(['.', '/']) && !Path::new(word).exists()) {
        Some(meant) if meant == word => format!("`{word}` must come before any flag"),
        Some(meant) => format!("did you mean the command `{meant}`?"),
        None => return Ok(()),
    };
    let message = format!("{advice}\nFor a path of this name, write ./{word}");
    Err(command.error(ErrorKind::InvalidSubcommand, message))
}
