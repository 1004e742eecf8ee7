//! Which engine each side runs.

use std::env::{self, consts::EXE_EXTENSION};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use suite_runner::{BuildFolderError, Engine, Options, find_build_folder};

use crate::flags::RunFlags;
use crate::settings::{find_tool, given};

const CONFIG: &str = "v8_build_config.json";

pub(crate) fn find(flags: &RunFlags) -> Result<(Engine, Option<Engine>)> {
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
    Ok((engine(primary, flags.extra_flags.as_ref()), secondary.map(|path| engine(path, own_flags))))
}

/// Links are resolved, as V8's runner does, so a suite's `binary` is looked for beside the real file.
fn named(path: &Path) -> Result<PathBuf> {
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest)));
    let real = in_home.as_deref().unwrap_or(path).canonicalize().ok().filter(|real| real.is_file());
    real.ok_or_else(|| {
        let on_path = find_tool(path).map(|found| format!("; did you mean {}?", found.display()));
        anyhow!("the engine {} is not a file{}", path.display(), on_path.unwrap_or_default())
    })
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

/// Both sides must agree, since they run in one place.
pub(crate) fn are_for_android(options: &Options) -> Result<bool> {
    let is_android = is_for_android(&options.primary)?;
    match &options.secondary {
        Some(other) if is_for_android(other)? != is_android => {
            let (first, second) = (options.primary.path.display(), other.path.display());
            bail!("of {first} and {second}, only one is an Android build by its {CONFIG}")
        }
        _ => Ok(is_android),
    }
}

fn is_for_android(engine: &Engine) -> Result<bool> {
    let config = engine.path.with_file_name(CONFIG);
    let is_set = |value: &Value| ![Value::Null, false.into(), 0.into(), "".into()].contains(value);
    Ok(config.is_file()
        && suite_model::read_hjson_object(&config)?.get("is_android").is_some_and(is_set))
}
