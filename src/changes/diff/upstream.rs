//! Whether a change came with a Kubernetes type, rather than from the CRD's authors.
//!
//! A policy may let such changes pass, so whatever is in doubt is put down to the authors.

use std::sync::Arc;

use super::change::Change;
use super::rule::Rule;
use super::side::Recogniser;
use crate::crd::Crd;
use crate::crd::schema::{Schema, SchemaPath};
use crate::text::data::Text;

/// The start of the import path of every built-in type.
const UPSTREAM_PREFIX: &str = "k8s.io/";

/// The new schemas of the versions in which a schema changed.
pub struct ChangedSchemas<'a>(Vec<ChangedSchema<'a>>);

struct ChangedSchema<'a> {
    version: &'a str,
    root: Arc<Schema>,
    paths: Vec<SchemaPath>,
}

impl<'a> ChangedSchemas<'a> {
    pub fn of(new: &'a Crd, changes: &[Change]) -> ChangedSchemas<'a> {
        let mut schemas = Vec::new();
        for version in new.versions() {
            let paths: Vec<SchemaPath> =
                changes.iter().filter_map(|change| path_in(version.name, change)).cloned().collect();
            if let Some(root) = version.schema.filter(|_| !paths.is_empty()) {
                schemas.push(ChangedSchema { version: version.name, root: Arc::clone(root), paths });
            }
        }
        ChangedSchemas(schemas)
    }

    /// Without a recogniser, the schemas must carry the names of their types already.
    pub fn recognise(&mut self, recogniser: Option<Recogniser>) {
        let Some(recognise) = recogniser else { return };
        for schema in &mut self.0 {
            recognise(&mut schema.root, &schema.paths);
        }
    }

    pub fn upstream_type_of(&self, change: &Change) -> Option<Text> {
        self.0.iter().find_map(|schema| declaring_type(&schema.root, path_in(schema.version, change)?, change.rule))
    }
}

/// The path of a change to the schema of this version.
fn path_in<'a>(version: &str, change: &'a Change) -> Option<&'a SchemaPath> {
    change.path.as_ref().filter(|_| change.version.as_deref() == Some(version) && change.rule.is_of_a_schema())
}

/// The upstream struct that declares the field at `path`. `root` is the new schema, whose nodes carry the
/// names of their types.
fn declaring_type(root: &Schema, path: &SchemaPath, rule: Rule) -> Option<Text> {
    // The items of a list and the values of a map belong to the field that holds them.
    let last_field = path.0.iter().rposition(Option::is_some)?;
    let name = path.0[last_field].as_ref()?;
    let parent = descend(root, &path.0[..last_field])?;
    let named = parent.origin.named.as_deref()?;
    let owner = named.owner_of(name).map(|(owner, _)| owner);

    let declaring = match descend(root, &path.0) {
        Some(node) => {
            let is_about_parent = matches!(rule, Rule::RequiredAdded | Rule::RequiredAlwaysSet | Rule::RequiredRemoved);
            let is_overridden = !node.origin.edits.is_empty() || (is_about_parent && !parent.origin.edits.is_empty());
            owner.filter(|_| !is_overridden)?
        }
        None => {
            // A field that the type still has was taken out by a mask.
            let is_masked = owner.is_some() || parent.origin.hidden.iter().any(|hidden| hidden.name == *name);
            Some(named).filter(|_| !is_masked)?
        }
    };
    declaring.name.starts_with(UPSTREAM_PREFIX).then(|| declaring.name.clone())
}

fn descend<'a>(root: &'a Schema, steps: &[Option<Text>]) -> Option<&'a Schema> {
    let mut schema = root;
    for step in steps {
        schema = match step {
            Some(name) => schema.properties.get(name)?,
            None => schema.element()?,
        };
    }
    Some(schema)
}
