//! Applies the markers of a Go type or field to its node in the model.

use super::Marker;
use crate::crd::schema::Type;
use crate::types::compat::Switch;
use crate::types::model::{Node, Shape};

/// `markers` are in the order that `sort` gives. What goes wrong is left on the node as a fault.
/// As `applyMarkers` in controller-tools' pkg/crd/schema.go.
pub fn apply_to_node(markers: &[Marker], node: &mut Node) {
    // Where the type itself failed, every marker would fail after it.
    if !node.keywords.origin.faults.is_empty() {
        return;
    }
    for marker in markers {
        let applied = match &mut node.shape {
            _ if !marker.on_items => marker.apply(&mut node.keywords),
            Shape::List(items) if node.keywords.is(Type::Array) => marker.apply(&mut items.keywords),
            _ => Err(marker.fault("with `items:` needs a list that is spelled out here")),
        };
        if let Err(error) = applied {
            node.keywords.origin.faults.push(error);
        }
    }
    // These two look at what the node refers to, which a marker's own effect cannot see.
    for marker in markers {
        let release = marker.release;
        if marker.is("k8s:required") && release.has(Switch::RequiredIsNotEmpty) {
            forbid_empty(node);
        }
        if marker.is("listType")
            && marker.value == "set"
            && release.has(Switch::AtomicSetItems)
            && !release.has(Switch::PlainSetItems)
            && let Shape::List(items) = &mut node.shape
        {
            items.keywords.map_type = Some("atomic".into());
        }
    }
}

/// As `K8sRequired.ApplyToSchema` in controller-tools' pkg/crd/markers/validation.go.
fn forbid_empty(node: &mut Node) {
    let minimum = match node.keywords.kind {
        Some(Type::String) => &mut node.keywords.min_length,
        Some(Type::Array) => &mut node.keywords.min_items,
        Some(Type::Object) => &mut node.keywords.min_properties,
        // controller-gen takes every other named type for a struct, even a number or an imported string.
        _ if matches!(node.shape, Shape::Named(_)) => &mut node.keywords.min_properties,
        _ => return,
    };
    minimum.get_or_insert(1);
}
