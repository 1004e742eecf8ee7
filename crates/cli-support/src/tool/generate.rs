//! `--generate`: the man page, and completions.

use clap::{Arg, ArgMatches, Command, ValueEnum};
use clap_complete::Shell;

const FLAG: &str = "generate";

pub(super) fn flag() -> Arg {
    Arg::new(FLAG)
        .long(FLAG)
        .value_name("KIND")
        .value_parser(["man", "bash", "zsh", "fish", "elvish", "powershell"])
        .hide_possible_values(true)
        .exclusive(true)
        .help_heading(None)
        .help("Print the man page (man), or completions (bash, zsh, fish, elvish, powershell)")
}

pub(super) fn requested(matches: &ArgMatches) -> Option<&str> {
    matches.get_one(FLAG).map(String::as_str)
}

pub(super) fn text(command: &mut Command, kind: &str) -> String {
    let (name, mut text) = (command.get_name().to_owned(), Vec::new());
    match Shell::from_str(kind, false) {
        Ok(shell) => clap_complete::generate(shell, command, name, &mut text),
        Err(_) => man_page(command, &mut text).expect("it goes into memory"),
    }
    String::from_utf8_lossy(&text).into_owned()
}

/// One page, with a section for each subcommand.
fn man_page(command: &Command, text: &mut Vec<u8>) -> std::io::Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(text)?;
    page.render_name_section(text)?;
    page.render_synopsis_section(text)?;
    page.render_options_section(text)?;
    let mut sections = vec![(
        "NOTES".to_owned(),
        command.get_after_help().map(ToString::to_string).unwrap_or_default(),
    )];
    for subcommand in command.get_subcommands().filter(|own| own.get_name() != "help") {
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
