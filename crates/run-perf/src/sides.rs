//! Flags to sides: one for each line, engine or revision, times each combination of parameters.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use display_text::counted;
use suite_runner::Engine;

use crate::flags::SideFlags;

const MOST_SIDES: usize = 256;

/// A side, before its program is known.
pub(crate) struct Sketch {
    /// The place of its line, engine or revision among those given.
    pub(crate) base: usize,
    pub(crate) name: Option<String>,
    pub(crate) folder: Option<PathBuf>,
    pub(crate) env: Vec<(OsString, Option<OsString>)>,
    parameters: Vec<(String, String)>,
    prepare: Option<String>,
}

/// `labels` has a default name for each base, and `texts` all else that may hold a parameter.
/// One or two sides get no name, unless `are_named` or the flags give them one.
pub(crate) fn sketch(
    flags: &SideFlags,
    labels: &[String],
    texts: &[&str],
    are_named: bool,
) -> Result<Vec<Sketch>> {
    check(flags, labels.len(), texts)?;
    let are_named = are_named || labels.len() > 2 || !flags.parameter.is_empty();
    let (mut sketches, mut uses) = (Vec::new(), HashMap::new());
    for (base, label) in labels.iter().enumerate() {
        for parameters in combinations(&flags.parameter) {
            let own = |values: &[String]| {
                values.get(base).or(values.first()).map(|it| fill(it, &parameters))
            };
            // A line that holds a value needs it no second time.
            let is_shown =
                |name: &String| labels.len() > 1 && label.contains(&format!("{{{name}}}"));
            let unshown =
                Vec::from_iter(parameters.iter().filter(|(name, _)| !is_shown(name)).cloned());
            let label = (labels.len() > 1).then(|| fill(label, &parameters));
            let name =
                own(&flags.name).or(are_named.then(|| default_name(label, &unshown)).flatten());
            let variables =
                flags.env.iter().filter(|it| it.side.is_none_or(|side| side == base + 1));
            sketches.push(Sketch {
                base,
                name: name.map(|name| distinct(name, &mut uses)),
                folder: own(&flags.folder).map(existing_folder).transpose()?,
                env: variables
                    .map(|it| ((&it.name).into(), Some(fill(&it.value, &parameters).into())))
                    .collect(),
                prepare: own(&flags.prepare).filter(|line| !line.trim().is_empty()),
                parameters,
            });
        }
    }
    Ok(sketches)
}

impl Sketch {
    /// `text`, with this side's value for each `{NAME}`.
    pub(crate) fn fill(&self, text: &str) -> String {
        fill(text, &self.parameters)
    }

    pub(crate) fn engine(&self, path: PathBuf, extra_flags: Vec<String>) -> Engine {
        let mut engine = Engine::new(path);
        engine.extra_flags = extra_flags;
        engine.env.clone_from(&self.env);
        engine.folder.clone_from(&self.folder);
        engine.prepare.clone_from(&self.prepare);
        engine.name.clone_from(&self.name);
        engine.parameters.clone_from(&self.parameters);
        engine
    }

    /// An engine's flags, from a text that has them all.
    pub(crate) fn split(&self, flags: Option<&String>) -> Vec<String> {
        self.fill(flags.map_or("", String::as_str)).split_whitespace().map(Into::into).collect()
    }
}

fn check(flags: &SideFlags, bases: usize, texts: &[&str]) -> Result<()> {
    let sides = counted(bases, "side");
    for (flag, given) in [("--folder", flags.folder.len()), ("--prepare", flags.prepare.len())] {
        ensure!(
            given <= 1 || given == bases,
            "{flag} is given {given} times, for {sides}; give it once for all, or once for each"
        );
    }
    let names = flags.name.len();
    ensure!(
        names == 0 || names == bases,
        "there are {}, for {sides}; give --name once for each",
        counted(names, "name")
    );
    if let Some(side) = flags.env.iter().filter_map(|it| it.side).find(|&side| side > bases) {
        anyhow::bail!("--env names side {side}, and there are only {sides}");
    }

    let others =
        flags.folder.iter().chain(&flags.prepare).chain(flags.env.iter().map(|it| &it.value));
    let texts = Vec::from_iter(texts.iter().copied().chain(others.map(String::as_str)));
    let mut count = bases;
    for (place, (name, values)) in flags.parameter.iter().enumerate() {
        ensure!(
            flags.parameter[..place].iter().all(|(other, _)| other != name),
            "--parameter {name} is given twice"
        );
        let is_used = texts.iter().any(|text| text.contains(&format!("{{{name}}}")));
        ensure!(
            is_used,
            "--parameter {name} would change nothing: write {{{name}}} where its value goes"
        );
        count = count.saturating_mul(values.len());
    }
    ensure!(count <= MOST_SIDES, "that makes {count} sides, and the limit is {MOST_SIDES}");
    Ok(())
}

/// The last parameter changes fastest.
fn combinations(parameters: &[(String, Vec<String>)]) -> Vec<Vec<(String, String)>> {
    let mut all = vec![Vec::new()];
    for (name, values) in parameters {
        let mut longer = Vec::new();
        for start in &all {
            longer.extend(
                values.iter().map(|value| [&start[..], &[(name.clone(), value.clone())]].concat()),
            );
        }
        all = longer;
    }
    all
}

/// A value is never itself filled in. `${NAME}` is taken whole, or a shell would see `$4`.
fn fill(text: &str, parameters: &[(String, String)]) -> String {
    let mut pieces = text.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    let mut follows_dollar = filled.ends_with('$');
    for piece in pieces {
        let (name, rest) = piece.split_once('}').unwrap_or_default();
        match parameters.iter().find(|(known, _)| known == name) {
            Some((_, value)) => {
                filled.truncate(filled.len() - usize::from(follows_dollar));
                filled += value;
                filled += rest;
            }
            None => filled += &format!("{{{piece}"),
        }
        follows_dollar = piece.ends_with('$');
    }
    filled
}

fn default_name(label: Option<String>, parameters: &[(String, String)]) -> Option<String> {
    let values =
        Vec::from_iter(parameters.iter().map(|(name, value)| format!("{name}={value}"))).join(" ");
    match label {
        Some(label) if !values.is_empty() => Some(format!("{label} ({values})")),
        label => label.or(Some(values).filter(|values| !values.is_empty())),
    }
}

fn distinct(name: String, uses: &mut HashMap<String, usize>) -> String {
    let count = uses.entry(name.clone()).or_default();
    *count += 1;
    if *count == 1 { name } else { format!("{name} #{count}") }
}

fn existing_folder(path: String) -> Result<PathBuf> {
    ensure!(PathBuf::from(&path).is_dir(), "--folder {path} is not a folder");
    std::path::absolute(&path).with_context(|| format!("--folder {path}"))
}

#[cfg(test)]
#[test]
fn only_parameters_are_filled_in() {
    let parameters =
        [("n", "{m}$"), ("m", "4")].map(|(name, value)| (name.to_owned(), value.to_owned()));
    assert_eq!(fill("a {n}{m} ${m} ${HOME} {{m}} {x", &parameters), "a {m}$4 4 ${HOME} {4} {x");
}
