//! Whether a change came with a Kubernetes type, rather than from the CRD's authors.
//!
//! A policy may let such changes pass, so whatever is in doubt is put down to the authors. A field of an upstream type may
//! also change because an override came or went. So a break counts as upstream's only if the field was, and is, as some
//! version of Kubernetes has it.

use std::sync::Arc;

use super::side::{BuiltIn, Side};
use crate::changes::model::change::Change;
use crate::changes::model::new_field::{Exposure, NewField};
use crate::changes::model::rule::Rule;
use crate::changes::model::values::Values;
use crate::crd::schema::{NamedType, Schema, SchemaPath, Step};
use crate::crd::{Crd, Kubernetes};
use crate::text::data::Text;

/// The schemas of the versions in which a schema changed.
pub struct ChangedSchemas<'a> {
    schemas: Vec<ChangedSchema<'a>>,
    new_side: Side<'a>,
}

struct ChangedSchema<'a> {
    version: &'a str,
    old: &'a Schema,
    /// Its nodes carry the names of their types.
    new: Arc<Schema>,
    paths: Vec<SchemaPath>,
}

/// The field that a change is about. The items of a list and the values of a map belong to the field that holds them.
struct Field<'a> {
    old_parent: &'a Schema,
    parent: &'a Schema,
    parent_type: &'a NamedType,
    /// From the parent: the field's name, and any steps to items or values.
    steps: &'a [Step],
    name: &'a Text,
}

impl<'a> ChangedSchemas<'a> {
    pub fn of(old: &'a Crd, new: &'a Crd, new_side: Side<'a>, changes: &[Change]) -> ChangedSchemas<'a> {
        let mut schemas = Vec::new();
        for version in new.versions() {
            let paths: Vec<SchemaPath> =
                changes.iter().filter_map(|change| path_in(version.name, change)).cloned().collect();
            let before = old.versions().find(|before| before.name == version.name).and_then(|before| before.schema);
            if let Some((old, new)) = before.zip(version.schema)
                && !paths.is_empty()
            {
                schemas.push(ChangedSchema { version: version.name, old, new: Arc::clone(new), paths });
            }
        }
        ChangedSchemas { schemas, new_side }
    }

    /// Without a recogniser, the schemas must carry the names of their types already.
    pub fn recognise(&mut self) {
        let Some(recognise) = self.new_side.recogniser else { return };
        for schema in &mut self.schemas {
            recognise(&mut schema.new, &schema.paths);
        }
    }

    /// Says of each change whether it is upstream's, and whether it is a new field of an upstream type.
    pub fn attribute(&self, changes: &mut [Change]) {
        for change in changes.iter_mut() {
            change.new_field = self.field_of(change).and_then(|field| self.as_new_field(&field, change)).map(Box::new);
        }
        // The built-in types say nothing of what a field was in an older Kubernetes.
        let was_older = changes.iter().any(|change| self.adds_lasting_field(change));
        for change in changes {
            change.upstream = self.field_of(change).and_then(|field| self.upstream_type(&field, change, was_older));
        }
    }

    /// A type as each built-in version has it, the oldest first.
    fn versions_of(&self, type_name: &str) -> impl Iterator<Item = &'static Schema> + Clone {
        let built_in = self.new_side.built_in;
        Kubernetes::all().filter_map(move |version| built_in(type_name, version))
    }

    /// Whether the change adds a field that every built-in version of its type has.
    fn adds_lasting_field(&self, change: &Change) -> bool {
        let name = change.path.as_ref().and_then(|path| path.0.last()?.field());
        let Some((field, name)) = change.new_field.as_ref().zip(name) else { return false };
        let mut versions = self.versions_of(&field.type_name).peekable();
        versions.peek().is_some() && versions.all(|schema| schema.properties.contains_key(name))
    }

    fn field_of<'c>(&'c self, change: &'c Change) -> Option<Field<'c>> {
        let (schema, path) = self.schemas.iter().find_map(|it| Some((it, path_in(it.version, change)?)))?;
        let (to_parent, steps) = path.0.split_at(path.last_field()?.0);
        let parent = schema.new.descend(to_parent)?;
        let parent_type = parent.origin.named.as_deref()?;
        Some(Field { old_parent: schema.old.descend(to_parent)?, parent, parent_type, steps, name: steps[0].field()? })
    }

