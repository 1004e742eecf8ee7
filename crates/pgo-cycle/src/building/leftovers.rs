//! Code that is linked into an instrumented build, and that the build did not compile again.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol, SymbolKind};
use pgo::Instrumentation;
use side_files::Kind;

use super::Built;
use crate::Compiler;
use crate::cycle::Cycle;

impl Cycle<'_> {
    /// The project's objects, archives and libraries that are so. A stripped binary hides the first two.
    pub(crate) fn leftovers_in(&self, built: &Built) -> Vec<PathBuf> {
        let mut leftovers =
            Vec::from_iter(self.libraries_of(&built.main, &[]).into_values().flatten());
        leftovers.retain(|path| {
            built.code.get(path).is_some_and(|it| it.instrumentation() == Instrumentation::None)
        });
        if self.plan.compiler == Compiler::Cargo {
            return leftovers;
        }
        let products = self.products(&built.binary);
        let objects =
            products.iter().filter(|&(_, kind)| kind == Kind::Object).map(|(path, _)| path);
        let (fresh, old): (Vec<_>, Vec<_>) = objects.partition(|path| self.touched.contains(*path));
        // Another build folder has old objects of the same sources.
        let fresh = BTreeSet::from_iter(fresh.into_iter().flat_map(sources_of));
        let is_linked = |source: &String| built.code.values().any(|code| code.has_source(source));
        for path in old {
            if sources_of(path).iter().any(|source| !fresh.contains(source) && is_linked(source)) {
                leftovers.push(path.to_owned());
            }
        }
        leftovers
    }
}

/// The names of the source files of an object, or of an archive's objects.
fn sources_of(path: &Path) -> Vec<String> {
    let bytes = fs::read(path).unwrap_or_default();
    let Ok(archive) = ArchiveFile::parse(&*bytes) else { return sources_in(&bytes) };
    let members = archive.members().map_while(Result::ok);
    members.filter_map(|member| member.data(&*bytes).ok()).flat_map(sources_in).collect()
}

fn sources_in(bytes: &[u8]) -> Vec<String> {
    let Ok(file) = object::File::parse(bytes) else { return Vec::new() };
    let symbols = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::File);
    let names = symbols.filter_map(|symbol| Path::new(symbol.name().ok()?).file_name()?.to_str());
    // Assembly takes no instrumentation.
    names
        .filter(|name| ![".s", ".S", ".asm"].iter().any(|suffix| name.ends_with(suffix)))
        .map(str::to_owned)
        .collect()
}
