//! Go's rules for finding the folder of an import path: workspace, vendor, replace, module cache.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::modfile::{ModFile, Replace, compare_versions};
use super::pattern::clean;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::{Source, display_path};

/// A Go setting, from the environment or else from the file that `go env -w` writes.
pub fn setting(name: &str) -> Option<String> {
    static FILE: OnceLock<String> = OnceLock::new();
    let saved = || {
        let text = FILE
            .get_or_init(|| settings_file().and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default());
        text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).map(str::to_owned)
    };
    variable(name).or_else(saved).filter(|value| !value.is_empty())
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn settings_file() -> Option<PathBuf> {
    if let Some(path) = variable("GOENV") {
        return (path != "off").then(|| path.into());
    }
    let folder = match std::env::consts::OS {
        "windows" => variable("AppData")?.into(),
        "macos" => std::env::home_dir()?.join("Library/Application Support"),
        _ => variable("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".config")))?,
    };
    Some(folder.join("go/env"))
}

fn module_cache() -> PathBuf {
    let first_gopath = || std::env::split_paths(&setting("GOPATH")?).next();
    let default =
        || first_gopath().unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join("go")).join("pkg/mod");
    setting("GOMODCACHE").map_or_else(default, PathBuf::from)
}

/// The cache spells a capital as `!` and the small letter.
fn escape(text: &str) -> String {
    text.chars()
        .flat_map(|letter| letter.is_ascii_uppercase().then_some('!').into_iter().chain([letter.to_ascii_lowercase()]))
        .collect()
}

pub fn module_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|ancestor| ancestor.join("go.mod").is_file())
}

type Versions = FxHashMap<Text, Text>;

/// The modules that one main module, or its workspace, builds with.
pub struct Modules {
    pub root: PathBuf,
    /// This module first, then the rest of its workspace.
    main: Vec<(Text, PathBuf)>,
    vendor: Option<PathBuf>,
    listed: Versions,
    /// With the folder that each is relative to. Earlier ones win.
    replaces: Vec<(Replace, PathBuf)>,
    /// Before Go 1.17, go.mod left out what its dependencies require.
    transitive: OnceLock<Versions>,
}

pub struct Located {
    pub folder: PathBuf,
    /// In a main module: the user's own code.
    pub is_own: bool,
}

impl Modules {
    pub fn load(root: &Path) -> Result<Modules> {
        let read = |path: &Path| ModFile::parse(&Source::read(path)?);
        let own = read(&root.join("go.mod"))?;
        if own.module.is_empty() {
            let error = Diagnostic::error(format!("{} has no `module` line", display_path(&root.join("go.mod"))));
            return Err(error.help("add one, or run `go mod init`"));
        }
        let (mut top, mut go) = (root.to_owned(), own.go);
        let mut members = vec![(root.to_owned(), own)];
        let mut replaces = Vec::new();
        if let Some(path) = workspace_file(root) {
            let (work, folder) = (read(&path)?, path.parent().unwrap_or(root));
            let used: Vec<PathBuf> = work.uses.iter().map(|used| clean(&folder.join(used.as_str()))).collect();
            if used.iter().any(|used| used == root) {
                (top, go) = (folder.to_owned(), work.go);
                replaces.extend(work.replaces.into_iter().map(|replace| (replace, folder.to_owned())));
                for other in used.into_iter().filter(|used| used != root) {
                    members.push((other.clone(), read(&other.join("go.mod"))?));
                }
            }
        }
        let mut listed = Versions::default();
        for (folder, file) in &members {
            file.requires.iter().for_each(|(module, version)| raise(&mut listed, module, version));
            replaces.extend(file.replaces.iter().map(|replace| (replace.clone(), folder.clone())));
        }
        let flags = setting("GOFLAGS").unwrap_or_default();
        let wants_vendor = match flags.split_whitespace().filter_map(|flag| flag.strip_prefix("-mod=")).next_back() {
            Some(mode) => mode == "vendor",
            None => go.is_none_or(|minor| minor >= 14),
        };
        // A module's own vendor folder does not serve a workspace.
        let serves = |vendor: &PathBuf| {
            members.len() == 1
                || std::fs::read(vendor.join("modules.txt")).is_ok_and(|text| text.starts_with(b"## workspace"))
        };
        let vendor = Some(top.join("vendor")).filter(|vendor| wants_vendor && vendor.is_dir()).filter(serves);
        let main = members.into_iter().map(|(folder, file)| (file.module, folder)).collect();
        Ok(Modules { root: root.to_owned(), main, vendor, listed, replaces, transitive: OnceLock::new() })
    }

    /// The import path of a folder of this module.
    pub fn import_path(&self, folder: &Path) -> Text {
        let below = folder.strip_prefix(&self.root).unwrap_or(folder);
        let (prefix, below) =
            below.strip_prefix("vendor").map_or((Some(self.main[0].0.as_str().into()), below), |path| (None, path));
        prefix.into_iter().chain(below.iter().map(|part| part.to_string_lossy())).collect::<Vec<_>>().join("/").into()
    }

