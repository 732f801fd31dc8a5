//! The scanned files of one Go package.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::constraint::BuildTags;
use super::modules::Modules;
use super::scan::scan;
use super::syntax::{File, Form, Method, Receiver, TypeSpec};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::limits;
use crate::text::source::{Source, Span};

pub const DEEPCOPY_FILE: &str = "zz_generated.deepcopy.go";

/// What Kubernetes' generators write: most of a package's bytes, and as a rule no types or markers.
/// These files are opened only if a type is found in no other.
const BULK: &[&str] = &[
    "generated.pb.go",
    "generated.protomessage.pb.go",
    "types_swagger_doc_generated.go",
    "zz_generated.conversion.go",
    DEEPCOPY_FILE,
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
    /// Empty for a package of the standard library that is built in.
    pub folder: PathBuf,
    pub(super) modules: Arc<Modules>,
    pub(super) files: Vec<Arc<File>>,
    bulk_paths: Vec<PathBuf>,
    // The rest is built on first use: most packages under `./...` are never asked for a type.
    bulk_files: OnceLock<Vec<Arc<File>>>,
    positions: OnceLock<FxHashMap<Text, Position>>,
    methods: OnceLock<Methods>,
    deepcopy_file: OnceLock<Option<Arc<File>>>,
    /// The methods in `deepcopy_file`.
    generated_methods: OnceLock<Methods>,
}

/// Where a type is declared, as indices into `Package::files` and `File::types`.
#[derive(Clone, Copy)]
struct Position {
    file: usize,
    spec: usize,
}

/// By the name of the type.
type Methods = FxHashMap<(Text, Method), Receiver>;

/// A type as its package declares it.
#[derive(Clone)]
pub struct Declaration {
    pub package: Arc<Package>,
    pub(super) file: Arc<File>,
    index: usize,
}

/// `None` if build constraints leave the file out.
fn read_file(path: &Path, tags: &BuildTags) -> Result<Option<Arc<File>>> {
    let source = Source::read(path)?;
    match tags.allows_text(&source.text) {
        Ok(true) => Ok(Some(Arc::new(scan(&source)?))),
        Ok(false) => Ok(None),
        Err(line) => {
            let start = source.text.find(line).unwrap_or(0);
            Err(Diagnostic::of(code::MALFORMED_BUILD_CONSTRAINT, "malformed build constraint")
                .at(source.span(start..start + line.len()))
                .help("join tags with &&, || and !, and close every parenthesis"))
        }
    }
}

/// Go refuses a folder with files of two packages.
fn stray_file(files: &[Arc<File>]) -> Option<Diagnostic> {
    let first = files.first()?;
    let other = files.iter().find(|file| file.text(file.package) != first.text(first.package))?;
    let message =
        format!("found the packages {} and {} in one folder", first.text(first.package), other.text(other.package));
    let error =
        Diagnostic::error(message).at(other.span(other.package)).related(first.span(first.package), "the first");
    Some(error.help("move one of the files, or leave it out with `//go:build ignore`"))
}

impl Package {
    /// Files that cannot be read are reported and left out.
    pub(super) fn read(
        import_path: Text,
        folder: PathBuf,
        paths: Vec<PathBuf>,
        is_own: bool,
        modules: Arc<Modules>,
        tags: &BuildTags,
    ) -> (Package, Vec<Diagnostic>) {
        let is_bulk = |path: &PathBuf| BULK.iter().any(|name| path.ends_with(name));
        let (mut bulk_paths, mut paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_bulk);
        // A package that is all generated has no other file to take its name from.
        if paths.is_empty() {
            paths = std::mem::take(&mut bulk_paths);
        }
        let results: Vec<_> = paths.par_iter().map(|path| read_file(path, tags)).collect();
        let mut files = Vec::new();
        let mut errors = Vec::new();
        for result in results {
            match result {
                // Go passes over the files of a package with this name.
                Ok(Some(file)) if file.text(file.package) != "documentation" => files.push(file),
                Ok(_) => {}
                Err(error) => errors.push(error),
            }
        }
        errors.extend(stray_file(&files));
        (Package { is_own, folder, bulk_paths, ..Package::new(import_path, files, modules) }, errors)
    }

    pub(super) fn new(import_path: Text, files: Vec<Arc<File>>, modules: Arc<Modules>) -> Package {
        Package {
            import_path,
            name: files.first().map(|file| file.text(file.package).into()).unwrap_or_default(),
            is_own: false,
            folder: PathBuf::new(),
            modules,
            files,
            bulk_paths: Vec::new(),
            bulk_files: OnceLock::new(),
            positions: OnceLock::new(),
            methods: OnceLock::new(),
            deepcopy_file: OnceLock::new(),
            generated_methods: OnceLock::new(),
        }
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

    /// Those in generated files too.
    pub fn all_declarations(self: &Arc<Self>) -> Vec<Declaration> {
        let mut all: Vec<Declaration> = self.declarations().chain(self.declarations_in_bulk()).collect();
        all.sort_by(|left, right| left.source().name.cmp(&right.source().name));
        all
    }

    pub fn is_standard(&self) -> bool {
        self.modules.is_standard(&self.import_path)
    }

    pub fn type_names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().flat_map(|file| file.types.iter().map(|spec| file.text(spec.name)))
    }

