//! The packages that an import path with `...` in it names, in every module of the build.

use std::path::{Path, PathBuf};

use super::modfile::ModFile;
use super::version::Module;
use super::{Absence, Located, Modules, folder_in, splits};
use crate::text::data::Text;
use crate::text::diagnostic::Result;
use crate::types::go::folders::{Listing, NestedModules, slashed, walk};
use crate::types::go::pattern::Wildcard;

pub struct MatchedPackage {
    pub import_path: Text,
    pub listing: Listing,
    pub is_own: bool,
}

/// A folder in which the pattern may match packages.
struct Tree {
    folder: PathBuf,
    import_path: String,
    /// The top folder of its module, whose go.mod may have `ignore` lines. Vendored modules have none.
    module: Option<PathBuf>,
    is_own: bool,
}

impl Modules {
    /// Sorted by import path, as `matchPackages` in cmd/go's modload package gives them.
    pub fn matching(&self, wildcard: &Wildcard) -> Result<Vec<MatchedPackage>> {
        let trees = self.trees(wildcard)?;
        if trees.is_empty() {
            return Err(self.explain(wildcard.stem(), Absence::NoModule, None));
        }
        let mut matched = Vec::new();
        for tree in &trees {
            tree.add_matches(wildcard, &mut matched)?;
        }
        matched.sort_by(|left, right| left.import_path.cmp(&right.import_path));
        Ok(matched)
    }

    fn trees(&self, wildcard: &Wildcard) -> Result<Vec<Tree>> {
        let mut trees = Vec::new();
        for member in &self.workspace.members {
            let source = Located { folder: member.folder.clone(), is_own: true };
            trees.extend(Tree::in_module(&member.file.module, source, wildcard));
        }
        if let Some(vendor) = &self.vendor {
            let stem = wildcard.stem();
            let folder = vendor.folder.join(stem);
            trees.push(Tree { folder, import_path: stem.to_owned(), module: None, is_own: false });
        } else {
            let selection = if self.depends_on_whole_graph() { self.whole_graph() } else { &self.required };
            let is_dependency = |path: &&str| self.workspace.member_named(path).is_none();
            let mut paths: Vec<&str> =
                selection.paths().filter(|path| wildcard.may_match_in(path)).filter(is_dependency).collect();
            paths.sort_unstable();
            for module in paths.into_iter().filter_map(|path| selection.get(path)) {
                if let Some(source) = self.downloaded_source_of(&module, wildcard)? {
                    trees.extend(Tree::in_module(&module.path, source, wildcard));
                }
            }
        }
        trees.retain(|tree| tree.folder.is_dir());
        Ok(trees)
    }

    /// `None` if the module had to be downloaded, and `go` found no match in it.
    fn downloaded_source_of(&self, module: &Module, wildcard: &Wildcard) -> Result<Option<Located>> {
        let missing = match self.source_of(module.clone()) {
            Ok(source) => return Ok(Some(source)),
            Err(Absence::NotDownloaded(missing)) => missing,
            Err(absence) => return Err(self.explain(wildcard.stem(), absence, None)),
        };
        let listed = match self.download(wildcard.as_str(), Some(&missing)) {
            Ok(listed) => listed,
            Err(failure) => return Err(self.explain(wildcard.stem(), Absence::NotDownloaded(missing), Some(failure))),
        };
        let found = listed.into_iter().filter_map(|package| package.module).find(|found| found.path == *module.path);
        Ok(found.and_then(|found| found.dir).map(|folder| Located { folder, is_own: false }))
    }
}

impl Tree {
    /// The part of a module that the pattern can reach.
    fn in_module(path: &str, source: Located, wildcard: &Wildcard) -> Option<Tree> {
        let stem = wildcard.stem();
        let (folder, import_path) = match splits(stem).find(|split| split.module == path) {
            Some(split) => (folder_in(&source.folder, split.rest)?, stem),
            None if wildcard.may_match_in(path) => (source.folder.clone(), path),
            None => return None,
        };
        Some(Tree { folder, import_path: import_path.to_owned(), module: Some(source.folder), is_own: source.is_own })
    }

    fn add_matches(&self, wildcard: &Wildcard, matched: &mut Vec<MatchedPackage>) -> Result<()> {
        // A module from before go.mod was invented has none.
        let file = self.module.as_ref().and_then(|module| ModFile::read(&module.join("go.mod")).ok());
        let is_ignored = |folder: &Path| match (&file, &self.module) {
            (Some(file), Some(module)) => folder.strip_prefix(module).is_ok_and(|below| file.ignores(below)),
            _ => false,
        };
        for listing in walk(&self.folder, NestedModules::LeftOut)? {
            let import_path = slashed(&self.import_path, &self.folder, &listing.folder);
            if wildcard.matches(&import_path) && !is_ignored(&listing.folder) {
                matched.push(MatchedPackage { import_path: import_path.into(), listing, is_own: self.is_own });
            }
        }
        Ok(())
    }
}
