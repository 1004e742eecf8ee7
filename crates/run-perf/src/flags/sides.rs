use clap::Args;

/// What makes sides, and what each has of its own.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub(crate) struct SideFlags {
    /// Make a side for each value, with it in place of {NAME}. Several give every combination
    #[arg(long, value_name = "NAME=A,B,C", value_parser = parameter, help_heading = "Sides")]
    pub(crate) parameter: Vec<(String, Vec<String>)>,
    /// What reports call a side. Give it once for each, the baseline first
    #[arg(long, value_name = "NAME", help_heading = "Sides")]
    pub(crate) name: Vec<String>,
    /// Set a variable for all sides, or for the Nth from 1
    #[arg(long, value_name = "[N:]NAME=VALUE", value_parser = variable, help_heading = "Sides")]
    pub(crate) env: Vec<Variable>,
    /// Run here in place of the current folder. Give it once for all sides, or once for each
    #[arg(long, value_name = "DIR", help_heading = "Sides")]
    pub(crate) folder: Vec<String>,
    /// Run this shell line before each run, unmeasured. Give it once for all sides, or once for each
    #[arg(long, value_name = "LINE", help_heading = "Sides")]
    pub(crate) prepare: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Variable {
    /// From 1.
    pub(crate) side: Option<usize>,
    pub(crate) name: String,
    pub(crate) value: String,
}

fn variable(text: &str) -> Result<Variable, &'static str> {
    const FORM: &str = "write it as NAME=VALUE, or as 2:NAME=VALUE for the second side";
    let (name, value) = text.split_once('=').ok_or(FORM)?;
    let (side, name) = match name.split_once(':') {
        Some((side, name)) => (Some(side.parse().map_err(|_| FORM)?), name),
        None => (None, name),
    };
    if name.is_empty() || side == Some(0) {
        return Err(FORM);
    }
    Ok(Variable { side, name: name.to_owned(), value: value.to_owned() })
}

fn parameter(text: &str) -> Result<(String, Vec<String>), &'static str> {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "_-".contains(it))
    };
    let parts = text.split_once('=').filter(|(name, _)| is_name(name));
    let (name, values) = parts.ok_or("write it as NAME=A,B,C, with \\, for a comma in a value")?;
    // An argument cannot hold a NUL, so that is free to stand for an escaped comma.
    let values = values.replace("\\,", "\0");
    Ok((name.to_owned(), values.split(',').map(|value| value.replace('\0', ",")).collect()))
}
