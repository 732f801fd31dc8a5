//! What lies in an output although no target builds it any more. It is named, and removed only on request.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use super::plan::{Pending, State};
use super::{MARK, names};
use crate::crd::{Crd, KIND, SCHEMA_KEY};
use crate::files::documents::ObjectId;
use crate::files::input::has_manifest_extension;
use crate::files::manifest::Manifest;
use crate::files::staged::Content;
use crate::files::{helm, unread};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::name_pattern::NamePattern;
use crate::text::repository::real_path;
use crate::text::source::Source;
use crate::text::yaml::Node;

/// Where an output puts files, and which of the things there are its own.
pub struct Territory {
    pub path: PathBuf,
    /// How far below `path` its files lie, if that is a folder.
    pub depth: usize,
    pub content: Content,
    pub claim: Claim,
    /// The API groups of its target.
    pub groups: BTreeSet<String>,
    /// The kinds of its target, which a CRD keeps when its group is renamed.
    pub kinds: BTreeSet<String>,
    /// Its `exclude`. What that matches is not the project's own, unless it is one of `withdrawn`.
    pub exclude: Vec<NamePattern>,
    /// The CRDs that its target builds and that it excludes.
    pub withdrawn: Vec<String>,
}

/// Which CRDs an output takes for its own, beside those of its groups.
#[derive(PartialEq)]
pub enum Claim {
    /// All in its file, or directly in its folder.
    Everything,
    /// Those in a file with crdforge's mark, or with a name that this pattern or controller-gen would give it.
    NamedLike(String),
    /// Its files are the user's, and may hold any other CRDs. One that it excludes is left alone.
    Copies,
    /// Its files are their own sources, so none is ever removed.
    Sources,
}

/// A file in some territories.
pub struct Candidate<'a> {
    path: PathBuf,
    territories: Vec<&'a Territory>,
    /// Its index in the plan.
    planned: Option<usize>,
    /// Whether a source reads it from the disk.
    is_read: bool,
}

/// What is stale in one file.
pub struct Stale {
    pub findings: Vec<Diagnostic>,
    pub(super) path: PathBuf,
    /// The file's index in the plan.
    pub(super) planned: Option<usize>,
    pub(super) source: Arc<Source>,
    /// The file without it. `None` if nothing is left.
    pub(super) rest: Result<Option<String>>,
}

impl Territory {
    pub fn new(path: &Path, depth: usize, content: Content, claim: Claim) -> Territory {
        let (groups, kinds, exclude, withdrawn) = Default::default();
        Territory { path: path.to_owned(), depth, content, claim, groups, kinds, exclude, withdrawn }
    }

    /// Each with its real path. Links are not ours, whatever they lead to.
    pub(super) fn files(&self) -> Vec<(PathBuf, PathBuf)> {
        let real_top = real_path(&self.path);
        let is_visible = |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let walk = WalkDir::new(&real_top).max_depth(self.depth).into_iter();
        let mut files = Vec::new();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || is_visible(entry)).flatten() {
            let is_of_its_sort = match self.content {
                Content::Marked { extension, .. } => entry.path().extension().is_some_and(|it| it == extension),
                Content::Objects(_) | Content::Any => has_manifest_extension(entry.path()),
            };
            if entry.file_type().is_file() && entry.depth() == 0 {
                files.push((entry.into_path(), self.path.clone()));
            } else if entry.file_type().is_file() && is_of_its_sort {
                files.push((entry.path().to_owned(), self.path.join(entry.relative_path())));
            }
        }
        files
    }

    /// Whether a CRD in one of its files is its own. `former_groups` are those that the project has had.
    pub fn owns(&self, crd: &Crd, path: &Path, manifest: &Manifest, former_groups: &BTreeSet<String>) -> bool {
        let is_named_like = |pattern: &str| path.ends_with(names::file_name(pattern, crd));
        let is_claimed = match &self.claim {
            Claim::Everything => path == self.path || path.parent() == Some(&self.path),
            Claim::NamedLike(pattern) => {
                is_named_like(pattern) || is_named_like(names::DEFAULT_PATTERN) || manifest.source.text.contains(MARK)
            }
            Claim::Copies | Claim::Sources => false,
        };
        let is_of_its_groups =
            self.groups.contains(crd.group()) || former_groups.contains(crd.group()) || self.kinds.contains(crd.kind());
        crd.is_whole() && (is_claimed || is_of_its_groups) && !self.disowns(crd.name())
    }

    /// Whether a pattern of `exclude` names a CRD or a file that lies here.
    pub fn has_match(&self, pattern: &NamePattern) -> bool {
        self.files().iter().any(|(_, path)| {
            let manifest = Source::read(path).and_then(|source| Manifest::parse(source, &mut Diagnostics::default()));
            pattern.matches(&path.strip_prefix(&self.path).unwrap_or(path).to_string_lossy())
                || manifest.is_ok_and(|manifest| manifest.crds.iter().any(|crd| pattern.matches(crd.name())))
        })
    }

    pub(super) fn disowns(&self, name: &str) -> bool {
        let is_withdrawn = self.claim != Claim::Copies && self.withdrawn.iter().any(|other| other == name);
        !is_withdrawn && self.exclude.iter().any(|pattern| pattern.matches(name))
    }
}

