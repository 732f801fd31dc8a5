//! What a check of some manifests would pass over in silence, although it looks like ours.

use rustc_hash::FxHashMap;

use super::manifest::Manifest;
use crate::crd::Crd;
use crate::text::code;
use crate::text::diagnostic::Diagnostic;
use crate::text::yaml::Node;

/// The kinds of Kubernetes' core group, whose `apiVersion` is a bare `v1`. A CRD may use such a kind too.
const CORE_KINDS: [&str; 17] = [
    "Binding",
    "ComponentStatus",
    "ConfigMap",
    "Endpoints",
    "Event",
    "LimitRange",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Pod",
    "PodTemplate",
    "ReplicationController",
    "ResourceQuota",
    "Secret",
    "Service",
    "ServiceAccount",
];

/// The resources that have a kind of `crds` but cannot be matched to it, and the text that kubectl cannot read.
pub fn among<'a>(
    crds: impl IntoIterator<Item = &'a Crd>,
    manifests: impl IntoIterator<Item = &'a Manifest>,
) -> Vec<Diagnostic> {
    let mut by_kind: FxHashMap<&str, Vec<&Crd>> = FxHashMap::default();
    for crd in crds.into_iter().filter(|crd| !crd.kind().is_empty()) {
        by_kind.entry(crd.kind()).or_default().push(crd);
    }
    let mut found = Vec::new();
    for manifest in manifests {
        found.extend(manifest.obstacles_to_kubectl());
        for resource in manifest.resources() {
            if let Some(crds) = resource.get("kind").and_then(Node::as_str).and_then(|kind| by_kind.get(kind)) {
                found.extend(without_group(resource, crds, manifest));
            }
        }
        for object in manifest.unread_objects() {
            let crds = by_kind.get(object.kind).map_or(&[][..], Vec::as_slice);
            if crds.iter().any(|crd| object.may_be_of_group(crd.group())) {
                let message = format!("this {} is in a Helm template, and is not checked", object.kind);
                let warning = Diagnostic::of(code::TEMPLATE_NOT_CHECKED, message);
                let help = "render it first: helm template CHART | crdforge validate CRDS -";
                found.push(warning.at(manifest.source.span(object.range)).help(help));
            }
        }
    }
    found
}

/// `crds` are those that define the resource's kind.
fn without_group(resource: &Node, crds: &[&Crd], manifest: &Manifest) -> Option<Diagnostic> {
    let kind = crds[0].kind();
    let problem = match resource.get("apiVersion").and_then(Node::as_str) {
        None | Some("") => "has no apiVersion".to_owned(),
        // A group without a version is matched to its CRD, and refused there.
        Some(written) if written.contains('/') || crds.iter().any(|crd| crd.group() == written) => return None,
        Some("v1") if CORE_KINDS.contains(&kind) => return None,
        Some(written) => format!("has the apiVersion `{written}`, which lacks the group"),
    };
    // A chart's values may have a key `kind`, but do not have these beside it.
    resource.get("metadata").or(resource.get("spec"))?;
    let version = crds[0].versions().find(|version| version.is_served()).map_or("VERSION", |version| version.name);
    let warning = Diagnostic::of(code::RESOURCE_WITHOUT_GROUP, format!("this {kind} {problem}, and is not checked"));
    let place = resource.get("apiVersion").filter(|node| !node.is_null()).or(resource.get("kind"))?;
    let help = format!("write `apiVersion: {}/{version}`", crds[0].group());
    Some(warning.at(manifest.source.span(place.range())).help(help))
}