    fn as_new_field(&self, field: &Field, change: &Change) -> Option<NewField> {
        if !matches!(change.cause, Rule::FieldAdded | Rule::FieldAddedWithDefault | Rule::HiddenFieldAdded)
            || field.was_known()
        {
            return None;
        }
        let (owner, go_name) = field.parent_type.owner_of(field.name).filter(|(owner, _)| owner.is_upstream())?;
        let origin = &field.parent.origin;
        let exposure = match field.parent.properties.get(field.name) {
            Some(declared) if declared.is_forbidden() => return None,
            Some(_) => Exposure::Exposed,
            None if field.parent.preserves_unknown_fields() => Exposure::Unchecked,
            None => Exposure::Hidden,
        };
        let is_sibling =
            |name: &Text| field.parent_type.owner_of(name).is_some_and(|(other, _)| other.name == owner.name);
        let hidden =
            origin.find_hidden(field.name).or_else(|| origin.hidden.iter().find(|hidden| is_sibling(&hidden.name)));
        // In a snapshot, a hidden field has only the snapshot's line.
        let line = if self.new_side.is_generated() { hidden.map(|hidden| hidden.by.clone()) } else { None };
        Some(NewField { type_name: owner.name.clone(), go_name: go_name.clone(), exposure, line })
    }

    fn upstream_type(&self, field: &Field, change: &Change, was_older: bool) -> Option<Text> {
        let owner = field.parent_type.owner_of(field.name).map(|(owner, _)| owner);
        let declaring = owner.unwrap_or(field.parent_type);
        if !declaring.is_upstream() {
            return None;
        }
        let is_upstreams = match field.parent.descend(field.steps) {
            None => field.is_gone_upstream(owner, self.new_side.built_in),
            Some(node) => {
                let is_about_parent =
                    matches!(change.rule, Rule::RequiredAdded | Rule::RequiredAlwaysSet | Rule::RequiredRemoved);
                let is_overridden =
                    node.origin.has_edited_checks() || (is_about_parent && field.parent.origin.has_edited_checks());
                let is_as_upstream = |parent| {
                    !change.rule.breaks()
                        || field.is_as_in_some_version(parent, self.versions_of(&declaring.name), change)
                };
                owner.is_some()
                    && !is_overridden
                    && !matches!(change.rule, Rule::FieldConstrained | Rule::FieldForbidden)
                    && field.old_parent.origin.find_hidden(field.name).is_none()
                    && (was_older || is_as_upstream(field.old_parent))
                    && (self.new_side.is_generated() || is_as_upstream(field.parent))
            }
        };
        is_upstreams.then(|| declaring.name.clone())
    }
}

impl Field<'_> {
    /// Whether the old schema declared it, or hid it.
    fn was_known(&self) -> bool {
        self.old_parent.properties.contains_key(self.name) || self.old_parent.origin.find_hidden(self.name).is_some()
    }

    /// A type that was recognised has the fields of all versions, so it is the newest that tells whether one is gone.
    fn is_gone_upstream(&self, owner: Option<&NamedType>, built_in: BuiltIn) -> bool {
        let is_in_newest = |owner: &NamedType| {
            built_in(&owner.name, Kubernetes::default()).is_none_or(|newest| newest.properties.contains_key(self.name))
        };
        self.parent.origin.find_hidden(self.name).is_none() && !owner.is_some_and(is_in_newest)
    }

    /// Whether `parent` has the field as one of the `versions` of its type does, in all that the change is about. One that
    /// no built-in version has cannot be said to differ.
    fn is_as_in_some_version(
        &self,
        parent: &Schema,
        mut versions: impl Iterator<Item = &'static Schema> + Clone,
        change: &Change,
    ) -> bool {
        let Some(ours) = parent.descend(self.steps) else { return true };
        let changed = [&change.values.old, &change.values.new].into_iter().filter_map(|values| values.as_object());
        let keywords: Vec<&str> = changed.flat_map(|values| values.keys()).map(String::as_str).collect();
        let is_alike = |upstream: &Schema| {
            let is_required_alike = parent.required.contains(self.name) == upstream.required.contains(self.name);
            upstream.descend(self.steps).is_some_and(|theirs| {
                Values::of_keywords(&keywords, ours, theirs) == Values::default()
                    && (is_required_alike || change.rule != Rule::RequiredAdded)
            })
        };
        !versions.clone().any(|upstream| upstream.properties.contains_key(self.name)) || versions.any(is_alike)
    }
}

/// The path of a change to the schema of this version.
fn path_in<'a>(version: &str, change: &'a Change) -> Option<&'a SchemaPath> {
    let is_of_its_schema = change.version.as_deref() == Some(version) && change.rule.is_of_a_schema();
    if is_of_its_schema { change.path.as_ref() } else { None }
}
