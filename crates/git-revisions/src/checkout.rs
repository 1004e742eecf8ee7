//! A commit's files in a folder of their own.
//!
//! `git worktree` would add to the user's list. A clone would lack the user's filters, as for LFS,
//! and a partial clone's remote. So the user's repository writes the files, with another index.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use crate::repository::{answer, git};
use crate::{Error, Repository};

/// These would write to the user's repository, or leave files out.
const SETTINGS: [&str; 5] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "submodule.recurse=false",
];

impl Repository {
    /// Writes `commit` to `tree`, with the submodules that the work tree has checked out.
    pub(crate) fn check_out(&self, commit: &str, tree: &Path) -> Result<(), Error> {
        fs::create_dir_all(tree).map_err(Error::at(tree))?;
        self.make_view(commit, tree)?;
        let mut arguments =
            Vec::from_iter(SETTINGS.iter().flat_map(|it| ["-c", it]).map(OsString::from));
        for (flag, path) in [("--git-dir=", self.git_folder.as_path()), ("--work-tree=", tree)] {
            arguments.push([flag.as_ref(), path.as_os_str()].join("".as_ref()));
        }
        arguments.extend(["read-tree", "--reset", "-u", commit].map(OsString::from));
        let mut read_tree = git(tree, arguments);
        read_tree.env.push(("GIT_INDEX_FILE".into(), Some(tree.join(".git/index").into())));
        answer(&read_tree)?;

        if !tree.join(".gitmodules").exists() {
            return Ok(());
        }
        for entry in self.ask(["ls-tree", "-r", "-z", commit])?.split('\0') {
            let link = entry.strip_prefix("160000 commit ").and_then(|rest| rest.split_once('\t'));
            let Some((commit, path)) = link else { continue };
            if self.root().join(path).join(".git").exists() {
                Self::around(&self.root().join(path))?.check_out(commit, &tree.join(path))?;
            }
        }
        Ok(())
    }

    /// A repository that borrows our objects and tags, for builds that ask git for their version.
    fn make_view(&self, commit: &str, tree: &Path) -> Result<(), Error> {
        let format = format!("--object-format={}", self.object_format);
        let mut init = git(tree, ["init", "--quiet", "--template=", &format]);
        init.env.push(("GIT_DEFAULT_REF_FORMAT".into(), Some("files".into())));
        answer(&init)?;
        let tags = self.ask(["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"])?;
        let mut files = vec![
            ("HEAD", format!("{commit}\n")),
            (
                "objects/info/alternates",
                format!("{}\n", self.common_folder.join("objects").display()),
            ),
            ("packed-refs", tags),
        ];
        files.extend(
            fs::read_to_string(self.common_folder.join("shallow")).map(|it| ("shallow", it)),
        );
        for (name, text) in files {
            let path = tree.join(".git").join(name);
            fs::write(&path, text).map_err(Error::at(&path))?;
        }
        Ok(())
    }
}
