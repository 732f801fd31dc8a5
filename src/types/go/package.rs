//! The scanned files of one Go package.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::comment::marker_lines;
use super::constraint::BuildTags;
use super::modules::Modules;
use super::scan::scan;
use super::syntax::{File, Piece, TypeSpec};
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, Span};
use crate::types::compat::Release;
use crate::types::marker::{self, Marker, Target};

/// What Kubernetes' generators write: most of a package's bytes, and as a rule no types or markers.
/// These files are opened only if a type is found in no other.
const BULK: &[&str] = &[
    "generated.pb.go",
    "generated.protomessage.pb.go",
    "types_swagger_doc_generated.go",
    "zz_generated.conversion.go",
    "zz_generated.deepcopy.go",
    "zz_generated.defaults.go",
    "zz_generated.model_name.go",
    "zz_generated.openapi.go",
    "zz_generated.prerelease-lifecycle.go",
    "zz_generated.validations.go",
];

pub struct Package {
    pub import_path: Text,
    pub name: Text,
    /// The user's own code, which is worth warning about.
    pub is_own: bool,
    pub(super) modules: Arc<Modules>,
    pub(super) files: Vec<Arc<File>>,
    /// Built on first use: most packages under `./...` are never asked for a type.
    index: OnceLock<FxHashMap<Text, (usize, usize)>>,
    bulk_paths: Vec<PathBuf>,
    bulk: OnceLock<Vec<Arc<File>>>,
}

/// A type as its package declares it.
#[derive(Clone)]
pub struct Declaration {
    pub package: Arc<Package>,
    pub(super) file: Arc<File>,
    index: usize,
}

/// `None` if build constraints leave the file out.
fn read_file(path: &Path, tags: &BuildTags) -> Option<Result<Arc<File>>> {
    let scanned = Source::read(path).and_then(|source| match tags.allows_text(&source.text) {
        Ok(built) => built.then(|| scan(&source).map(Arc::new)).transpose(),
        Err(line) => {
            let start = source.text.find(line).unwrap_or(0);
            let error = Diagnostic::error("malformed build constraint").at(source.span(start..start + line.len()));
            Err(error.help("join tags with &&, || and !, and close every parenthesis"))
        }
    });
    scanned.transpose()
}

impl Package {
    /// Files that cannot be read are reported and left out.
    pub(super) fn read(
        import_path: Text,
        paths: Vec<PathBuf>,
        is_own: bool,
        modules: Arc<Modules>,
        tags: &BuildTags,
    ) -> (Package, Vec<Diagnostic>) {
        let is_bulk = |path: &PathBuf| path.file_name().is_some_and(|name| BULK.iter().any(|bulk| name == *bulk));
        let (mut bulk_paths, mut paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_bulk);
        if paths.is_empty() {
            std::mem::swap(&mut paths, &mut bulk_paths);
        }
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        for result in paths.par_iter().filter_map(|path| read_file(path, tags)).collect::<Vec<_>>() {
            match result {
                Ok(file) => files.push(file),
                Err(error) => errors.push(error),
            }
        }
        (Package { is_own, bulk_paths, ..Package::new(import_path, files, modules) }, errors)
    }

    pub(super) fn new(import_path: Text, files: Vec<Arc<File>>, modules: Arc<Modules>) -> Package {
        let name = files.first().map(|file| file.text(file.package).into()).unwrap_or_default();
        let (index, bulk) = (OnceLock::new(), OnceLock::new());
        Package { import_path, name, is_own: false, modules, files, index, bulk_paths: Vec::new(), bulk }
    }

    /// In the order of the files, and of the declarations in each.
    pub fn declarations(self: &Arc<Self>) -> impl Iterator<Item = Declaration> {
        self.declarations_in(&self.files)
    }

