//! A tool's `main`, and the flags that tools share. These take clap's types, so they are for
//! Perfwright's own tools, and no part of the API.

mod generate;
mod schema;
mod slips;
mod values;

use std::ffi::OsString;
use std::fmt::Display;
use std::process::ExitCode;

use clap::builder::Styles;
use clap::builder::styling::AnsiColor;
use clap::{ArgMatches, Command, Parser};

pub use self::schema::{Schema, json_text};
pub use self::values::{Format, Words, count, percent, seconds, seconds_or_zero, words};
use crate::{Level, Stream, say};

/// The exit codes for what is decided here. Each tool has those of its original.
#[derive(Clone, Copy, Debug)]
pub struct ExitCodes {
    /// The command line is wrong.
    pub usage: u8,
    /// The work ended in an error.
    pub error: u8,
}

/// Parses the command line, as `rewrite` leaves it, and does the work, which gives an exit code.
/// `--help`, `--version`, `--generate` and `--schema` are answered here.
pub fn main<Flags: Parser, Error: Display>(
    codes: ExitCodes,
    schemas: &[Schema],
    rewrite: impl FnOnce(Vec<OsString>) -> Result<Vec<OsString>, clap::Error>,
    work: impl FnOnce(Flags) -> Result<u8, Error>,
) -> ExitCode {
    let fail = |error: &dyn Display| {
        say(Level::Error, &format!("{error:#}"));
        codes.error
    };
    let answer = |text: &str| Stream::Stdout.write(text).map_or_else(|error| fail(&error), |()| 0);
    let schema_flag = schema::flag(schemas).hide(schemas.is_empty());
    let mut command = in_one_style(Flags::command().arg(generate::flag()).arg(schema_flag));
    let parsed = rewrite(std::env::args_os().collect()).and_then(|args| {
        let matches = parse(&mut command, &args)?;
        if let Some(text) = schema::requested(&matches, schemas) {
            return Ok(Err(text));
        }
        match generate::requested(&matches) {
            Some(kind) => Ok(Err(generate::text(&mut command, kind))),
            None => Flags::from_arg_matches(&matches).map(Ok),
        }
    });
    crate::signals::survive_the_file_size_limit();
    crate::stream::make_blocking();
    ExitCode::from(match parsed {
        Ok(Ok(flags)) => work(flags).unwrap_or_else(|error| fail(&error)),
        Ok(Err(generated)) => answer(&generated),
        Err(usage) if usage.use_stderr() => {
            let _ = Stream::Stderr.write(&rendered(&usage, Stream::Stderr));
            codes.usage
        }
        Err(help) => answer(&rendered(&help, Stream::Stdout)),
    })
}

fn parse(command: &mut Command, args: &[OsString]) -> Result<ArgMatches, clap::Error> {
    let first_path = command.get_positionals().next().map(|arg| arg.get_id().clone());
    let parsed = command.try_get_matches_from_mut(args);
    let suspect = match (&parsed, first_path) {
        (_, None) => None,
        (Ok(matches), Some(id)) => matches.get_raw(id.as_str()).and_then(|mut words| words.next()),
        (Err(_), _) => {
            args.get(1).filter(|word| command.find_subcommand(word).is_none()).map(AsRef::as_ref)
        }
    };
    suspect.map_or(Ok(()), |word| slips::refuse(command, word))?;
    parsed
}

fn rendered(message: &clap::Error, stream: Stream) -> String {
    let text = message.render();
    if stream.has_colour() { text.ansi().to_string() } else { text.to_string() }
}

fn in_one_style(command: Command) -> Command {
    let header = *command.get_styles().get_header();
    let closing = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let lines = closing.lines().map(|line| match line.ends_with(':') && !line.starts_with(' ') {
        true => format!("{header}{line}{header:#}"),
        false => line.to_owned(),
    });
    command
        .after_help(Vec::from_iter(lines).join("\n"))
        // As in our other errors.
        .styles(Styles::styled().error(AnsiColor::BrightRed.on_default().bold()))
        .max_term_width(100)
        .args_override_self(true)
        .mut_subcommands(in_one_style)
}
