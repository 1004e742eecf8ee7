//! Which commit each side's results record.

use std::path::Path;

use anyhow::{Result, ensure};
use display_text::shell_word;
use git_revisions::Repository;
use result_tracker::Revision;
use suite_runner::Engine;

use crate::flags::SessionFlags;
use crate::settings::{self, given};

/// A checkout has one commit, so of several programs in it only the last gets that.
pub(crate) fn record_revisions(sides: &mut [Engine], flags: &SessionFlags) -> Result<()> {
    let files = [&flags.json_test_results, &flags.json_test_results_secondary].map(given);
    let is_saved = files.iter().any(Option::is_some) || flags.results_dir.is_some();
    let (Some(last), true) = (sides.last().cloned(), is_saved || flags.revision.is_some()) else {
        return Ok(());
    };
    let here = settings::current_folder()?;
    let of_last = repository_of(&last, &here);
    let revision = match (&flags.revision, &of_last) {
        (None, repository) => repository.as_ref().and_then(head_of),
        (Some(name), repository) => Some(named(name, repository.as_ref())?),
    };
    for side in sides {
        let is_swept =
            !side.parameters.is_empty() && (&side.path, &side.folder) == (&last.path, &last.folder);
        side.revision = if *side == last || is_swept {
            revision.clone()
        } else {
            let own = repository_of(side, &here)
                .filter(|own| Some(own.root()) != of_last.as_ref().map(Repository::root));
            own.as_ref().and_then(head_of)
        };
    }
    Ok(())
}

/// A program on PATH is a tool, though pyenv, nvm and Homebrew keep theirs in a repository.
fn repository_of(side: &Engine, here: &Path) -> Option<Repository> {
    let is_on_path = side
        .path
        .file_name()
        .and_then(|name| settings::find_tool(name.as_ref()))
        .is_some_and(|it| it == side.path);
    let of_program = side
        .path
        .parent()
        .filter(|_| !is_on_path)
        .and_then(|folder| Repository::around(folder).ok());
    of_program.or_else(|| Repository::around(side.folder.as_deref().unwrap_or(here)).ok())
}

fn head_of(repository: &Repository) -> Option<Revision> {
    let mut head = repository.commit("HEAD").ok()?;
    head.is_modified = repository.is_modified().ok()?;
    Some(repository.with_depth(head))
}

/// A name that git does not know, such as a build's number, is recorded as it is.
fn named(name: &str, repository: Option<&Repository>) -> Result<Revision> {
    // git would take a number of four digits for the start of a hash.
    let is_number = name.len() < 10 && name.bytes().all(|byte| byte.is_ascii_digit());
    let known = repository
        .filter(|_| !is_number)
        .and_then(|repository| Some(repository.with_depth(repository.commit(name).ok()?)));
    let is_a_name = !name.trim().is_empty() && name != "HEAD" && !name.contains(['~', '^']);
    ensure!(known.is_some() || is_a_name, "--revision {} names no commit", shell_word(name));
    Ok(known.unwrap_or_else(|| Revision::new(name, None, None)))
}