    fn declarations_in<'a>(self: &'a Arc<Self>, files: &'a [Arc<File>]) -> impl Iterator<Item = Declaration> {
        files.iter().flat_map(move |file| {
            (0..file.types.len()).map(move |index| Declaration {
                package: Arc::clone(self),
                file: Arc::clone(file),
                index,
            })
        })
    }

    pub fn type_names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().flat_map(|file| file.types.iter().map(|spec| file.text(spec.name)))
    }

    pub fn declaration(self: &Arc<Self>, name: &str) -> Option<Declaration> {
        let index = self.index.get_or_init(|| {
            let files = self.files.iter().enumerate();
            let places = files.flat_map(|(at, file)| {
                file.types.iter().enumerate().map(move |(index, spec)| (file.text(spec.name).into(), (at, index)))
            });
            places.collect()
        });
        let (file, index) = *index.get(name)?;
        Some(Declaration { package: Arc::clone(self), file: Arc::clone(&self.files[file]), index })
    }

    pub(super) fn declaration_in_bulk(self: &Arc<Self>, name: &str, tags: &BuildTags) -> Option<Declaration> {
        self.declarations_in(self.bulk_files(tags)).find(|declaration| declaration.name() == name)
    }

    fn bulk_files(&self, tags: &BuildTags) -> &[Arc<File>] {
        self.bulk.get_or_init(|| self.bulk_paths.iter().filter_map(|path| read_file(path, tags)?.ok()).collect())
    }

    pub(super) fn imports(&self, tags: &BuildTags) -> BTreeSet<&str> {
        let files = self.files.iter().chain(self.bulk_files(tags));
        files.flat_map(|file| file.imports.iter().map(|import| file.text(import.path))).collect()
    }

    /// The package's markers with these names, from the files that `wanted` lets through.
    pub fn markers(&self, names: &[&str], release: Release, wanted: impl Fn(&Source) -> bool) -> Vec<Result<Marker>> {
        let mut markers = Vec::new();
        for file in self.files.iter().filter(|file| wanted(&file.source)) {
            let lines = |groups: Vec<Piece>| groups.into_iter().flat_map(|group| marker_lines(file, group));
            // A package marker just above a type still belongs to the package.
            let above_types = file.types.iter().map(|spec| spec.comments.detached);
            for line in lines(file.free_comments.iter().copied().chain(above_types).collect()) {
                let text = file.text(line);
                if marker::candidate_names(text).any(|name| names.contains(&name)) {
                    markers.extend(marker::parse(text, Target::Package, release, || file.span(line)));
                }
            }
        }
        markers
    }

    /// Warnings for kubebuilder markers that stand where nothing reads them.
    pub fn stray_markers(&self, release: Release) -> Diagnostics {
        let mut warnings = Diagnostics::default();
        for file in self.files.iter().filter(|_| self.is_own) {
            let free = file.free_comments.iter().map(|group| (group, true));
            for (group, is_read) in free.chain(file.unread_comments.iter().map(|group| (group, false))) {
                for line in marker_lines(file, *group) {
                    let text = file.text(line);
                    if !(is_read && marker::is_known(text, Target::Package, release)) {
                        let target = is_read.then_some(Target::Package);
                        warnings.report_all(
                            marker::explain_unknown(text, target, release).map(|warning| warning.at(file.span(line))),
                        );
                    }
                }
            }
            // The markers of a type that no schema uses are not parsed, but a lost permission matters.
            for line in file.types.iter().flat_map(|spec| marker_lines(file, spec.comments.doc)) {
                let text = file.text(line);
                if marker::is_known(text, Target::Package, release) && !marker::is_known(text, Target::Field, release) {
                    let warning = marker::explain_unknown(text, Some(Target::Type), release);
                    warnings.report_all(warning.map(|warning| warning.at(file.span(line))));
                }
            }
        }
        warnings
    }
}

impl Declaration {
    pub(super) fn spec(&self) -> &TypeSpec {
        &self.file.types[self.index]
    }

    pub fn name(&self) -> &str {
        self.file.text(self.spec().name)
    }

    pub fn span(&self) -> Span {
        self.file.span(self.spec().name)
    }

    pub fn source(&self) -> &Source {
        &self.file.source
    }

    /// The same for the same declaration, for as long as the program lives.
    pub(super) fn key(&self) -> (usize, usize) {
        (Arc::as_ptr(&self.file) as usize, self.index)
    }
}
