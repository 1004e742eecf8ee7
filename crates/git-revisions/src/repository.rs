//! Asking git.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use result_tracker::Revision;
use supervise::{CancelToken, Ending, Invocation};

use crate::{Error, SHARED_FOLDER_VARIABLES};

const COMMIT_FORMAT: &str = "--format=%H%x00%cI%x00%P%x00%s";

/// A repository with a work tree.
#[derive(Clone, Debug)]
pub struct Repository {
    root: PathBuf,
    pub(crate) git_folder: PathBuf,
    /// The one that its worktrees share.
    pub(crate) common_folder: PathBuf,
    /// Such as `sha1`.
    pub(crate) object_format: String,
    /// What comes before a hash in the address of its page.
    commit_pages: Option<String>,
}

impl Repository {
    /// The repository whose work tree has `folder`. git must be on PATH.
    pub fn around(folder: &Path) -> Result<Self, Error> {
        let question =
            "rev-parse --show-toplevel --absolute-git-dir --git-common-dir --show-object-format";
        let answer = answer(&git(folder, question.split(' ')))?;
        let mut lines = answer.lines();
        let mut next = || lines.next().unwrap_or_default();
        let (root, git_folder, common) = (next().into(), next().into(), folder.join(next()));
        let common_folder = common.canonicalize().map_err(Error::at(&common))?;
        let origin = self::answer(&git(folder, ["config", "--get", "remote.origin.url"]));
        let commit_pages = origin.ok().and_then(|address| commit_pages(address.trim()));
        Ok(Self { root, git_folder, common_folder, object_format: next().to_owned(), commit_pages })
    }

    /// The top of its work tree.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The commit that a branch, a tag or any other name of git's stands for.
    pub fn commit(&self, name: &str) -> Result<Revision, Error> {
        let no_commit = || Error::NoCommit { name: name.to_owned(), is_shallow: self.is_shallow() };
        let peeled = format!("{name}^{{commit}}");
        let hash = match self.ask(["rev-parse", "--verify", "--quiet", "--end-of-options", &peeled])
        {
            Err(Error::Git { .. }) => return Err(no_commit()),
            other => other?,
        };
        self.log(&["-1", hash.trim()])?.pop().ok_or_else(no_commit)
    }

    /// Whether its history is cut off, as in most CI systems' checkouts.
    pub fn is_shallow(&self) -> bool {
        self.common_folder.join("shallow").exists()
    }

    /// Whether a tracked file has changes that are not committed.
    pub fn is_modified(&self) -> Result<bool, Error> {
        Ok(!self.ask(["status", "--porcelain", "--untracked-files=no"])?.is_empty())
    }

    /// The commits that these hashes name. Those that it lacks are left out.
    pub fn commits(&self, hashes: &[&str]) -> Result<Vec<Revision>, Error> {
        let start = ["--no-walk=unsorted", "--ignore-missing", "--end-of-options"];
        let parts = hashes.chunks(500).map(|some| self.log(&[&start, some].concat()));
        Ok(parts.collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Adds a commit's depth, which takes a walk over all its ancestors.
    pub fn with_depth(&self, mut revision: Revision) -> Revision {
        if !self.is_shallow() {
            let count = self.ask(["rev-list", "--count", &revision.commit, "--"]);
            revision.depth = count.ok().and_then(|count| count.trim().parse().ok());
        }
        revision
    }

    /// The top of its work tree, and those of its other worktrees.
    pub(crate) fn work_trees(&self) -> Vec<PathBuf> {
        let listed = self.ask(["worktree", "list", "--porcelain"]).unwrap_or_default();
        let others =
            listed.lines().filter_map(|line| line.strip_prefix("worktree ")).map(PathBuf::from);
        [self.root.clone()].into_iter().chain(others.filter(|other| *other != self.root)).collect()
    }

    /// The commits that these arguments of `git log` list.
    pub(crate) fn log(&self, arguments: &[&str]) -> Result<Vec<Revision>, Error> {
        let start = ["log", "--no-show-signature", "--encoding=UTF-8", COMMIT_FORMAT];
        let lines = self.ask([&start, arguments, &["--"]].concat())?;
        let revision = |line: &str| {
            let [hash, date, parents, subject] = Vec::from_iter(line.splitn(4, '\0'))[..] else {
                return None;
            };
            let mut revision = Revision::new(hash, Some(date), Some(subject));
            revision.parents = parents.split_whitespace().map(str::to_owned).collect();
            revision.url = self.commit_pages.as_ref().map(|pages| format!("{pages}{hash}"));
            Some(revision)
        };
        Ok(lines.lines().filter_map(revision).collect())
    }

    pub(crate) fn ask(
        &self,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<String, Error> {
        answer(&git(&self.root, arguments))
    }
}

pub(crate) fn git(folder: &Path, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Invocation {
    let mut git = Invocation::new("git", arguments.into_iter().map(|it| it.as_ref().to_owned()));
    git.folder = Some(folder.to_owned());
    git.env.extend(SHARED_FOLDER_VARIABLES.map(|name| (name.into(), None)));
    // Otherwise `git status` writes the index.
    git.env.push(("GIT_OPTIONAL_LOCKS".into(), Some("0".into())));
    git
}

pub(crate) fn answer(git: &Invocation) -> Result<String, Error> {
    let output = supervise::run(git, &CancelToken::new())?;
    if output.ending == Ending::Exited(0) {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let mut words = git.args.iter().map(|word| word.to_string_lossy());
    let command = words.find(|word| !word.starts_with('-') && !word.contains('='));
    let stderr = String::from_utf8_lossy(&output.stderr);
    Err(Error::Git {
        command: command.unwrap_or_default().into_owned(),
        folder: git.folder.clone().unwrap_or_default(),
        message: stderr.lines().next().map_or_else(|| output.ending.to_string(), str::to_owned),
    })
}

/// A remote's address may hold a token, so only its host and path are kept.
fn commit_pages(remote: &str) -> Option<String> {
    let (is_web, rest) = match remote.split_once("://") {
        Some(("file", _)) => return None,
        Some((scheme, rest)) => (scheme.starts_with("http"), rest.to_owned()),
        None => (false, remote.split_once(':').map(|(host, path)| format!("{host}/{path}"))?),
    };
    let (authority, path) = rest.split_once('/')?;
    let host = authority.rsplit('@').next()?;
    let host = if is_web { host } else { host.split(':').next()? };
    let path = path.trim_matches('/').trim_end_matches(".git");
    let page = if host.ends_with(".googlesource.com") { "+" } else { "commit" };
    host.contains('.').then(|| format!("https://{host}/{path}/{page}/"))
}

#[cfg(test)]
#[test]
fn a_remote_gives_the_pages_of_its_commits() {
    for remote in [
        "git@example.org:a/b.git",
        "https://me:token@example.org/a/b",
        "ssh://git@example.org:22/a/b.git/",
    ] {
        assert_eq!(commit_pages(remote).unwrap(), "https://example.org/a/b/commit/");
    }
    assert_eq!(
        ["/srv/a.git", "../a", "file:///srv/a", "box:a"].map(commit_pages),
        [None, None, None, None]
    );
}
