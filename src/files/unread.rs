//! Names what may hold an API but is not read, so that none is passed over in silence.

use std::sync::Arc;

use crate::crd::{Crd, KIND};
use crate::text::code;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Source;
use crate::text::yaml::Node;

/// The kinds of other projects from which a controller makes a CRD: Crossplane, kro, Gatekeeper and kcp.
const DEFINING_KINDS: [&str; 4] =
    ["CompositeResourceDefinition", "ResourceGraphDefinition", "ConstraintTemplate", "APIResourceSchema"];

pub fn lfs_pointer(source: &Arc<Source>) -> Option<Diagnostic> {
    if !source.text.starts_with("version https://git-lfs.github.com/spec/") {
        return None;
    }
    let warning = Diagnostic::of(code::LFS_POINTER, format!("{} is a Git LFS pointer, and is not read", source.name));
    Some(warning.at(source.span(0..0)).help("run `git lfs pull`; for a revision, check it out and name its folder"))
}

/// For an object that is not a CRD.
pub fn api_in(object: &Node, source: &Arc<Source>) -> Option<Diagnostic> {
    let kind = object.get("kind")?;
    let name = kind.as_str()?;
    let message = if DEFINING_KINDS.contains(&name) {
        format!("this {name} defines an API, and is not read")
    } else if holds_a_crd(object) {
        format!("this {name} has a CRD inside it, which is not read")
    } else {
        return None;
    };
    let help = "name the CRD that a cluster gets from it, as `kubectl get crd NAME -o yaml` prints it";
    Some(Diagnostic::of(code::API_NOT_READ, message).at(source.span(kind.range())).help(help))
}

/// As an OpenShift Template has in its objects, or a ConfigMap in a string. A patch of a CRD has no `served`.
fn holds_a_crd(node: &Node) -> bool {
    if let Some(text) = node.as_str() {
        return text.contains(KIND) && text.contains("openAPIV3Schema") && text.contains("served");
    }
    (Crd::is_crd(node) && Crd::schema_nodes(node).iter().any(Option::is_some))
        || node.items().iter().any(holds_a_crd)
        || node.entries().iter().any(|entry| holds_a_crd(&entry.value))
}
