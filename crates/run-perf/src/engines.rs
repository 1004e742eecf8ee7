//! Which engine each side runs.

use std::env::{self, consts::EXE_EXTENSION};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use suite_runner::{BuildFolderError, Engine, Options, find_build_folder};

use crate::flags::RunFlags;
use crate::settings::{find_tool, given};
use crate::sides::{self, Sketch};

const CONFIG: &str = "v8_build_config.json";

/// With a baseline, that is first.
pub(crate) fn sketch(flags: &RunFlags) -> Result<Vec<Sketch>> {
    let labels = ["baseline".to_owned(), "candidate".to_owned()];
    let paths = flags.binary_override_path.iter().chain(&flags.binary_secondary);
    let texts = flags.extra_flags.iter().chain(&flags.extra_flags_secondary).map(String::as_str);
    let texts = Vec::from_iter(texts.chain(paths.filter_map(|path| path.to_str())));
    sides::sketch(
        &flags.session.sides,
        &labels[usize::from(!flags.has_two_sides())..],
        &texts,
        false,
    )
}

pub(crate) fn find(flags: &RunFlags, sketch: &Sketch) -> Result<Engine> {
    let filled =
        |path: &Path| named(&path.to_str().map_or(path.to_owned(), |it| sketch.fill(it).into()));
    let secondary = given(&flags.outdir_secondary);
    if secondary.is_some() && flags.binary_override_path.is_some() {
        bail!(
            "give either --binary-override-path or --outdir-secondary, not both; --binary-secondary names a baseline engine"
        );
    } else if secondary.is_some() && flags.binary_secondary.is_some() {
        bail!("give either --binary-secondary or --outdir-secondary, not both");
    }
    let is_baseline = flags.has_two_sides() && sketch.base == 0;
    let path = match (secondary, &flags.binary_secondary, &flags.binary_override_path) {
        (Some(outdir), ..) if is_baseline => in_outdir(outdir, flags)?,
        (_, Some(path), _) if is_baseline => filled(path)?,
        (.., Some(path)) => filled(path)?,
        _ => discovered(flags)?,
    };
    let own_flags = flags.extra_flags_secondary.as_ref().filter(|_| is_baseline);
    Ok(sketch.engine(path, sketch.split(own_flags.or(flags.extra_flags.as_ref()))))
}

/// A link is run as it is: two virtual environments link to one Python, and are told apart by
/// the path. A link to a build of V8 is followed, since d8 looks for its snapshot beside that path.
fn named(path: &Path) -> Result<PathBuf> {
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest)));
    let given = in_home.as_deref().unwrap_or(path);
    let Some(real) = given.canonicalize().ok().filter(|real| real.is_file()) else {
        let on_path = find_tool(path).map(|found| format!("; did you mean {}?", found.display()));
        bail!("the engine {} is not a file{}", path.display(), on_path.unwrap_or_default());
    };
    let is_left_behind =
        |name: &&str| real.with_file_name(name).is_file() && !given.with_file_name(name).is_file();
    let needs_its_folder = [CONFIG, "snapshot_blob.bin"].iter().any(is_left_behind);
    Ok(if needs_its_folder { real } else { std::path::absolute(given)? })
}

fn discovered(flags: &RunFlags) -> Result<PathBuf> {
    match in_outdir(flags.outdir.as_deref().unwrap_or("out".as_ref()).as_ref(), flags) {
        Err(BuildFolderError::NotFound(_))
            if flags.d8_compat
                && flags.outdir.is_none()
                && given(&flags.outdir_secondary).is_none() =>
        {
            find_tool("node".as_ref()).ok_or_else(|| {
                anyhow!("--d8-compat found no node on PATH; name one with --d8-path")
            })
        }
        found => found.map_err(|error| anyhow!("{error}; name the engine with --d8-path")),
    }
}

fn in_outdir(outdir: &Path, flags: &RunFlags) -> Result<PathBuf, BuildFolderError> {
    let folder = find_build_folder(&flags.workspace.join(outdir), flags.arch)?;
    Ok(folder.join(if flags.d8_compat { "node" } else { "d8" }).with_extension(EXE_EXTENSION))
}

/// All sides must agree, since they run in one place.
pub(crate) fn are_for_android(options: &Options) -> Result<bool> {
    let [first, others @ ..] = &options.sides[..] else { return Ok(false) };
    let is_android = is_for_android(first)?;
    for other in others {
        if is_for_android(other)? != is_android {
            let (first, other) = (first.path.display(), other.path.display());
            bail!("of {other} and {first}, only one is an Android build by its {CONFIG}");
        }
    }
    Ok(is_android)
}

fn is_for_android(engine: &Engine) -> Result<bool> {
    let config = engine.path.with_file_name(CONFIG);
    let is_set = |value: &Value| ![Value::Null, false.into(), 0.into(), "".into()].contains(value);
    Ok(config.is_file()
        && suite_model::read_hjson_object(&config)?.get("is_android").is_some_and(is_set))
}
