//! Turns the patterns of `paths` into the folders of the root packages.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::folders::{Listing, NestedModules, absolute, clean, list, slashed, walk};
use super::loader::{Loader, PackageFolder};
use super::modules::{Modules, module_root, work_file};
use super::order::Batch;
use super::pattern::Wildcard;
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::display_path;

/// A folder to load as a root.
pub struct WantedRoot {
    pub package: PackageFolder,
    pub naming: Naming,
    pub batch: Batch,
}

/// How the patterns name a root.
#[derive(PartialEq)]
pub enum Naming {
    /// By a `...`, which also matches folders whose files are all left out of the build.
    Wildcard,
    /// By its own path, so it must hold a package.
    Outright,
    /// By some of its files, spelled as messages show them.
    Files(Vec<String>),
}

pub struct RootFinder<'a> {
    /// In the order of the patterns, each folder once.
    pub wanted: Vec<WantedRoot>,
    /// Indices into `wanted`.
    by_folder: FxHashMap<PathBuf, usize>,
    /// By the top folder of a module.
    modules: FxHashMap<PathBuf, Arc<Modules>>,
    loader: &'a Loader,
    base: PathBuf,
    tags: &'a [String],
}

impl<'a> RootFinder<'a> {
    /// Relative patterns start at `base`.
    pub fn new(loader: &'a Loader, base: &Path, tags: &'a [String]) -> RootFinder<'a> {
        RootFinder {
            wanted: Vec::new(),
            by_folder: FxHashMap::default(),
            modules: FxHashMap::default(),
            loader,
            base: absolute(base),
            tags,
        }
    }

    pub fn add(&mut self, pattern: &str) -> Result<()> {
        let wildcard = Wildcard::parse(pattern);
        let local = clean(&self.base.join(wildcard.as_ref().map_or(pattern, Wildcard::stem)));
        if pattern.ends_with(".go") && local.is_file() {
            return self.add_folder(local.parent().unwrap_or(&local), Naming::Files(vec![display_path(&local)]));
        }
        // As in Go, anything else is an import path, even if there is such a folder.
        if pattern.starts_with('.') || Path::new(pattern).is_absolute() {
            crate::text::repository::check_reading(&local)?;
            return match wildcard {
                _ if !local.is_dir() => Err(no_such_folder(pattern, &local)),
                Some(wildcard) => self.add_folders(&local, &wildcard),
                None => self.add_folder(&local, Naming::Outright),
            };
        }
        let modules = self.modules_of_base()?;
        let added = match wildcard {
            Some(wildcard) => self.add_imports(&modules, &wildcard),
            None => self.add_import(&modules, pattern.trim_end_matches('/')),
        };
        match added {
            Err(error) if local.is_dir() && local != self.base => {
                Err(error.help(format!("a folder's path starts with a dot: ./{pattern}")))
            }
            added => added,
        }
    }

    fn add_folder(&mut self, folder: &Path, naming: Naming) -> Result<()> {
        let module = module_root(folder).ok_or_else(|| no_module(folder))?;
        let package = self.local_package(list(folder)?, module)?;
        self.want(WantedRoot { package, naming, batch: Batch::Folder(self.wanted.len()) });
        Ok(())
    }

    fn add_folders(&mut self, top: &Path, wildcard: &Wildcard) -> Result<()> {
        let place = self.wanted.len();
        let top_module = module_root(top);
        let mut listings = walk(top, NestedModules::TakenIn)?;
        if !wildcard.is_whole_tree() {
            listings.retain(|listing| wildcard.matches(&slashed(wildcard.stem(), top, &listing.folder)));
            if listings.is_empty() {
                return Err(no_match(wildcard));
            }
        }
        for mut listing in listings {
            let met = listing.module.take();
            let module = met.as_deref().or(top_module).ok_or_else(|| no_module(&listing.folder))?;
            let package = self.local_package(listing, module)?;
            let below = package.listing.folder.strip_prefix(module).unwrap_or(module);
            if package.modules.workspace.member_at(module).is_some_and(|member| member.file.ignores(below)) {
                continue;
            }
            let batch = if Some(module) == top_module {
                Batch::Folder(place)
            } else {
                Batch::NestedModule(place, module.into())
            };
            self.want(WantedRoot { package, naming: Naming::Wildcard, batch });
        }
        Ok(())
    }

    fn add_import(&mut self, modules: &Arc<Modules>, import: &str) -> Result<()> {
        let package = PackageFolder::locate(modules, import)?;
        self.want(WantedRoot { package, naming: Naming::Outright, batch: Batch::ImportPaths });
        Ok(())
    }

    fn add_imports(&mut self, modules: &Arc<Modules>, wildcard: &Wildcard) -> Result<()> {
        let matches = modules.matching(wildcard)?;
        if matches.is_empty() && !wildcard.is_whole_tree() {
            return Err(no_match(wildcard));
        }
        for matched in matches {
            let package = PackageFolder {
                listing: matched.listing,
                import_path: matched.import_path,
                is_own: matched.is_own,
                modules: Arc::clone(modules),
            };
            self.want(WantedRoot { package, naming: Naming::Wildcard, batch: Batch::ImportPaths });
        }
        Ok(())
    }

    /// A folder that is named twice keeps its first place, and gets all the files that either pattern names.
    fn want(&mut self, root: WantedRoot) {
        let Some(&index) = self.by_folder.get(&root.package.listing.folder) else {
            self.by_folder.insert(root.package.listing.folder.clone(), self.wanted.len());
            self.wanted.push(root);
            return;
        };
        let earlier = &mut self.wanted[index].naming;
        if let Naming::Files(files) = earlier {
            match root.naming {
                Naming::Files(more) => files.extend(more),
                _ => *earlier = Naming::Outright,
            }
        }
    }

    /// A package that a folder's path names. `module` is the top folder of its module.
    fn local_package(&mut self, listing: Listing, module: &Path) -> Result<PackageFolder> {
        let modules = match self.modules.get(module) {
            Some(modules) => Arc::clone(modules),
            None => self.loader.modules_of(module, self.tags)?,
        };
        self.modules.entry(module.to_owned()).or_insert_with(|| Arc::clone(&modules));
        let vendor = module.join("vendor");
        let import_path = match modules.workspace.member_at(module) {
            Some(member) if !listing.folder.parent().is_some_and(|parent| parent.starts_with(&vendor)) => {
                slashed(&member.file.module, module, &listing.folder)
            }
            _ => slashed("", &vendor, &listing.folder),
        };
        Ok(PackageFolder { listing, import_path: Text::from(import_path), is_own: true, modules })
    }

    /// The modules in which import paths are looked up. The root of a workspace need not be in a module.
    fn modules_of_base(&self) -> Result<Arc<Modules>> {
        let module = module_root(&self.base);
        let is_nearer = |work: &PathBuf| {
            module.is_none_or(|module| work.parent().is_some_and(|top| top != module && top.starts_with(module)))
        };
        match (work_file(&self.base).filter(is_nearer), module) {
            (Some(work), _) => self.loader.modules_of_work(work, self.tags),
            (None, Some(module)) => self.loader.modules_of(module, self.tags),
            (None, None) => Err(no_module(&self.base)),
        }
    }
}

fn no_module(folder: &Path) -> Diagnostic {
    Diagnostic::of(code::NO_GO_MODULE, format!("no go.mod in {} or above it", display_path(folder)))
        .help("run crdforge inside a Go module, or create one with `go mod init`")
}

fn no_match(wildcard: &Wildcard) -> Diagnostic {
    Diagnostic::of(code::PACKAGE_NOT_FOUND, format!("no package matches {}", wildcard.as_str())).help("correct `paths`")
}

fn no_such_folder(pattern: &str, folder: &Path) -> Diagnostic {
    let mut siblings = Vec::new();
    if let Some(Ok(entries)) = folder.parent().map(std::fs::read_dir) {
        for entry in entries.flatten().filter(|entry| entry.path().is_dir()) {
            siblings.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    let message = format!("cannot find package {pattern}: {} is not a folder", display_path(folder));
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    Diagnostic::of(code::PACKAGE_NOT_FOUND, message)
        .help("correct `paths`")
        .suggest(&name, siblings.iter().map(String::as_str))
}
