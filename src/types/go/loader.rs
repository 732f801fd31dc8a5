//! Reads each go.mod and each package once, however many programs need them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::folders::{Listing, list};
use super::modules::{Definition, Modules, Workspace, work_file};
use super::package::{DEEPCOPY_FILE, Package};
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};

/// Clones share what has been read.
#[derive(Clone, Default)]
pub struct Loader {
    modules: Arc<Mutex<Vec<Arc<Modules>>>>,
    packages: Arc<Mutex<FxHashMap<PackageKey, ReadPackage>>>,
}

/// A package that has been found, and is yet to be read.
pub struct PackageFolder {
    pub listing: Listing,
    pub import_path: Text,
    pub is_own: bool,
    /// What its own imports are looked up in.
    pub modules: Arc<Modules>,
}

/// A package, without the files that had these errors.
#[derive(Clone)]
pub struct ReadPackage {
    pub package: Arc<Package>,
    pub errors: Vec<Diagnostic>,
}

/// One folder makes different packages for different main modules and build tags, which `modules` stands for.
#[derive(PartialEq, Eq, Hash)]
struct PackageKey {
    modules: ModulesId,
    folder: PathBuf,
    is_own: bool,
}

/// Tells the modules of one loader apart, by their address. The loader keeps them alive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModulesId(usize);

impl ModulesId {
    pub fn of(modules: &Arc<Modules>) -> ModulesId {
        ModulesId(Arc::as_ptr(modules).addr())
    }
}

/// A cache is still sound after a panic elsewhere, since entries are only ever added whole.
pub fn lock<T>(cache: &Mutex<T>) -> MutexGuard<'_, T> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}

impl PackageFolder {
    pub fn locate(modules: &Arc<Modules>, import: &str) -> Result<PackageFolder> {
        let located = modules.locate(import)?;
        let listing = list(&located.folder)?;
        Ok(PackageFolder { listing, import_path: import.into(), is_own: located.is_own, modules: Arc::clone(modules) })
    }
}

/// Whether `Loader::files_read` could list a file of this name. The deepcopy file is an output, and no source.
pub fn may_be_go_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let is_of_go =
        ["go", "mod", "sum", "work"].iter().any(|known| extension == *known) || path.ends_with("modules.txt");
    is_of_go && !path.ends_with(DEEPCOPY_FILE)
}

impl Loader {
    /// The files read so far, for any program: go.mod and its kin, and the Go files of each package, built or not.
    /// Packages are read on first need, so ask after the generators have run.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = lock(&self.modules).iter().flat_map(|modules| modules.files()).collect();
        for key in lock(&self.packages).keys() {
            let names = list(&key.folder).map(|listing| listing.files).unwrap_or_default();
            files.extend(names.iter().map(|name| key.folder.join(name)));
        }
        files.retain(|path| may_be_go_source(path));
        files.sort();
        files.dedup();
        files
    }

    /// What the module in `folder` builds with. The members of a workspace share one answer.
    pub(super) fn modules_of(&self, folder: &Path, tags: &[String]) -> Result<Arc<Modules>> {
        let work = work_file(folder);
        let has_module = |workspace: &Workspace| {
            let is_its_work = |definition: &Definition| Some(&definition.path) == work.as_ref();
            workspace.member_at(folder).is_some() && workspace.work.as_ref().is_none_or(is_its_work)
        };
        self.modules_where(has_module, || Workspace::of_module(folder), tags)
    }

    /// What the workspace of this go.work builds with.
    pub(super) fn modules_of_work(&self, path: PathBuf, tags: &[String]) -> Result<Arc<Modules>> {
        let has_work = |workspace: &Workspace| workspace.top().path == path;
        self.modules_where(has_work, || Workspace::of_work(Definition::work(path.clone())?), tags)
    }

    fn modules_where(
        &self,
        is_wanted: impl Fn(&Workspace) -> bool,
        read: impl FnOnce() -> Result<Workspace>,
        tags: &[String],
    ) -> Result<Arc<Modules>> {
        let mut known = lock(&self.modules);
        if let Some(modules) = known.iter().find(|modules| modules.tags.extra == tags && is_wanted(&modules.workspace))
        {
            return Ok(Arc::clone(modules));
        }
        let modules = Arc::new(Modules::new(read()?, tags)?);
        known.push(Arc::clone(&modules));
        Ok(modules)
    }

    pub(super) fn read(&self, found: &PackageFolder) -> ReadPackage {
        let PackageFolder { listing, import_path, is_own, modules } = found;
        let key = PackageKey { modules: ModulesId::of(modules), folder: listing.folder.clone(), is_own: *is_own };
        if let Some(known) = lock(&self.packages).get(&key) {
            return known.clone();
        }
        // The lock is not held meanwhile: the files are scanned in parallel, and this thread may take up other work.
        let built = listing.files.iter().filter(|name| modules.tags.allows_name(name));
        let paths = built.map(|name| listing.folder.join(name)).collect();
        let (package, errors) = Package::read(
            import_path.clone(),
            listing.folder.clone(),
            paths,
            *is_own,
            Arc::clone(modules),
            &modules.tags,
        );
        lock(&self.packages).entry(key).or_insert(ReadPackage { package: Arc::new(package), errors }).clone()
    }
}
