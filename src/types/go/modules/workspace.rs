//! The main modules, which the user works on: a lone module, or those that a go.work lists.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::modfile::{ModFile, Replace};
use super::settings::{flag, setting};
use super::version::Module;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::display_path;
use crate::types::go::folders::clean;

pub struct Workspace {
    /// `None` for a lone module.
    pub work: Option<Definition>,
    pub members: Vec<Definition>,
}

/// A go.mod or a go.work.
pub struct Definition {
    pub path: PathBuf,
    /// The folder that it defines, where its relative paths start.
    pub folder: PathBuf,
    pub file: ModFile,
}

/// Where the source of a required module is.
#[derive(PartialEq)]
pub enum Location {
    Cache(Module),
    Folder(PathBuf),
}

/// The folder of the module that holds `folder`.
pub fn module_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|ancestor| ancestor.join("go.mod").is_file())
}

/// The go.work that applies in a folder, as `FindGoWork` in cmd/go's modload package.
pub fn work_file(folder: &Path) -> Option<PathBuf> {
    match setting("GOWORK").as_deref() {
        Some("off") => None,
        None | Some("auto") => folder.ancestors().map(|folder| folder.join("go.work")).find(|path| path.is_file()),
        Some(path) => Some(clean(&std::path::absolute(path).ok()?)),
    }
}

impl Workspace {
    /// The workspace of the module in `folder`. Go refuses a module that go.work does not list, but `./...` takes
    /// in such modules, so here it stands alone.
    pub fn of_module(folder: &Path) -> Result<Workspace> {
        if let Some(path) = work_file(folder) {
            let work = Definition::work(path)?;
            if work.used_folders().any(|used| used == folder) {
                return Workspace::of_work(work);
            }
        }
        let path = folder.join(flag("modfile").as_deref().unwrap_or("go.mod"));
        let workspace = Workspace { work: None, members: vec![Definition::module(path, folder)?] };
        workspace.check_replaces()?;
        Ok(workspace)
    }

    pub fn of_work(work: Definition) -> Result<Workspace> {
        let mut members = Vec::new();
        for folder in work.used_folders() {
            members.push(Definition::module(folder.join("go.mod"), &folder)?);
        }
        let workspace = Workspace { work: Some(work), members };
        workspace.check_replaces()?;
        Ok(workspace)
    }

    /// The go.work, or else the lone go.mod. It decides the Go version and where vendor/ is.
    pub fn top(&self) -> &Definition {
        self.work.as_ref().unwrap_or_else(|| &self.members[0])
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.work.iter().chain(&self.members)
    }

    pub fn member_named(&self, path: &str) -> Option<&Definition> {
        self.members.iter().find(|member| member.file.module == path)
    }

    pub fn member_at(&self, folder: &Path) -> Option<&Definition> {
        self.members.iter().find(|member| member.folder == folder)
    }

    /// What replaces a module. Any line of go.work beats those of its members, as in `replacementFrom` of cmd/go's
    /// modload package.
    pub fn replacement(&self, module: &Module) -> Option<Location> {
        if module.version.is_empty() && self.member_named(&module.path).is_some() {
            return None;
        }
        let mut by_rank = self.work.iter().chain(self.members.iter().rev());
        by_rank.find_map(|definition| Some(definition.location_of(&definition.file.replace_of(module)?.new)))
    }

    pub fn location(&self, module: &Module) -> Location {
        self.replacement(module).unwrap_or_else(|| Location::Cache(module.clone()))
    }

    /// Two lines that replace one module must agree, unless go.work settles the matter for its members.
    fn check_replaces(&self) -> Result<()> {
        let in_work = self.work.as_ref().map_or(&[][..], |work| &work.file.replaces);
        let is_settled = |replace: &Replace| in_work.iter().any(|above| above.old.path == replace.old.path);
        let mut earlier: FxHashMap<&Module, (&Replace, Location)> = FxHashMap::default();
        for definition in self.definitions() {
            let is_member = self.work.as_ref().is_none_or(|work| work.path != definition.path);
            for replace in &definition.file.replaces {
                if is_member && is_settled(replace) {
                    continue;
                }
                let location = definition.location_of(&replace.new);
                if let Some((first, other)) = earlier.get(&replace.old)
                    && *other != location
                {
                    return Err(conflict(first, replace));
                }
                earlier.insert(&replace.old, (replace, location));
            }
        }
        Ok(())
    }
}

fn conflict(first: &Replace, second: &Replace) -> Diagnostic {
    Diagnostic::of(code::CONFLICTING_REPLACE, format!("{} is replaced in two different ways", second.old))
        .at(second.span.clone())
        .related(first.span.clone(), "the other replacement")
        .help("make the two lines agree; in a workspace, a `replace` line in go.work overrides both")
}

impl Definition {
    pub fn work(path: PathBuf) -> Result<Definition> {
        let file = ModFile::read(&path)?;
        Ok(Definition { folder: path.parent().unwrap_or(&path).to_owned(), path, file })
    }

    fn module(path: PathBuf, folder: &Path) -> Result<Definition> {
        let file = ModFile::read(&path)?;
        if file.module.is_empty() {
            let message = format!("{} has no `module` line", display_path(&path));
            return Err(Diagnostic::of(code::MALFORMED_GO_MOD, message).help("add one, or run `go mod init`"));
        }
        Ok(Definition { path, folder: folder.to_owned(), file })
    }

    pub fn used_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.file.uses.iter().map(|used| clean(&self.folder.join(used.as_str())))
    }

    /// Where the right side of one of this file's `replace` lines points.
    pub fn location_of(&self, new: &Module) -> Location {
        if new.version.is_empty() {
            Location::Folder(clean(&self.folder.join(new.path.as_str())))
        } else {
            Location::Cache(new.clone())
        }
    }
}
