use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Command, ValueEnum};
use clap_complete::Shell;

use crate::{Diagnostic, Level, Stream};

/// Answers `TOOL --generate KIND` with the tool's man page or its completions for a shell, and
/// returns nothing for any other command line. It comes before the tool's own parser, so that it is
/// not among the flags that can be abbreviated.
pub fn generate(
    command: fn() -> Command,
    args: impl IntoIterator<Item = OsString>,
) -> Option<ExitCode> {
    let [_, flag, kind] = <[_; 3]>::try_from(Vec::from_iter(args)).ok()?;
    let kind = kind.to_str().filter(|_| flag == "--generate")?;
    let (mut command, mut text) = (command(), Vec::new());
    let name = command.get_name().to_owned();
    let made = match Shell::from_str(kind, false) {
        Ok(shell) => {
            clap_complete::generate(shell, &mut command, name, &mut text);
            Ok(())
        }
        Err(_) if kind == "man" => man_page(command, &mut text),
        Err(_) => Err(std::io::Error::other(
            "--generate takes man, bash, zsh, fish, elvish or powershell",
        )),
    };
    Some(match made.and_then(|()| Stream::Stdout.write(&String::from_utf8_lossy(&text))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = Diagnostic::new(Level::Error, &error.to_string()).print(Stream::Stderr);
            ExitCode::FAILURE
        }
    })
}

/// One page, with a section for each subcommand.
fn man_page(command: Command, text: &mut Vec<u8>) -> std::io::Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(text)?;
    page.render_name_section(text)?;
    page.render_synopsis_section(text)?;
    page.render_options_section(text)?;
    let mut sections = vec![(
        "NOTES".to_owned(),
        command.get_after_help().map(ToString::to_string).unwrap_or_default(),
    )];
    for subcommand in command.get_subcommands() {
        let title = format!("{} {}", command.get_name(), subcommand.get_name());
        let help = subcommand.clone().bin_name(&title).term_width(72).render_long_help();
        sections.push((title.to_uppercase(), help.to_string()));
    }
    for (title, body) in sections {
        // `\&` keeps a line's first character from being a request.
        let lines = body
            .lines()
            .map(|line| format!("\\&{}\n", line.replace('\\', "\\e").replace('-', "\\-")));
        text.extend(format!(".SH \"{title}\"\n.nf\n{}.fi\n", lines.collect::<String>()).bytes());
    }
    Ok(())
}
