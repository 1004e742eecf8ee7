//! Which target of a workspace is meant, and where Cargo puts it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cargo_metadata::{DependencyKind, Message, Metadata, Package, TargetKind};

use super::CargoTarget;
use crate::Artifact;

const LIBRARY_SUFFIXES: [&str; 3] = ["so", "dylib", "dll"];

/// With nothing named, that is the only binary, or else the only `cdylib`.
pub(super) fn choose<'a>(
    metadata: &'a Metadata,
    target: &CargoTarget,
) -> Result<(&'a Package, Artifact), String> {
    let (kinds, named) = match (&target.example, &target.bin) {
        (Some(name), _) => (&[TargetKind::Example][..], Some(name)),
        (_, Some(name)) => (&[TargetKind::Bin][..], Some(name)),
        _ if target.is_library => (&[TargetKind::CDyLib][..], None),
        _ => (&[TargetKind::Bin, TargetKind::CDyLib][..], None),
    };
    let defaults = &metadata.workspace_default_members;
    let is_meant = |package: &&Package| match &target.package {
        Some(name) => package.name.as_str() == name,
        None => named.is_some() || defaults.is_missing() || defaults.contains(&package.id),
    };
    for kind in kinds {
        let mut found = Vec::new();
        for package in metadata.packages.iter().filter(is_meant) {
            let default_run = package.default_run.as_ref().filter(|_| *kind == TargetKind::Bin);
            for own in package.targets.iter().filter(|own| own.kind.contains(kind)) {
                if named.or(default_run).is_none_or(|name| own.name == *name) {
                    found.push((package, &own.name));
                }
            }
        }
        match found[..] {
            [] => {}
            [(package, name)] => {
                let artifact = Artifact {
                    package: package.id.clone(),
                    name: name.clone(),
                    kind: kind.clone(),
                    settings: Vec::new(),
                };
                return Ok((package, artifact));
            }
            _ => {
                let names =
                    found.iter().map(|(package, name)| format!("{name} of {}", package.name));
                return Err(format!(
                    "choose one with --package or --bin: {}",
                    Vec::from_iter(names).join(", ")
                ));
            }
        }
    }
    Err(format!(
        "there is no such {} target to optimise; see `cargo metadata`, and name one with --package, --bin, --example or --lib",
        kinds[0]
    ))
}

/// The names of the workspace's packages that are always linked into `package`.
pub(super) fn own_dependencies<'a>(
    metadata: &'a Metadata,
    package: &'a Package,
) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    let mut pending = vec![package];
    while let Some(package) = pending.pop() {
        for needed in &package.dependencies {
            let is_linked = needed.kind == DependencyKind::Normal
                && !needed.optional
                && needed.target.is_none();
            let member = metadata
                .packages
                .iter()
                .find(|it| needed.path.is_some() && it.name.as_str() == needed.name);
            if let Some(member) = member.filter(|_| is_linked)
                && names.insert(member.name.as_str())
            {
                pending.push(member);
            }
        }
    }
    names
}

impl Artifact {
    /// Cargo's option for building it.
    pub(super) fn option(&self) -> String {
        match self.kind {
            TargetKind::CDyLib => "--lib".to_owned(),
            _ => format!("--{}={}", self.kind, self.name),
        }
    }

    /// Its path, if `message` tells of it.
    pub(crate) fn path_in(&self, message: Message) -> Option<PathBuf> {
        let Message::CompilerArtifact(made) = message else { return None };
        let is_own = made.package_id == self.package
            && made.target.name == self.name
            && made.target.kind.contains(&self.kind);
        let mut files = made.filenames.into_iter();
        let library =
            files.find(|file| file.extension().is_some_and(|it| LIBRARY_SUFFIXES.contains(&it)));
        made.executable.or(library).filter(|_| is_own).map(Into::into)
    }
}