/// Looks through the territories, but not at the files that the run has `read`, which are given by their real paths.
pub fn find(
    territories: &[Territory],
    plan: &[Pending],
    read: &FxHashSet<PathBuf>,
    former_groups: &BTreeSet<String>,
    diagnostics: &mut Diagnostics,
) -> Vec<Stale> {
    let planned: FxHashMap<&Path, usize> = plan.iter().map(|pending| pending.target.as_path()).zip(0..).collect();
    let mut listings: FxHashMap<(&Path, usize), Vec<(PathBuf, PathBuf)>> = FxHashMap::default();
    let mut candidates: BTreeMap<PathBuf, Candidate> = BTreeMap::new();
    for territory in territories {
        let files = listings.entry((&territory.path, territory.depth)).or_insert_with(|| territory.files());
        // A file that is written whole and has kept nothing is done with, for the other outputs in its folder too.
        files.retain(|(real, path)| match planned.get(real.as_path()) {
            Some(index) => plan[*index].file.built.is_some(),
            None => !read.contains(real) && !path.is_symlink(),
        });
        for (real, path) in files {
            let planned = planned.get(real.as_path()).copied();
            let candidate =
                Candidate { path: path.clone(), territories: Vec::new(), planned, is_read: read.contains(real) };
            candidates.entry(real.clone()).or_insert(candidate).territories.push(territory);
        }
    }
    let headers: FxHashSet<&str> = plan.iter().map(|pending| header_of(&pending.file.text)).collect();
    let examine = |candidate: &Candidate| candidate.examine(plan, former_groups, &headers);
    let found: Vec<Result<Option<Stale>>> = Vec::from_iter(candidates.values()).into_par_iter().map(examine).collect();
    found.into_iter().filter_map(|stale| diagnostics.report_err(stale).flatten()).collect()
}

