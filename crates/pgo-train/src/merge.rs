//! `pgo-train merge`.

use anyhow::{Result, bail};
use cli_support::{OutputKind, Stream, check_outputs, print};
use pgo::{Input, MergeError};

use crate::console::Console;
use crate::flags::MergeFlags;
use crate::{settings, shares};

pub(crate) fn merge(flags: &MergeFlags) -> Result<()> {
    let weighted = flags.weighted_input.iter().map(|(weight, path)| {
        let mut input = Input::new(path);
        input.weight = *weight;
        input
    });
    let inputs = Vec::from_iter(flags.inputs.iter().map(Input::new).chain(weighted));
    if flags.output.extension().is_some_and(|suffix| suffix == "profraw") {
        bail!(
            "{} would be taken for a raw profile; name the output with .profdata",
            flags.output.display()
        );
    }
    check_outputs([], [(&*flags.output, OutputKind::Profile)])?;

    let mut options = settings::merging(flags.lenient)?;
    options.output = Some(flags.output.clone());
    let cancel = settings::cancel_on_signal()?;
    let mut console = Console::new(None);
    console.begin("Merging".to_owned(), None);
    let on_progress = |files: usize| console.count(files as u64, None);
    let merged = match flags.balance {
        true => pgo::mix(&inputs, true, &options, &cancel, on_progress)
            .map(|mix| (mix.merged, mix.shares)),
        false => {
            pgo::merge(&inputs, &options, &cancel, on_progress).map(|merged| (merged, Vec::new()))
        }
    };
    console.end();
    let (merged, shares) = match merged {
        Err(error @ MergeError::Damaged(_)) if !flags.lenient => {
            bail!("{error}\n--lenient leaves damaged files out")
        }
        other => other?,
    };
    let names = Vec::from_iter(inputs.iter().map(|input| input.path.to_string_lossy()));
    console.write(Stream::Stderr, &shares::table(names.iter().map(AsRef::as_ref).zip(shares)));
    console.warn_of(&merged);
    merged.save(&flags.output)?;

    let with =
        merged.tool.as_ref().map_or("pgo-train".to_owned(), |tool| tool.display().to_string());
    let line = format!(
        "Merged {} into {} with {with}\n",
        display_text::counted(merged.files, "profile"),
        flags.output.display()
    );
    Ok(print(&line)?)
}
