//! Whether a change came with a Kubernetes type, rather than from the CRD's authors.
//!
//! A policy may let such changes pass, so whatever is in doubt is put down to the authors.

use super::rule::Rule;
use crate::crd::schema::{Schema, SchemaPath};
use crate::text::data::Text;

/// The start of the import path of every built-in type.
const UPSTREAM_PREFIX: &str = "k8s.io/";

/// The upstream struct that declares the field at `path`. `root` is the new schema, whose nodes carry the
/// names of their types.
pub fn declaring_type(root: &Schema, path: &SchemaPath, rule: Rule) -> Option<Text> {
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
