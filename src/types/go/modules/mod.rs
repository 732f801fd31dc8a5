//! Go's rules for finding the folder of an import path: main modules, vendor/, `replace` lines and the module cache.

mod cache;
mod download;
mod modfile;
mod pins;
mod selection;
mod settings;
mod toolchain;
mod trees;
mod vendor;
mod version;
mod workspace;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::constraint::BuildTags;
use super::folders::has_go_files;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::display_path;
use download::{DownloadFailure, ListedPackage};
use selection::Selection;
use vendor::Vendor;
use version::Module;
use workspace::Location;

#[cfg(fuzzing)]
pub use {modfile::ModFile, version::compare_versions};

pub use cache::module_cache;
pub use pins::{pinned_controller_gen, pinned_kubernetes};
pub use settings::setting;
pub use toolchain::Toolchain;
pub use workspace::{Definition, Workspace, module_root, work_file};

/// Everything that one module, or one workspace, builds with.
pub struct Modules {
    pub workspace: Workspace,
    pub tags: BuildTags,
    vendor: Option<Vendor>,
    /// What the main modules require themselves.
    required: Selection,
    /// Takes hundreds of go.mod files to work out, and a lone module seldom needs it.
    whole_graph: OnceLock<Selection>,
    /// A module that could not be downloaded is not tried again for each of its packages. `None` stands for the
    /// go.mod files of the graph.
    failures: Mutex<FxHashMap<Option<Module>, DownloadFailure>>,
}

pub struct Located {
    pub folder: PathBuf,
    /// In a main module, or in a folder that replaces a module: code that the user can edit.
    pub is_own: bool,
}

/// Why no module has a package.
enum Absence {
    NotDownloaded(Module),
    ReplacementIsMissing { module: Module, folder: PathBuf },
    NoModule,
}

impl Modules {
    pub fn new(workspace: Workspace, extra_tags: &[String]) -> Result<Modules> {
        Ok(Modules {
            tags: BuildTags::new(Toolchain::of(workspace.top()), extra_tags),
            vendor: Vendor::of(&workspace)?,
            required: Selection::of_main_modules(&workspace),
            whole_graph: OnceLock::new(),
            failures: Mutex::default(),
            workspace,
        })
    }

