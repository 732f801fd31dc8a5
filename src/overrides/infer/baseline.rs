//! What a pruned CRD would be with its upstream types whole.

use std::sync::Arc;

use crate::crd::Crd;
use crate::crd::Kubernetes;
use crate::crd::schema::Schema;
use crate::types::recognise::{is_reworded, recognise};
use crate::types::upstream::Outlines;

pub fn restored(pruned: &Crd, version: Kubernetes) -> Crd {
    let mut crd = pruned.clone();
    for schema in crd.schemas.iter_mut().flatten() {
        recognise(schema, None, &[]);
        restore(Arc::make_mut(schema), Outlines::of(Some(version)));
    }
    crd
}

/// An outermost upstream type keeps its own keywords, which may come from the user's field.
fn restore(node: &mut Schema, outlines: &Outlines) {
    let mut restored = Vec::new();
    if let Some(named) = node.origin.named.clone() {
        let inlined = named.inlined().filter(|_| named.name.is_empty());
        for outline in inlined.chain([&*named]).filter_map(|named| outlines.find(&named.name)) {
            let upstream = outlines.schema(outline);
            for (name, theirs) in &upstream.properties {
                let whole =
                    node.properties.get(name).map_or_else(|| Arc::clone(theirs), |ours| worded_like(ours, theirs));
                node.properties.insert(name.clone(), whole);
                restored.push(name);
            }
            let lacking: Vec<_> =
                upstream.required.iter().filter(|name| !node.required.contains(name)).cloned().collect();
            for name in lacking {
                node.required.insert(node.required.partition_point(|known| *known < name), name);
            }
        }
    }
    for (_, own) in node.properties.iter_mut().filter(|(name, _)| !restored.contains(name)) {
        restore(Arc::make_mut(own), outlines);
    }
    node.element_mut().into_iter().for_each(|element| restore(Arc::make_mut(element), outlines));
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
