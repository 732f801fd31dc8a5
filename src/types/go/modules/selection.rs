//! Which version of each module is in the build: Go's minimal version selection.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cache;
use super::modfile::ModFile;
use super::version::{Module, compare_versions};
use super::workspace::{Location, Workspace};
use crate::text::data::Text;

/// The highest version of each module that anything requires.
#[derive(Default)]
pub struct Selection {
    versions: FxHashMap<Text, Text>,
    /// The go.mod of some dependency is not downloaded, so Go may select a higher version.
    pub is_incomplete: bool,
}

impl Selection {
    /// From the `require` lines of the main modules alone. For a lone module, that is what Go selects.
    pub fn of_main_modules(workspace: &Workspace) -> Selection {
        let mut selection = Selection::default();
        for require in workspace.members.iter().flat_map(|member| &member.file.requires) {
            selection.raise(&require.module);
        }
        selection
    }

    /// From the dependencies' go.mod files too, as `readModGraph` in cmd/go's modload package.
    pub fn of_whole_graph(workspace: &Workspace) -> Selection {
        let mut graph =
            Graph { workspace, selection: Selection::default(), visited: FxHashSet::default(), pending: Vec::new() };
        for member in &workspace.members {
            graph.add_requirements(&member.file, Reach::AsMain);
        }
        graph.visit_pending();
        if workspace.work.is_some() {
            graph.follow_raised_versions();
        }
        graph.selection
    }

    pub fn get(&self, path: &str) -> Option<Module> {
        self.versions.get(path).map(|version| Module::new(path, version))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.versions.keys().map(Text::as_str)
    }

    fn raise(&mut self, module: &Module) {
        match self.versions.get(&module.path) {
            Some(current) if *current == module.version || compare_versions(current, &module.version).is_ge() => {}
            _ => drop(self.versions.insert(module.path.clone(), module.version.clone())),
        }
    }
}

/// How far Go reads on from a module's go.mod.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    /// It reads the go.mod of each requirement too.
    AsMain,
    /// It stops here, if this go.mod lists all that it needs.
    Pruned,
    /// It reads everything below, because a go.mod above left requirements out.
    Whole,
}

struct Graph<'a> {
    workspace: &'a Workspace,
    selection: Selection,
    visited: FxHashSet<(Module, Reach)>,
    pending: Vec<(Module, Reach)>,
}

impl Graph<'_> {
    fn add_requirements(&mut self, file: &ModFile, reach: Reach) {
        let onward = match reach {
            Reach::AsMain if file.lists_all_it_needs() => Some(Reach::Pruned),
            Reach::Pruned if file.lists_all_it_needs() => None,
            _ => Some(Reach::Whole),
        };
        for require in &file.requires {
            if self.is_excluded(&require.module) {
                continue;
            }
            self.selection.raise(&require.module);
            if let Some(onward) = onward {
                self.enqueue(&require.module, onward);
            }
        }
    }

    /// Says whether the module is new at this reach.
    fn enqueue(&mut self, module: &Module, reach: Reach) -> bool {
        let is_new = self.visited.insert((module.clone(), reach));
        if is_new {
            self.pending.push((module.clone(), reach));
        }
        is_new
    }

    fn visit_pending(&mut self) {
        while let Some((module, reach)) = self.pending.pop() {
            let file = self.file(&module);
            self.add_requirements(&file, reach);
        }
    }

    /// In a workspace, a member may get a higher version of a dependency than its go.mod names. That go.mod then no
    /// longer lists all that the dependency needs, so Go reads on from the higher version as from a main module.
    fn follow_raised_versions(&mut self) {
        let mut followed: FxHashSet<Text> = FxHashSet::default();
        loop {
            let mut wanted: Vec<Module> = followed.iter().filter_map(|path| self.selection.get(path)).collect();
            for module in wanted.clone() {
                let file = self.file(&module);
                wanted.extend(self.raised_requirements(&file));
            }
            for member in &self.workspace.members {
                wanted.extend(self.raised_requirements(&member.file));
            }
            for module in wanted {
                if self.enqueue(&module, Reach::AsMain) {
                    followed.insert(module.path);
                }
            }
            if self.pending.is_empty() {
                return;
            }
            self.visit_pending();
        }
    }

    /// The selected versions of those requirements that got a higher version than `file` asks for.
    fn raised_requirements(&self, file: &ModFile) -> Vec<Module> {
        let mut raised = Vec::new();
        for require in &file.requires {
            if let Some(selected) = self.selection.get(&require.module.path)
                && compare_versions(&selected.version, &require.module.version).is_gt()
                && self.workspace.member_named(&selected.path).is_none()
            {
                raised.push(selected);
            }
        }
        raised
    }

    fn is_excluded(&self, module: &Module) -> bool {
        self.workspace.members.iter().any(|member| member.file.excludes.contains(module))
    }

    /// A go.mod that cannot be read counts as empty, and leaves the selection incomplete.
    ///
    /// Few are needed twice. Reading those again is quicker than to keep them all.
    fn file(&mut self, module: &Module) -> ModFile {
        let path = match self.workspace.location(module) {
            Location::Cache(module) => cache::mod_file(&module),
            Location::Folder(folder) => Some(folder.join("go.mod")),
        };
        let file = path.and_then(|path| ModFile::read(&path).ok());
        self.selection.is_incomplete |= file.is_none();
        file.unwrap_or_default()
    }
}