    /// The files that say which modules these are.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.workspace.definitions().map(|definition| definition.path.clone()).collect();
        files.extend(self.workspace.members.iter().map(|member| member.path.with_extension("sum")));
        if let Some(vendor) = &self.vendor {
            files.push(vendor.folder.join("modules.txt"));
        }
        files
    }

    /// No dot in the first part means the standard library, unless a module has that name.
    pub fn is_standard(&self, import: &str) -> bool {
        let is_module = |path| self.workspace.member_named(path).is_some() || self.required.get(path).is_some();
        let first_part = import.split('/').next().unwrap_or(import);
        !first_part.contains('.') && !splits(import).any(|split| is_module(split.module))
    }

    /// Whether a package is the user's own code. Unlike `locate`, this never downloads anything.
    pub fn is_own(&self, import: &str) -> bool {
        let is_replaced_by_folder = || self.search(import, &self.required).is_ok_and(|located| located.is_own);
        self.in_main_modules(import).is_some() || self.vendor.is_none() && is_replaced_by_folder()
    }

    /// As `importFromModules` in cmd/go's modload package.
    pub fn locate(&self, import: &str) -> Result<Located> {
        if let Some(folder) = self.in_main_modules(import) {
            return Ok(Located { folder, is_own: true });
        }
        let Some(vendor) = &self.vendor else { return self.in_dependencies(import) };
        let folder = vendor.folder.join(import);
        if has_go_files(&folder) {
            Ok(Located { folder, is_own: false })
        } else {
            Err(self.explain(import, Absence::NoModule, None))
        }
    }

    fn in_main_modules(&self, import: &str) -> Option<PathBuf> {
        splits(import).find_map(|split| package_in(&self.workspace.member_named(split.module)?.folder, split.rest))
    }

    fn in_dependencies(&self, import: &str) -> Result<Located> {
        // In a workspace, the dependencies of one member can raise the versions that another gets.
        if self.workspace.work.is_none()
            && let Ok(located) = self.search(import, &self.required)
        {
            return Ok(located);
        }
        let graph = self.whole_graph();
        let found = self.search(import, graph);
        let missing = match &found {
            Err(Absence::NotDownloaded(module)) => Some(module),
            _ => None,
        };
        let is_own = found.as_ref().is_ok_and(|located| located.is_own);
        let is_guess = graph.is_incomplete && self.depends_on_whole_graph() && !is_own;
        let mut failure = None;
        if missing.is_some() || is_guess {
            match self.download(import, missing) {
                Ok(listed) => {
                    if let Some(folder) = listed.into_iter().find_map(|package| package.dir) {
                        return Ok(Located { folder, is_own: false });
                    }
                }
                Err(reason) => failure = Some(reason),
            }
        }
        found.map_err(|absence| self.explain(import, absence, failure))
    }

    fn whole_graph(&self) -> &Selection {
        self.whole_graph.get_or_init(|| Selection::of_whole_graph(&self.workspace))
    }

    fn depends_on_whole_graph(&self) -> bool {
        self.workspace.work.is_some() || !self.workspace.top().file.lists_all_it_needs()
    }

    /// Looks in each selected module that could hold the package, the longest path first.
    fn search(&self, import: &str, selection: &Selection) -> Result<Located, Absence> {
        let mut first_absence = None;
        for split in splits(import).filter(|split| self.workspace.member_named(split.module).is_none()) {
            let Some(module) = selection.get(split.module) else { continue };
            match self.source_of(module) {
                Ok(Located { folder, is_own }) => {
                    if let Some(folder) = package_in(&folder, split.rest) {
                        return Ok(Located { folder, is_own });
                    }
                }
                Err(absence) => first_absence = first_absence.or(Some(absence)),
            }
        }
        Err(first_absence.unwrap_or(Absence::NoModule))
    }

    /// The top folder of a required module.
    fn source_of(&self, module: Module) -> Result<Located, Absence> {
        match self.workspace.location(&module) {
            Location::Folder(folder) if folder.is_dir() => Ok(Located { folder, is_own: true }),
            Location::Folder(folder) => Err(Absence::ReplacementIsMissing { module, folder }),
            Location::Cache(actual) => match cache::folder(&actual) {
                Some(folder) => Ok(Located { folder, is_own: false }),
                None => Err(Absence::NotDownloaded(actual)),
            },
        }
    }

    fn download(&self, pattern: &str, missing: Option<&Module>) -> Result<Vec<ListedPackage>, DownloadFailure> {
        // The lock is held while `go` runs, so that two threads do not wait out the same failure twice.
        let mut failures = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
        let missing = missing.cloned();
        if let Some(failure) = failures.get(&missing) {
            return Err(failure.clone());
        }
        let listed = download::download(&self.workspace, pattern);
        if let Err(failure) = &listed {
            failures.insert(missing, failure.clone());
        }
        listed
    }

    fn explain(&self, import: &str, absence: Absence, failure: Option<DownloadFailure>) -> Diagnostic {
        let error = |code, reason: String| Diagnostic::of(code, format!("cannot find package {import}: {reason}"));
        match absence {
            Absence::NotDownloaded(module) => {
                let mut reason = format!("the module {module} is not downloaded");
                if let Some(DownloadFailure::Failed(said)) = failure {
                    reason += &format!(", and `go` could not fetch it: {said}");
                }
                let folder = display_path(&self.workspace.top().folder);
                error(code::MODULE_NOT_DOWNLOADED, reason)
                    .help(format!("run `go mod download` in {folder}, or point GOMODCACHE at the module cache"))
            }
            Absence::ReplacementIsMissing { module, folder } => {
                let reason = format!("{} is replaced by {}, which is missing", module.path, display_path(&folder));
                error(code::PACKAGE_NOT_FOUND, reason).help("correct the `replace` line")
            }
            Absence::NoModule => {
                let own = splits(import)
                    .find_map(|split| Some(self.workspace.member_named(split.module)?.folder.join(split.rest)));
                let not_found = |reason| error(code::PACKAGE_NOT_FOUND, reason);
                match (own, &self.vendor) {
                    (Some(folder), _) => {
                        not_found(format!("{} is not a package of this module", display_path(&folder)))
                            .help("correct the import path")
                    }
                    (None, Some(vendor)) => not_found(format!("it is not in {}", display_path(&vendor.folder)))
                        .help(format!("run `{}`", vendor.command)),
                    (None, None) => not_found("no module in go.mod provides it".to_owned())
                        .help("run `go mod tidy` and `go mod download`"),
                }
            }
        }
    }
}

/// An import path, read as a module's path and a folder within that module.
struct Split<'a> {
    module: &'a str,
    rest: &'a str,
}

/// Every way to split an import path, the longest module path first.
fn splits(import: &str) -> impl Iterator<Item = Split<'_>> {
    let inner = import.rmatch_indices('/').map(|(at, _)| Split { module: &import[..at], rest: &import[at + 1..] });
    std::iter::once(Split { module: import, rest: "" }).chain(inner)
}

/// A folder of a module, unless it belongs to another module that is nested in this one.
fn folder_in(module: &Path, rest: &str) -> Option<PathBuf> {
    let mut folder = module.to_owned();
    for part in rest.split_terminator('/') {
        folder.push(part);
        if folder.join("go.mod").is_file() {
            return None;
        }
    }
    Some(folder)
}

/// As `dirInModule` in cmd/go's modload package.
fn package_in(module: &Path, rest: &str) -> Option<PathBuf> {
    folder_in(module, rest).filter(|folder| has_go_files(folder))
}
