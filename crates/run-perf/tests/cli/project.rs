//! A git repository whose benchmark prints the number in its file `cost`.

use std::process::Command;

use crate::desk::{BENCH, Desk, Finished};

pub(crate) const HOW: &str = "--format json --read auto --build 'sh build.sh' --command 'sh built'";

/// The repository is `repo` on the desk. Beside it, each build adds a line to `builds`.
pub(crate) struct Project {
    pub(crate) desk: Desk,
}

impl Project {
    pub(crate) fn new() -> Option<Self> {
        test_rig::tool("git")?;
        let project = Self { desk: Desk::new() };
        project.desk.write("repo/bench", BENCH);
        project.desk.write("repo/build.sh", "echo >> \"$DESK/builds\"\ncost=$(cat cost)\ntest $cost = broken && exit 1\necho \"./bench $cost\" > built\n");
        project.git("git init -q -b main");
        Some(project)
    }

    /// Runs a shell's line in the repository.
    pub(crate) fn git(&self, line: &str) -> String {
        let settings = "export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=a,EMAIL=a@example.org}";
        let mut bash = Command::new("bash");
        bash.args(["-ec", &format!("{settings}; {line}")]).current_dir(self.desk.path.join("repo"));
        Finished::of(&mut bash).worked().stdout.trim_end().to_owned()
    }

    /// Makes a commit for each cost, and returns their hashes.
    pub(crate) fn commit(&self, costs: &str) -> Vec<String> {
        let each = "echo $cost > cost; git add -A; git commit -q --allow-empty -m \"Cost $cost, $RANDOM\"; git rev-parse HEAD";
        self.git(&format!("for cost in {costs}; do {each}; done"))
            .lines()
            .map(str::to_owned)
            .collect()
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = self.desk.command(line);
        command.current_dir(self.desk.path.join("repo"));
        command.env("DESK", &self.desk.path).env("XDG_CACHE_HOME", self.desk.path.join("cache"));
        command
    }

    pub(crate) fn run(&self, line: &str) -> Finished {
        Finished::of(&mut self.command(line))
    }

    pub(crate) fn builds(&self) -> usize {
        self.desk.text("builds").lines().count()
    }
}