impl Candidate<'_> {
    fn examine(
        &self,
        plan: &[Pending],
        former_groups: &BTreeSet<String>,
        headers: &FxHashSet<&str>,
    ) -> Result<Option<Stale>> {
        let planned = self.planned.map(|index| &plan[index]);
        let source = match planned.map(|pending| (&pending.file.text, &pending.existing)) {
            Some((text, Some(existing))) if *text != existing.text => Source::new(&existing.name, text),
            Some((_, Some(existing))) => Arc::clone(existing),
            Some((_, None)) => return Ok(None),
            // What is not text holds no CRD and has no mark.
            None => Source::read(&self.path).unwrap_or_else(|_| Source::new("", "")),
        };
        let stale = |findings, rest| {
            let (path, source) = (self.path.clone(), Arc::clone(&source));
            Ok(Some(Stale { findings, path, planned: self.planned, source, rest }))
        };
        let mut kinds: Vec<&str> = Vec::new();
        for territory in &self.territories {
            let below = self.path.strip_prefix(&territory.path).unwrap_or(&self.path).to_string_lossy();
            match territory.content {
                Content::Marked { has_mark, when_stale, .. }
                    if has_mark(&source.text) && !territory.disowns(&below) =>
                {
                    let finding = Diagnostic::of(when_stale, format!("{} is no longer generated", source.name));
                    return stale(vec![finding.at(source.span(0..0))], Ok(None));
                }
                Content::Objects(own) => kinds.extend(own),
                Content::Marked { .. } | Content::Any => {}
            }
        }
        if !kinds.is_empty()
            && let Some(warning) = unread::lfs_pointer(&source)
        {
            return Err(warning);
        }
        if !kinds.iter().any(|kind| source.text.contains(kind)) {
            return Ok(None);
        }
        let manifest = match Manifest::parse(Arc::clone(&source), &mut Diagnostics::default()) {
            Ok(manifest) => manifest,
            Err(_) if !source.text.contains(SCHEMA_KEY) => return Ok(None),
            Err(error) => {
                let message = format!("{} lies in an output, and is not read: {}", source.name, error.message);
                return Err(Diagnostic::of(code::API_NOT_READ, message).at(error.span).help("mend it, or move it"));
            }
        };

        let built: FxHashSet<&ObjectId> = planned.iter().flat_map(|it| it.file.built.iter().flatten()).collect();
        let mut crds = manifest.crds.iter();
        let mut objects: Vec<&Node> = Vec::new();
        for object in manifest.objects() {
            let id = ObjectId::of(object);
            let is_ours = match if id.kind == KIND { crds.next() } else { None } {
                Some(crd) => {
                    self.territories.iter().any(|it| it.owns(crd, &self.path, &manifest, former_groups))
                        && !self.territories.iter().any(|it| it.claim == Claim::Copies && it.disowns(crd.name()))
                }
                // A file that is written whole has kept only what is of its output's sort.
                None => {
                    kinds.contains(&id.kind.as_str())
                        || planned.is_some_and(|it| !matches!(it.file.content, Content::Any))
                }
            };
            if is_ours && !built.contains(&id) {
                objects.push(object);
            }
        }
        if objects.is_empty() {
            return Ok(None);
        }
        let finding = |object: &&Node| {
            let id = ObjectId::of(object);
            let finding =
                Diagnostic::of(code::STALE, format!("{} holds {id}, which no target writes there", source.name));
            finding.at(source.span(object.range())).about(&id.name, ".")
        };
        let rest = if self.is_read || self.territories.iter().any(|territory| territory.claim == Claim::Sources) {
            let error = Diagnostic::error(format!("{} lies among sources, so it is never pruned", source.name));
            Err(error.help("add it to the source, delete it yourself, or name its CRDs in the output's `exclude`"))
        } else {
            rest_without(&manifest, &objects, headers)
        };
        stale(objects.iter().map(finding).collect(), rest)
    }
}

impl Stale {
    /// Adds its removal to the plan that it was found in.
    pub fn prune(self, plan: &mut Vec<Pending>) -> Result<()> {
        let rest = self.rest?;
        match self.planned {
            Some(index) => {
                plan[index].state = if rest.is_some() { State::Changed } else { State::Obsolete };
                plan[index].file.text = rest.unwrap_or_default();
            }
            None => plan.push(Pending::edit(&self.path, &self.source, rest)),
        }
        Ok(())
    }
}

/// `None` if that leaves only what belongs to the objects: separators, conditions, and the header that generated
/// files have. `headers` are those of the files that the run writes.
fn rest_without(manifest: &Manifest, objects: &[&Node], headers: &FxHashSet<&str>) -> Result<Option<String>> {
    let text = &manifest.source.text;
    let header = Some(header_of(text)).filter(|header| headers.contains(header)).unwrap_or_default();
    let is_users = |remark: &std::ops::Range<usize>| {
        let written = text[remark.clone()].trim();
        let is_condition = written.starts_with("{{") && helm::prints_nothing(written) && !written.contains("/*");
        remark.start >= header.len() && !written.contains(MARK) && !is_condition && !manifest.is_within_object(remark)
    };
    if objects.len() == manifest.objects().count() && !manifest.remarks().iter().any(is_users) {
        return Ok(None);
    }
    manifest.without(objects).map(Some)
}

/// The comments that a file starts with.
fn header_of(text: &str) -> &str {
    let is_comment = |line: &&str| line.starts_with('#') || line.trim().is_empty();
    &text[..text.split_inclusive('\n').take_while(is_comment).map(str::len).sum()]
}
