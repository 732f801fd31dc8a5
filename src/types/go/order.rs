//! The order in which controller-gen meets the root packages. It asks `go list` once for each path,
//! and that lists a package after those that it imports.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::package::Package;
use super::program::Program;
use crate::types::compat::{Release, Switch};

/// Which call of `go list` finds a root. The numbers rise along the command line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Batch {
    ImportPaths,
    Folder(usize),
    NestedModule(usize),
}

impl Program {
    /// Indices into `roots`.
    pub fn load_order(&self, release: Release) -> Vec<usize> {
        let batch_of = |root: usize| {
            let root = &self.roots[root];
            let module = matches!(root.batch, Batch::NestedModule(_)).then_some(&root.package.modules.root);
            release.has(Switch::PathsLoadedApart).then_some((root.batch, module))
        };
        let mut order: Vec<usize> = (0..self.roots.len()).collect();
        order.sort_by_key(|root| batch_of(*root));
        for batch in order.chunk_by_mut(|left, right| batch_of(*left) == batch_of(*right)) {
            let listed = self.after_their_imports(batch.iter().map(|root| Arc::clone(&self.roots[*root].package)));
            let places: FxHashMap<_, _> = listed.iter().map(Arc::as_ptr).zip(0..).collect();
            batch.sort_by_key(|root| places.get(&Arc::as_ptr(&self.roots[*root].package)));
        }
        order
    }

    /// Other modules are passed over: they do not lead back here.
    fn after_their_imports(&self, starts: impl DoubleEndedIterator<Item = Arc<Package>>) -> Vec<Arc<Package>> {
        let (mut listed, mut entered) = (Vec::new(), FxHashSet::default());
        let mut stack: Vec<(Arc<Package>, bool)> = starts.rev().map(|package| (package, false)).collect();
        while let Some((package, has_its_imports)) = stack.pop() {
            if has_its_imports {
                listed.push(package);
            } else if entered.insert(Arc::as_ptr(&package)) {
                let is_near = |path: &&str| {
                    self.by_import_path.contains_key(*path)
                        || !package.modules.is_standard(path)
                            && package.modules.locate(path).is_ok_and(|located| located.is_own)
                };
                let paths = package.imports(&self.tags);
                let imports =
                    paths.into_iter().rev().filter(is_near).filter_map(|path| self.import(&package, path).ok());
                let imports: Vec<_> = imports.map(|import| (import, false)).collect();
                stack.push((package, true));
                stack.extend(imports);
            }
        }
        listed
    }
}
