//! What a pruned CRD would be with its upstream types whole.

use std::sync::Arc;

use crate::crd::schema::Schema;
use crate::crd::{Crd, Kubernetes};
use crate::types::recognise::{is_reworded, recognise};
use crate::types::upstream::Outlines;

pub fn restored(pruned: &Crd, version: Kubernetes) -> Crd {
    let mut crd = pruned.clone();
    for schema in crd.schemas_mut() {
        recognise(schema, None, &[]);
        restore(Arc::make_mut(schema), Outlines::of(Some(version)));
    }
    crd
}

/// An outermost upstream type keeps its own keywords, which may come from the user's field.
fn restore(node: &mut Schema, outlines: &Outlines) {
    let mut restored = Vec::new();
    for upstream in upstream_types(node, outlines) {
        for (name, theirs) in &upstream.properties {
            let whole = match node.properties.get(name) {
                Some(ours) => worded_like(ours, theirs),
                None => Arc::clone(theirs),
            };
            node.properties.insert(name.clone(), whole);
            restored.push(name);
        }
        for name in &upstream.required {
            if !node.required.contains(name) {
                node.required.insert(node.required.partition_point(|known| known < name), name.clone());
            }
        }
    }
    for (name, property) in &mut node.properties {
        if !restored.contains(&name) {
            restore(Arc::make_mut(property), outlines);
        }
    }
    if let Some(element) = node.element_mut() {
        restore(Arc::make_mut(element), outlines);
    }
}

/// The upstream type that a node is, or those that it inlines if it is a struct of the user's own.
fn upstream_types<'a>(node: &Schema, outlines: &'a Outlines) -> Vec<&'a Schema> {
    let Some(named) = node.origin.named.as_deref() else { return Vec::new() };
    let types = if named.name.is_empty() { named.inlined().collect() } else { vec![named] };
    types.iter().filter_map(|named| outlines.find(&named.name)).map(|outline| outlines.schema(outline)).collect()
}

/// Upstream's schema, with each description as the CRD has it unless somebody wrote a new one.
/// The built-in descriptions come from one version and are reflowed, so they seldom match exactly.
fn worded_like(ours: &Schema, upstream: &Schema) -> Arc<Schema> {
    let mut whole = upstream.clone();
    if ours.description.is_none() || upstream.description.is_none() || is_reworded(ours, upstream) {
        whole.description.clone_from(&ours.description);
    }
    for (name, theirs) in &mut whole.properties {
        if let Some(ours) = ours.properties.get(name) {
            *theirs = worded_like(ours, theirs);
        }
    }
    if let Some((ours, theirs)) = ours.element().zip(whole.element_mut()) {
        *theirs = worded_like(ours, theirs);
    }
    Arc::new(whole)
}
