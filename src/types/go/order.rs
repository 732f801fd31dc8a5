//! The order in which controller-gen meets the root packages. Its `LoadRootsWithConfig` asks `go list` once for each
//! path, and that lists a package after those that it imports.

use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::package::Package;
use super::program::Program;
use crate::types::compat::{Release, Switch};

/// Which call of `go list` finds a root, in the order of the calls. The numbers rise along the command line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Batch {
    ImportPaths,
    Folder(usize),
    /// With the top folder of that module.
    NestedModule(usize, PathBuf),
}

/// A step of a depth-first walk through imports.
enum Task {
    Enter(Arc<Package>),
    /// Its imports have all been listed.
    Leave(Arc<Package>),
}

impl Program {
    /// Indices into `roots`.
    pub fn load_order(&self, release: Release) -> Vec<usize> {
        let batch_of = |root: &usize| release.has(Switch::PathsLoadedApart).then_some(&self.roots[*root].batch);
        let package_of = |root: &usize| &self.roots[*root].package;
        let mut order: Vec<usize> = (0..self.roots.len()).collect();
        order.sort_by_key(batch_of);
        for batch in order.chunk_by_mut(|left, right| batch_of(left) == batch_of(right)) {
            let listed = self.after_their_imports(batch.iter().map(package_of).cloned().collect());
            let places: FxHashMap<*const Package, usize> = listed.iter().map(Arc::as_ptr).zip(0..).collect();
            batch.sort_by_key(|root| places.get(&Arc::as_ptr(package_of(root))));
        }
        order
    }

    /// These packages and the ones that they lead to, each after its imports.
    fn after_their_imports(&self, starts: Vec<Arc<Package>>) -> Vec<Arc<Package>> {
        let mut listed = Vec::new();
        let mut entered = FxHashSet::default();
        let mut stack: Vec<Task> = starts.into_iter().rev().map(Task::Enter).collect();
        while let Some(step) = stack.pop() {
            match step {
                Task::Leave(package) => listed.push(package),
                Task::Enter(package) => {
                    if entered.insert(Arc::as_ptr(&package)) {
                        let imports = self.near_imports(&package);
                        stack.push(Task::Leave(package));
                        stack.extend(imports.into_iter().rev().map(Task::Enter));
                    }
                }
            }
        }
        listed
    }

    /// The imports that may lead to a root. Other modules do not lead back here, so they are not opened.
    fn near_imports(&self, package: &Package) -> Vec<Arc<Package>> {
        let mut imports = Vec::new();
        for path in package.imports() {
            if (self.by_import_path.contains_key(path) || package.modules.is_own(path))
                && let Ok(import) = self.import(package, path)
            {
                imports.push(import);
            }
        }
        imports
    }
}
