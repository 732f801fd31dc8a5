//! Whether a struct will have a `DeepCopyInto` to call. Generated methods stand in files that the build leaves out, so
//! controller-gen takes them on trust.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::markers;
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostics;
use crate::text::source::Source;
use crate::types::compat::Release;
use crate::types::go::{DEEPCOPY_FILE, Declaration, Package, is_exported};

#[derive(Default)]
pub struct KnownMethods {
    /// By import path, the types whose markers ask for the methods.
    requested: FxHashMap<Text, FxHashSet<Text>>,
    /// By path, the types for which a file declares `DeepCopyInto`.
    declared: FxHashMap<std::path::PathBuf, FxHashSet<Text>>,
}

impl KnownMethods {
    /// `writing` is the package whose deepcopy file is about to be replaced.
    pub fn has_them(&mut self, declaration: &Declaration, writing: &Package, release: Release) -> bool {
        let (package, name) = (&declaration.package, declaration.name());
        if package.is_standard() {
            return false;
        }
        // Every API type of Kubernetes has them, and its files of methods are large.
        let path = &package.import_path;
        if path.starts_with("k8s.io/api/") || (path.starts_with("k8s.io/") && path.contains("/pkg/apis/")) {
            return true;
        }
        if package.is_own && is_exported(name) && self.requested(package, release).contains(name) {
            return true;
        }
        let is_being_written = package.import_path == writing.import_path;
        if !is_being_written && self.declared_in(&package.folder.join(DEEPCOPY_FILE)).contains(name) {
            return true;
        }

        // Another tool may give its file another name.
        let entries = std::fs::read_dir(&package.folder).into_iter().flatten().flatten();
        let is_other_go_file =
            |path: &std::path::PathBuf| path.extension().is_some_and(|it| it == "go") && !path.ends_with(DEEPCOPY_FILE);
        entries.map(|entry| entry.path()).filter(is_other_go_file).any(|path| self.declared_in(&path).contains(name))
    }

    fn requested(&mut self, package: &Arc<Package>, release: Release) -> &FxHashSet<Text> {
        self.requested.entry(package.import_path.clone()).or_insert_with(|| {
            // Faults of markers are reported where the package gets its own file.
            let requests = markers::requests(package, |_| true, release, &mut Diagnostics::default());
            requests.iter().map(|request| request.declaration.name().into()).collect()
        })
    }

    fn declared_in(&mut self, path: &Path) -> &FxHashSet<Text> {
        self.declared.entry(path.to_owned()).or_insert_with(|| {
            let Ok(source) = Source::read(path) else { return FxHashSet::default() };
            // The receiver's type ends where the method starts, as in `func (in *Set[T]) DeepCopyInto(`.
            let receiver = |end: usize| {
                let head = source.text[..end].rsplit('(').next()?.split('[').next()?;
                head.rsplit([' ', '*']).next().map(Text::from)
            };
            memchr::memmem::find_iter(source.text.as_bytes(), ") DeepCopyInto(").filter_map(receiver).collect()
        })
    }
}
