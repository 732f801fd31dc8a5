//! Which schemas are Kubernetes' own types as they are, and where Kubernetes documents those.

use super::markdown;
use crate::crd::Kubernetes;
use crate::crd::schema::{Member, Schema};
use crate::types::upstream::{self, Outlines};

const QUANTITY: &str = "k8s.io/apimachinery/pkg/api/resource.Quantity";

/// The packages whose API group has `.k8s.io` in it, with that group as the reference's anchors spell it. Any other
/// package goes by its own name.
const GROUPS: [(&str, &str); 5] = [
    ("admissionregistration", "admissionregistration-k8s-io"),
    ("networking", "networking-k8s-io"),
    ("rbac", "rbac-authorization-k8s-io"),
    ("scheduling", "scheduling-k8s-io"),
    ("storage", "storage-k8s-io"),
];

pub fn is_upstream(type_name: &str) -> bool {
    type_name.starts_with("k8s.io/api/") || type_name.starts_with("k8s.io/apimachinery/")
}

pub fn is_quantity(schema: &Schema) -> bool {
    schema.origin.type_name() == Some(QUANTITY)
}

/// A link to the Kubernetes reference, if that says all there is to say about the schema's fields.
pub fn link_for(schema: &Schema, kubernetes: Kubernetes) -> Option<String> {
    if is_quantity(schema) {
        return Some(link("Quantity", "quantity-resource-core", kubernetes));
    }
    let name = schema.origin.type_name().filter(|name| upstream::is_in_openapi(name))?;
    if schema.properties.is_empty() || !is_untouched(schema) {
        return None;
    }
    link_to_type(name, kubernetes)
}

/// `name` is a canonical name such as `k8s.io/api/core/v1.PodSpec`.
pub fn link_to_type(name: &str, kubernetes: Kubernetes) -> Option<String> {
    let (package, rest) = upstream::brief_name(name).split_once('/')?;
    let (version, short_name) = rest.split_once('.')?;
    let group = GROUPS.iter().find(|(known, _)| *known == package).map_or(package, |(_, group)| group);
    Some(link(short_name, &format!("{}-{version}-{group}", short_name.to_lowercase()), kubernetes))
}

fn link(text: &str, anchor: &str, kubernetes: Kubernetes) -> String {
    let text = markdown::escaped(text);
    format!("[{text}](https://kubernetes.io/docs/reference/generated/kubernetes-api/v{kubernetes}/#{anchor})")
}

/// Whether nothing within the schema was hidden, added or changed. What was done to the schema itself, such as a
/// new description, shows in the row of its field.
fn is_untouched(schema: &Schema) -> bool {
    schema.origin.hidden.is_empty()
        && has_upstream_fields(schema)
        && schema.children().all(|(_, child)| child.origin.edits.is_empty() && is_untouched(child))
}

/// A finished CRD may have been masked before it came here, so no edit tells of it. It may also be of any version,
/// so only the fields that every version has can be missed.
fn has_upstream_fields(schema: &Schema) -> bool {
    if schema.properties.is_empty() {
        return true;
    }
    let Some(named) = schema.origin.named.as_deref() else { return true };
    let outlines = Outlines::of(None);
    let Some(outline) = outlines.find(&named.name) else { return true };
    let declared: Vec<_> = named.fields().iter().flat_map(Member::json_names).collect();
    let sharing = outlines.sharing(schema.properties.keys().map(|name| name.as_str()));
    let lasting = sharing.iter().find(|(other, ..)| other.name == outline.name).map_or(0, |(.., lasting)| *lasting);
    lasting == outline.lasting && schema.properties.keys().all(|name| declared.contains(&name))
}
