//! The crate's files do not import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Each file by its module's path, such as `raw::lane`.
fn modules(folder: &Path, prefix: &str, all: &mut BTreeMap<String, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if path.is_dir() {
            modules(&path, &format!("{prefix}{name}::"), all);
        } else {
            let module = format!("{prefix}{name}");
            all.insert(
                module.trim_end_matches("::mod").to_owned(),
                fs::read_to_string(&path).unwrap(),
            );
        }
    }
}

#[test]
fn no_file_needs_itself() {
    let mut texts = BTreeMap::new();
    modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut texts);
    let imports_of = |(module, text): (&String, &String)| {
        let folder = module.rsplit_once("::").map_or("", |(folder, _)| folder);
        let code = Vec::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//")));
        let code = code.join("\n").replace("super::", &format!("crate::{folder}::"));
        let is_imported = |other: &&String| {
            ["::", ";"].iter().any(|end| code.contains(&format!("crate::{other}{end}")))
        };
        let imports = texts.keys().filter(|other| *other != module).filter(is_imported);
        // A folder's `mod.rs` only lists its files, and offers what is in them.
        let own = texts
            .keys()
            .filter(|other| other.starts_with(&format!("{module}::")) && text.contains(" use "));
        let imports = imports.filter(|other| *other != folder).chain(own);
        (module.clone(), BTreeSet::from_iter(imports.cloned()))
    };
    let mut left = BTreeMap::from_iter(texts.iter().map(imports_of));
    assert!(left["buffer"].contains("raw::reader") && left["raw::reader"].contains("raw::lane"));

    while let Some((lowest, _)) =
        left.iter().find(|(_, needs)| needs.iter().all(|it| !left.contains_key(it)))
    {
        left.remove(&lowest.clone());
    }
    assert_eq!(left, BTreeMap::new());
}
