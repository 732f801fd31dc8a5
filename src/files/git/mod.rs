//! A git revision as a tree to find files in, with its links and submodules as a checkout would have them.

mod history;
mod store;

pub use history::{is_head, is_shallow, newest_tag};
pub use store::ignored;

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::store::{Mode, Object, Store};
use super::tree::{self, EntryKind, Reach, Resolved, Tree, TreeEntry, Wanted};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::limits;
use crate::text::repository::{MOST_LINKS, slashed};
use crate::text::source::Source;

/// The revision and the path in `v1.2.0:crds`. `None` for anything on disk, and for a Windows drive.
pub fn split(argument: &str) -> Option<(&str, &str)> {
    let is_on_disk = Path::new(argument).is_absolute() || Path::new(argument).exists();
    if is_on_disk { None } else { argument.split_once(':') }
}

/// The files that a path or glob names in a revision, looked for from the working directory and then from the root.
pub fn read(
    revision: &str,
    pattern: &str,
    wanted: Wanted,
    warnings: &mut Diagnostics,
) -> Result<Vec<Result<Arc<Source>>>> {
    let Some(mut tree) = Revision::open(None, revision)? else {
        let message = format!("`{revision}:{pattern}` is not a file, and git knows no revision `{revision}`");
        return Err(Diagnostic::error(message).help("name a commit, branch or tag; a shallow clone may lack it"));
    };
    // As in git, a path that starts with a dot starts at the working directory only.
    let is_relative = Path::new(pattern).starts_with(".") || Path::new(pattern).starts_with("..");
    for base in [tree.working_directory.clone()].into_iter().chain((!is_relative).then(PathBuf::new)) {
        tree.base.clone_from(&base);
        if let Some(files) = tree::find(&mut tree, &base, pattern, wanted, warnings)? {
            return Ok(files.iter().map(|file| tree.read(&file.path)).collect());
        }
    }
    Err(Diagnostic::error(format!("revision `{revision}` has no `{pattern}`")).help("see `git ls-tree -r REVISION`"))
}

/// Its paths start at the root of the repository.
pub struct Revision {
    name: String,
    /// Where git runs, if not in the working directory.
    folder: Option<PathBuf>,
    /// The path from the root to where git runs. It is empty in a bare repository.
    working_directory: PathBuf,
    /// The folder that the user's path starts at, which messages leave out.
    base: PathBuf,
    /// The repository's own, and then one for each submodule that has been entered.
    stores: Vec<Store>,
    /// The folders that have been read, by their paths without links.
    listings: FxHashMap<PathBuf, Rc<Listing>>,
    /// How many entries all listings hold.
    listed: usize,
    warnings: Vec<Diagnostic>,
}

type Listing = BTreeMap<String, Item>;

#[derive(Clone)]
struct Item {
    mode: Mode,
    id: String,
    /// Which of the stores holds it.
    store: usize,
}

impl Revision {
    /// `None` if git knows no such revision.
    pub fn open(folder: Option<&Path>, name: &str) -> Result<Option<Revision>> {
        let mut store = Store::open(folder, None)?;
        let working_directory = store::ask(folder, &["rev-parse", "--show-prefix"])?.into();
        let Some(root) = store.object(&format!("{name}^{{tree}}"))? else { return Ok(None) };
        let mut revision = Revision {
            name: name.to_owned(),
            folder: folder.map(Path::to_owned),
            working_directory,
            base: PathBuf::new(),
            stores: vec![store],
            listings: FxHashMap::default(),
            listed: 0,
            warnings: Vec::new(),
        };
        revision.listings.insert(PathBuf::new(), Rc::new(listing_of(&root, 0)));
        Ok(Some(revision))
    }

    /// The file at a path from where git runs, if there is one.
    pub fn file(&mut self, path: &Path) -> Result<Option<Arc<Source>>> {
        let path = self.working_directory.join(path);
        self.resolve(&path)?.map(|_| self.read(&path)).transpose()
    }

    /// The files below a folder, each with its path from there. The folder's path starts where git runs.
    pub fn files_below(&mut self, folder: &Path, wanted: Wanted) -> Result<Vec<(PathBuf, Arc<Source>)>> {
        self.base.clone_from(&self.working_directory);
        let folder = self.working_directory.join(folder);
        let mut files = Vec::new();
        for TreeEntry { relative, kind } in self.walk(&folder, Reach::All)? {
            if kind != EntryKind::Folder && wanted(&relative) {
                let source = self.read(&folder.join(&relative))?;
                files.push((relative, source));
            }
        }
        Ok(files)
    }

    fn read(&mut self, path: &Path) -> Result<Arc<Source>> {
        let name = self.shown(path);
        let file = match self.resolve(path)? {
            Some(Resolved { real, is_folder: false }) => self.item(&real)?,
            _ => None,
        };
        let Some(file) = file else {
            let error = Diagnostic::error(format!("{name} is a link to no file of that revision"));
            return Err(error.help("name the file that it points to"));
        };
        Source::decode(name, self.object(&file, path)?.content)
    }

    fn object(&mut self, item: &Item, path: &Path) -> Result<Object> {
        self.stores[item.store].object(&item.id)?.ok_or_else(|| {
            Diagnostic::error(format!("the repository lacks the content of {}", self.shown(path)))
                .help("run `git fetch`")
        })
    }

