//! Which engine each side runs.

use std::env::{self, consts::EXE_EXTENSION};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use suite_runner::{BuildFolderError, Engine, Options, find_build_folder};

use crate::flags::RunFlags;
use crate::settings::{find_tool, given};

const CONFIG: &str = "v8_build_config.json";

/// With a baseline, that is first.
pub(crate) fn find(flags: &RunFlags) -> Result<Vec<Engine>> {
    let secondary = given(&flags.outdir_secondary);
    let primary = match &flags.binary_override_path {
        Some(_) if secondary.is_some() => {
            bail!(
                "give either --binary-override-path or --outdir-secondary, not both; --binary-secondary names a baseline engine"
            )
        }
        Some(path) => named(path)?,
        None => discovered(flags)?,
    };
    let secondary = match (secondary, &flags.binary_secondary) {
        (Some(_), Some(_)) => {
            bail!("give either --binary-secondary or --outdir-secondary, not both")
        }
        (Some(outdir), None) => Some(in_outdir(outdir, flags)?),
        (None, Some(path)) => Some(named(path)?),
        (None, None) => flags.has_two_sides().then(|| primary.clone()),
    };
    let own_flags = flags.extra_flags_secondary.as_ref().or(flags.extra_flags.as_ref());
    let baseline = secondary.map(|path| engine(path, own_flags));
    Ok(baseline.into_iter().chain([engine(primary, flags.extra_flags.as_ref())]).collect())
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

fn engine(path: PathBuf, extra_flags: Option<&String>) -> Engine {
    let mut engine = Engine::new(path);
    engine.extra_flags =
        extra_flags.iter().flat_map(|text| text.split_whitespace()).map(Into::into).collect();
    engine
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