    pub fn declaration(self: &Arc<Self>, name: &str) -> Option<Declaration> {
        let position = self.position(name)?;
        Some(Declaration {
            package: Arc::clone(self),
            file: Arc::clone(&self.files[position.file]),
            index: position.spec,
        })
    }

    fn position(&self, name: &str) -> Option<Position> {
        let positions = self.positions.get_or_init(|| {
            let mut positions = FxHashMap::default();
            for (file_index, file) in self.files.iter().enumerate() {
                for (spec_index, spec) in file.types.iter().enumerate() {
                    positions.insert(file.text(spec.name).into(), Position { file: file_index, spec: spec_index });
                }
            }
            positions
        });
        positions.get(name).copied()
    }

    pub(super) fn declarations_in_bulk(self: &Arc<Self>) -> impl Iterator<Item = Declaration> {
        self.declarations_in(self.bulk_files())
    }

    fn bulk_files(&self) -> &[Arc<File>] {
        self.bulk_files.get_or_init(|| self.bulk_paths.iter().filter_map(|path| self.read_generated(path)).collect())
    }

    /// A generated file that cannot be read is passed over: the run may be about to write it anew.
    fn read_generated(&self, path: &Path) -> Option<Arc<File>> {
        read_file(path, &self.modules.tags).ok().flatten()
    }

    /// Whether a word stands anywhere in its hand-written files.
    pub fn mentions(&self, word: &str) -> bool {
        self.files.iter().any(|file| file.source.text.contains(word))
    }

    /// The paths that its files import.
    pub fn imports(&self) -> BTreeSet<&str> {
        let files = self.files.iter().chain(self.bulk_files());
        files.flat_map(|file| file.imports.iter().map(|import| file.text(import.path))).collect()
    }

    /// The text of its deepcopy file, if that is part of the build. As a rule, a build constraint leaves it out.
    pub fn built_deepcopy_source(&self) -> Option<&Arc<Source>> {
        let is_it = |file: &&Arc<File>| Path::new(&file.source.name).ends_with(DEEPCOPY_FILE);
        self.deepcopy_file().or_else(|| self.files.iter().find(is_it)).map(|file| &file.source)
    }

    fn deepcopy_file(&self) -> Option<&Arc<File>> {
        let path = self.bulk_paths.iter().find(|path| path.ends_with(DEEPCOPY_FILE))?;
        self.deepcopy_file.get_or_init(|| self.read_generated(path)).as_ref()
    }

    /// How the type with this name declares a method, if it does.
    pub(super) fn method(&self, type_name: &str, method: Method) -> Option<Receiver> {
        let key = (Text::from(type_name), method);
        let written = self.methods.get_or_init(|| self.methods_in(&self.files)).get(&key);
        if written.is_some() || matches!(method, Method::MarshalJson | Method::MarshalText) {
            return written.copied();
        }
        let file = self.deepcopy_file()?;
        self.generated_methods.get_or_init(|| self.methods_in(std::slice::from_ref(file))).get(&key).copied()
    }

    fn methods_in(&self, files: &[Arc<File>]) -> Methods {
        let mut methods = Methods::default();
        for file in files {
            for spec in &file.methods {
                let type_name = self.behind_aliases(file.text(spec.type_name));
                methods.insert((type_name.into(), spec.method), spec.receiver);
            }
        }
        methods
    }

    /// A receiver may be written as an alias, and the method then belongs to the type that the alias names.
    fn behind_aliases<'a>(&'a self, mut name: &'a str) -> &'a str {
        for _ in 0..limits::TYPE_DEPTH.max {
            let Some(position) = self.position(name) else { break };
            let file = &self.files[position.file];
            let spec = &file.types[position.spec];
            match &spec.expression.form {
                Form::Name(target) if spec.is_alias && target.qualifier.is_empty() => name = file.text(target.name),
                _ => break,
            }
        }
        name
    }
}

impl Declaration {
    pub(super) fn spec(&self) -> &TypeSpec {
        &self.file.types[self.index]
    }

    pub fn name(&self) -> &str {
        self.file.text(self.spec().name)
    }

    pub fn is_alias(&self) -> bool {
        self.spec().is_alias
    }

    /// The names of its type parameters.
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.spec().parameters.iter().map(|parameter| self.file.text(*parameter))
    }

    pub fn span(&self) -> Span {
        self.file.span(self.spec().name)
    }

    pub fn source(&self) -> &Source {
        &self.file.source
    }

    /// Whether a place lies within the declaration or the comments above it.
    pub(super) fn contains(&self, span: &Span) -> bool {
        let TypeSpec { name, comments, expression, .. } = self.spec();
        let first = [comments.detached, comments.doc].into_iter().find(|group| !group.is_empty()).unwrap_or(*name);
        Arc::ptr_eq(&span.source, &self.file.source) && (first.start..expression.piece.end).contains(&span.start)
    }

    /// The same for the same declaration, for as long as the program lives.
    pub(super) fn key(&self) -> (usize, usize) {
        (Arc::as_ptr(&self.file) as usize, self.index)
    }
}