    /// No dot in the first part means the standard library, unless a module has that name.
    pub fn is_standard(&self, import: &str) -> bool {
        let provides = |module: &Text| {
            import.strip_prefix(module.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        !import.split('/').next().unwrap_or(import).contains('.')
            && !self.main.iter().map(|(module, _)| module).chain(self.listed.keys()).any(provides)
    }

    pub fn locate(&self, import: &str) -> Result<Located> {
        let splits = || {
            let inner = import.rmatch_indices('/').map(|(at, _)| (&import[..at], &import[at + 1..]));
            std::iter::once((import, "")).chain(inner)
        };
        let mut missing_own = None;
        for (module, rest) in splits() {
            if let Some((_, root)) = self.main.iter().find(|(name, _)| name == module) {
                let folder = clean(&root.join(rest));
                if folder.is_dir() && module_root(&folder) == Some(root) {
                    return Ok(Located { folder, is_own: true });
                }
                missing_own.get_or_insert(folder);
            }
        }
        if let Some(folder) = self.vendor.as_ref().map(|vendor| vendor.join(import)).filter(|folder| folder.is_dir()) {
            return Ok(Located { folder, is_own: false });
        }
        let mut absent = None;
        for deep in [false, true].into_iter().filter(|_| self.vendor.is_none()) {
            let versions = if deep { self.transitive() } else { &self.listed };
            for (module, rest) in splits() {
                let Some(version) = versions.get(module) else { continue };
                let (root, is_own) = self.module_folder(module, version);
                if root.join(rest).is_dir() {
                    return Ok(Located { folder: clean(&root.join(rest)), is_own });
                }
                if !root.is_dir() {
                    let (module, version) = self.actual(module, version).unwrap_or((module, version));
                    absent.get_or_insert((module, version, root, is_own));
                }
            }
        }
        let error = |reason: String| Diagnostic::error(format!("cannot find package {import}: {reason}"));
        Err(match (absent, missing_own, &self.vendor) {
            (Some((module, _, root, true)), ..) => {
                error(format!("{module} is replaced by {}, which is missing", display_path(&root)))
                    .help("correct the `replace` line")
            }
            (Some((module, version, ..)), ..) => error(format!("the module {module}@{version} is not downloaded"))
                .help(format!(
                    "run `go mod download` in {}, or point GOMODCACHE at the module cache",
                    display_path(&self.root)
                )),
            (_, Some(folder), _) => error(format!("{} is not a package of this module", display_path(&folder)))
                .help("correct the import path"),
            (_, _, Some(vendor)) => error(format!("it is not in {}", display_path(vendor))).help("run `go mod vendor`"),
            _ => error("no module in go.mod provides it".to_owned()).help("run `go mod tidy` and `go mod download`"),
        })
    }

    fn replacement(&self, module: &str, version: &str) -> Option<&(Replace, PathBuf)> {
        let with = |wanted: Option<&str>| {
            self.replaces.iter().find(|(replace, _)| replace.module == module && replace.version.as_deref() == wanted)
        };
        with(Some(version)).or_else(|| with(None))
    }

    /// The module that is really used, or else the folder that replaces it.
    fn actual<'a>(&'a self, module: &'a str, version: &'a str) -> Result<(&'a str, &'a str), PathBuf> {
        match self.replacement(module, version) {
            Some((Replace { target, target_version: Some(version), .. }, _)) => Ok((target, version)),
            Some((Replace { target, .. }, base)) => Err(clean(&base.join(target.as_str()))),
            None => Ok((module, version)),
        }
    }

    fn module_folder(&self, module: &str, version: &str) -> (PathBuf, bool) {
        match self.actual(module, version) {
            Ok((module, version)) => (module_cache().join(escape(&format!("{module}@{version}"))), false),
            Err(folder) => (folder, true),
        }
    }

    /// Minimal version selection, over as much of the graph as is downloaded.
    fn transitive(&self) -> &Versions {
        self.transitive.get_or_init(|| {
            let mut selected = self.listed.clone();
            let mut pending: Vec<(Text, Text)> = selected.clone().into_iter().collect();
            let mut seen: FxHashSet<(Text, Text)> = pending.iter().cloned().collect();
            while let Some((module, version)) = pending.pop() {
                let downloaded = self.actual(&module, &version).ok().map(|(module, version)| {
                    module_cache().join("cache/download").join(escape(&format!("{module}/@v/{version}.mod")))
                });
                let paths = downloaded.into_iter().chain([self.module_folder(&module, &version).0.join("go.mod")]);
                let file = paths.filter_map(|path| ModFile::parse(&Source::read(&path).ok()?).ok()).next();
                for required in
                    file.unwrap_or_default().requires.into_iter().filter(|required| seen.insert(required.clone()))
                {
                    raise(&mut selected, &required.0, &required.1);
                    pending.push(required);
                }
            }
            selected
        })
    }
}

fn raise(versions: &mut Versions, module: &Text, version: &Text) {
    if versions.get(module).is_none_or(|current| compare_versions(current, version).is_lt()) {
        versions.insert(module.clone(), version.clone());
    }
}

fn workspace_file(root: &Path) -> Option<PathBuf> {
    match setting("GOWORK").as_deref() {
        Some("off") => None,
        None | Some("auto") => root.ancestors().map(|folder| folder.join("go.work")).find(|path| path.is_file()),
        Some(path) => Some(path.into()),
    }
}