    /// What stands at a path that has no link before its last name.
    fn item(&mut self, real: &Path) -> Result<Option<Item>> {
        let (Some(folder), Some(name)) = (real.parent(), real.file_name()) else { return Ok(None) };
        Ok(self.listing(folder)?.get(name.to_string_lossy().as_ref()).cloned())
    }

    /// The entries at a path without links. What is not a folder has none.
    fn listing(&mut self, real: &Path) -> Result<Rc<Listing>> {
        if let Some(listing) = self.listings.get(real) {
            return Ok(Rc::clone(listing));
        }
        let listing = Rc::new(match self.item(real)? {
            Some(item) if item.mode == Mode::Folder => listing_of(&self.object(&item, real)?, item.store),
            Some(item) if item.mode == Mode::Submodule => self.submodule(real, &item.id),
            _ => Listing::new(),
        });
        // Git stores equal folders once, so a small repository can hold a vast tree.
        self.listed += listing.len();
        if self.listed > limits::REVISION_SIZE.max || real.components().count() > limits::YAML_DEPTH.max {
            return Err(limits::REVISION_SIZE.exceeded().in_file(&self.name));
        }
        self.listings.insert(real.to_owned(), Rc::clone(&listing));
        Ok(listing)
    }

    /// The root of a submodule's commit, read from the submodule's checkout.
    fn submodule(&mut self, real: &Path, commit: &str) -> Listing {
        let root: PathBuf = self.working_directory.components().map(|_| Component::ParentDir).collect();
        if let Ok(mut store) = Store::open(self.folder.as_deref(), Some(&root.join(real)))
            && let Ok(Some(tree)) = store.object(&format!("{commit}^{{tree}}"))
        {
            self.stores.push(store);
            return listing_of(&tree, self.stores.len() - 1);
        }
        let message = format!("{} is a submodule whose commit {commit} is not here, and is not read", self.shown(real));
        let help = "run `git submodule update --init`, and `git fetch` in the submodule";
        self.warnings.push(Diagnostic::of(code::SUBMODULE_NOT_READ, message).help(help));
        Listing::new()
    }

    /// Follows `path` from the real folder `from`. `links` counts the links that have been followed.
    fn follow(&mut self, from: PathBuf, path: &Path, links: &mut usize) -> Result<Destination> {
        let mut here = Resolved { real: from, is_folder: true };
        for component in path.components() {
            match component {
                Component::CurDir => continue,
                Component::ParentDir if here.real.pop() => continue,
                Component::Normal(name) => here.real.push(name),
                _ => return Ok(Destination::Outside),
            }
            let Some(item) = self.item(&here.real)? else { return Ok(Destination::Missing) };
            here.is_folder = item.mode != Mode::File;
            if item.mode == Mode::Link {
                *links += 1;
                if *links > MOST_LINKS {
                    return Ok(Destination::Missing);
                }
                let target = String::from_utf8_lossy(&self.object(&item, &here.real)?.content).into_owned();
                here.real.pop();
                here = match self.follow(here.real, Path::new(&target), links)? {
                    Destination::Found(found) => found,
                    nowhere => return Ok(nowhere),
                };
            }
        }
        Ok(Destination::Found(here))
    }

    fn walk_below(&mut self, top: &Path, folder: &Path, reach: Reach, entries: &mut Vec<TreeEntry>) -> Result<()> {
        for (name, item) in self.listing(&top.join(folder))?.iter() {
            if reach == Reach::Visible && name.starts_with('.') {
                continue;
            }
            let kind = match item.mode {
                Mode::File => EntryKind::File,
                Mode::Link => EntryKind::Link,
                Mode::Folder | Mode::Submodule => EntryKind::Folder,
            };
            entries.push(TreeEntry { relative: folder.join(name), kind });
            if kind == EntryKind::Folder && reach != Reach::Children {
                self.walk_below(top, &folder.join(name), reach, entries)?;
            }
        }
        Ok(())
    }
}

enum Destination {
    Found(Resolved),
    Missing,
    /// The path leaves the repository.
    Outside,
}

impl Tree for Revision {
    fn resolve(&mut self, path: &Path) -> Result<Option<Resolved>> {
        let mut links = 0;
        match self.follow(PathBuf::new(), path, &mut links)? {
            Destination::Found(found) => return Ok(Some(found)),
            // What such a link led to was never recorded. A name without an extension is likely that of a folder.
            Destination::Outside if links > 0 && path.extension().is_none() => {
                let message = format!("{} is a link out of the repository, and is not read", self.shown(path));
                let help = "name the folders that you mean, or use a glob that leaves the link out";
                self.warnings.push(Diagnostic::of(code::LINK_NOT_FOLLOWED, message).help(help));
            }
            Destination::Outside | Destination::Missing => {}
        }
        Ok(None)
    }

    fn walk(&mut self, folder: &Path, reach: Reach) -> Result<Vec<TreeEntry>> {
        let mut entries = Vec::new();
        if let Some(Resolved { real, .. }) = self.resolve(folder)? {
            self.walk_below(&real, Path::new(""), reach, &mut entries)?;
        }
        Ok(entries)
    }

    fn shown(&self, path: &Path) -> String {
        format!("{}:{}", self.name, slashed(path.strip_prefix(&self.base).unwrap_or(path)))
    }

    fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings)
    }
}

fn listing_of(tree: &Object, store: usize) -> Listing {
    tree.tree_entries().into_iter().map(|entry| (entry.name, Item { mode: entry.mode, id: entry.id, store })).collect()
}
