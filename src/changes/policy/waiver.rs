//! One waiver: how it is written, and which changes it lets pass.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::rule_named;
use crate::changes::model::change::{Change, Excuse};
use crate::changes::model::rule::Rule;
use crate::crd::schema::{PathPattern, SchemaPath};
use crate::text::code;
use crate::text::data::ToData;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::name_pattern::NamePattern;
use crate::text::source::{Source, Span};
use crate::text::yaml::{OneOrMany, Spanned};

/// Breaking changes of one rule that are meant.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Waiver")]
pub struct WrittenWaiver {
    /// The id of the rule that reports them, such as field-removed.
    rule: Spanned<String>,
    /// The CRD's name, such as widgets.example.com, or a list of names. A * stands for any text.
    crd: OneOrMany<String>,
    /// The version, or a list of versions, unless the change is to the whole CRD. A * stands for any text.
    #[serde(default)]
    version: OneOrMany<String>,
    /// The schema path, such as .spec.containers[*].name, or a list of paths, if the change has one.
    /// In a path, .* stands for any one field and .** for any number of steps.
    #[serde(default)]
    path: OneOrMany<Spanned<String>>,
    /// Waive only a change from these keywords and values, such as {maximum: 9}. {} means that there were none.
    old: Option<Map<String, Value>>,
    /// Waive only a change to these keywords and values.
    new: Option<Map<String, Value>>,
    /// Waive only the very set of changes that this waiver was printed for.
    digest: Option<String>,
    /// Why the changes are acceptable.
    reason: Spanned<String>,
}

/// The changes that a waiver names.
pub struct Selector {
    pub rule: Rule,
    pub crds: Vec<NamePattern>,
    /// Empty for changes that have no version.
    pub versions: Vec<NamePattern>,
    /// Empty for changes that have no path.
    pub paths: Vec<PathPattern>,
    /// `None` stands for any values.
    pub old: Option<Value>,
    pub new: Option<Value>,
}

pub struct Waiver {
    selector: Selector,
    digest: Option<String>,
    reason: String,
    place: Span,
}

/// The indices of some changes by their paths, so that a waiver of one path need not look at them all.
pub struct ByPath(BTreeMap<SchemaPath, Vec<usize>>);

impl ByPath {
    pub fn of(changes: &[Change]) -> ByPath {
        let mut by_path: BTreeMap<SchemaPath, Vec<usize>> = BTreeMap::new();
        for (index, change) in changes.iter().enumerate() {
            if let Some(path) = &change.path {
                by_path.entry(path.clone()).or_default().push(index);
            }
        }
        ByPath(by_path)
    }

    /// The changes at these paths. `None` if there is no path, or one has a wildcard.
    fn candidates(&self, paths: &[PathPattern]) -> Option<BTreeSet<usize>> {
        let mut indices = BTreeSet::new();
        for pattern in paths {
            indices.extend(self.0.get(&pattern.only_path()?).into_iter().flatten());
        }
        (!paths.is_empty()).then_some(indices)
    }
}

impl Selector {
    pub fn matches(&self, change: &Change) -> bool {
        self.is_about_place_of(change)
            && self.old.as_ref().is_none_or(|old| is_same(old, &change.values.old))
            && self.new.as_ref().is_none_or(|new| is_same(new, &change.values.new))
    }

    /// Whether it matches, leaving the values aside.
    fn is_about_place_of(&self, change: &Change) -> bool {
        self.rule == change.rule
            && self.crds.iter().any(|pattern| pattern.matches(&change.crd))
            && self.has_version(change.version.as_deref())
            && self.has_path(change.path.as_ref())
    }

    /// A change that has no version is matched by `*`, and by a waiver that names none.
    fn has_version(&self, version: Option<&str>) -> bool {
        match version {
            Some(version) => self.versions.iter().any(|pattern| pattern.matches(version)),
            None => self.versions.is_empty() || self.versions.iter().any(|pattern| pattern.matches("")),
        }
    }

    /// A change that has no path is matched by `.**`, and by a waiver that names none.
    fn has_path(&self, path: Option<&SchemaPath>) -> bool {
        match path {
            Some(path) => self.paths.iter().any(|pattern| pattern.matches(path)),
            None => self.paths.is_empty() || self.paths.iter().any(PathPattern::is_everywhere),
        }
    }
}

/// One side of a change's values as a waiver writes it, where no keywords are `{}`.
pub fn as_written(side: &Value) -> Value {
    if side.is_null() { json!({}) } else { side.clone() }
}

/// As data, where 5 and 5.0 are one number.
fn is_same(written: &Value, side: &Value) -> bool {
    written.to_data() == as_written(side).to_data()
}

/// A short hash of the places and values of some changes, whatever their order. Waivers hold it, so it never changes.
pub fn digest<'a>(changes: impl IntoIterator<Item = &'a Change>) -> String {
    const BYTES_KEPT: usize = 6;
    let line = |change: &Change| {
        let path = change.path.as_ref().map(ToString::to_string);
        json!([change.rule.id(), change.crd, change.version, path, change.values.old, change.values.new]).to_string()
    };
    let mut hash = Sha256::new();
    for line in changes.into_iter().map(line).collect::<BTreeSet<String>>() {
        hash.update(line);
    }
    hash.finalize()[..BYTES_KEPT].iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Waiver {
    pub fn parse(written: &Spanned<WrittenWaiver>, source: &Arc<Source>) -> Result<Waiver> {
        let rule = rule_named(&written.rule, source)?;
        if written.reason.trim().is_empty() {
            let error = Diagnostic::error("this waiver gives no reason").at(written.reason.span(source));
            return Err(error.help("say why the change is acceptable"));
        }
        let parse_path = |path: &Spanned<String>| {
            PathPattern::parse(path).ok_or_else(|| {
                let error = Diagnostic::error(format!("`{}` is not a schema path", path.value)).at(path.span(source));
                error.help("a path reads .spec.containers[*].name, or with wildcards .spec.**.name")
            })
        };
        let selector = Selector {
            rule,
            crds: written.crd.iter().map(|name| NamePattern::new(name)).collect(),
            versions: written.version.iter().map(|name| NamePattern::new(name)).collect(),
            paths: written.path.iter().map(parse_path).collect::<Result<_>>()?,
            old: written.old.clone().map(Value::Object),
            new: written.new.clone().map(Value::Object),
        };
        let reason = written.reason.trim().to_owned();
        Ok(Waiver { selector, digest: written.digest.clone(), reason, place: written.span(source) })
    }

    pub fn has_digest(&self) -> bool {
        self.digest.is_some()
    }

    /// Excuses the changes that it matches and that no other waiver has. If there are none, the warning says why.
    pub fn apply(&self, changes: &mut [Change], by_path: &ByPath) -> Result<()> {
        let candidates = by_path.candidates(&self.selector.paths).unwrap_or_else(|| (0..changes.len()).collect());
        let is_ours = |index: &usize| self.is_open(&changes[*index]) && self.selector.matches(&changes[*index]);
        let matched: Vec<usize> = candidates.iter().copied().filter(is_ours).collect();
        if matched.is_empty() {
            return Err(self.unused(candidates.iter().map(|index| &changes[*index])));
        }
        if self.digest.as_ref().is_some_and(|written| *written != digest(matched.iter().map(|index| &changes[*index])))
        {
            return Err(self.outdated("this waiver was printed for other changes than it matches now"));
        }
        for index in matched {
            changes[index].excuse = Some(Excuse::Waived(self.reason.clone()));
        }
        Ok(())
    }

    /// A reason says more than an exemption, so it replaces one. But an exempt change is no part of a digest.
    fn is_open(&self, change: &Change) -> bool {
        match change.excuse {
            None => change.needs_attention(),
            Some(Excuse::Waived(_)) => false,
            Some(_) => !self.has_digest(),
        }
    }

    fn unused<'a>(&self, mut candidates: impl Iterator<Item = &'a Change>) -> Diagnostic {
        if let Some(other) =
            candidates.find(|change| change.needs_attention() && self.selector.is_about_place_of(change))
        {
            let (old, new) = (as_written(&other.values.old), as_written(&other.values.new));
            return self.outdated(format!("this waiver is for other values than the change from {old} to {new}"));
        }
        Diagnostic::of(code::UNUSED_WAIVER, "this waiver matches no breaking change")
            .at(self.place.clone())
            .help("if its change is released, or merged in a project with no base, delete it; if not, check its rule, crd, version and path")
    }

    fn outdated(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::of(code::OUTDATED_WAIVER, message)
            .at(self.place.clone())
            .help("review the changes; if they are meant, replace it with the waiver that is printed for them")
    }
}
