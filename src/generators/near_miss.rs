//! RBAC and webhook markers that just miss a resource: a singular for the plural, or a group that is nearly right.
//!
//! A group that is not near a known one may be anybody's, and nothing is said of it.

use std::collections::BTreeMap;

use super::document::strings;
use super::{plural, rbac, webhook};
use crate::crd::{Crd, Version};
use crate::text::code;
use crate::text::diagnostic::Diagnostic;
use crate::types::compat::Release;
use crate::types::go::Program;
use crate::types::marker::Marker;

/// The groups of Kubernetes that operators use, with their resources.
const BUILT_IN: [(&str, &str); 16] = [
    (
        "core",
        "bindings componentstatuses configmaps endpoints events limitranges namespaces nodes persistentvolumeclaims \
         persistentvolumes pods podtemplates replicationcontrollers resourcequotas secrets serviceaccounts services",
    ),
    (
        "admissionregistration.k8s.io",
        "mutatingadmissionpolicies mutatingadmissionpolicybindings mutatingwebhookconfigurations validatingadmissionpolicies \
         validatingadmissionpolicybindings validatingwebhookconfigurations",
    ),
    ("apiextensions.k8s.io", "customresourcedefinitions"),
    ("apps", "controllerrevisions daemonsets deployments replicasets statefulsets"),
    ("authentication.k8s.io", "selfsubjectreviews tokenreviews"),
    (
        "authorization.k8s.io",
        "localsubjectaccessreviews selfsubjectaccessreviews selfsubjectrulesreviews subjectaccessreviews",
    ),
    ("autoscaling", "horizontalpodautoscalers"),
    ("batch", "cronjobs jobs"),
    ("coordination.k8s.io", "leasecandidates leases"),
    ("discovery.k8s.io", "endpointslices"),
    ("events.k8s.io", "events"),
    ("networking.k8s.io", "ingressclasses ingresses ipaddresses networkpolicies servicecidrs"),
    ("policy", "poddisruptionbudgets podsecuritypolicies"),
    ("rbac.authorization.k8s.io", "clusterrolebindings clusterroles rolebindings roles"),
    ("scheduling.k8s.io", "priorityclasses"),
    (
        "storage.k8s.io",
        "csidrivers csinodes csistoragecapacities storageclasses volumeattachments volumeattributesclasses",
    ),
];

/// By group and plural, each with its CRD if it is the project's.
struct Known<'a>(BTreeMap<&'a str, BTreeMap<&'a str, Option<&'a Crd>>>);

/// What is wrong, and the way out.
type Miss = (String, String);

pub fn near_misses(program: &Program, release: Release, crds: &[Crd]) -> Vec<Diagnostic> {
    let mut known =
        Known(BUILT_IN.iter().map(|(group, all)| (*group, all.split(' ').map(|it| (it, None)).collect())).collect());
    for crd in crds {
        known.0.entry(crd.group()).or_default().insert(crd.plural(), Some(crd));
    }

    let mut findings = Vec::new();
    for root in &program.roots {
        let markers = root.package.markers(&[rbac::MARKERS[0], webhook::HOOK], release, |_| true);
        for marker in markers.iter().flatten() {
            let (code, harm) = match marker.is(webhook::HOOK) {
                true => (code::WEBHOOK_NEAR_MISS, "the server never calls this webhook for it"),
                false => (code::RBAC_NEAR_MISS, "this marker does not grant it"),
            };
            for (resource, (miss, help)) in known.misses(marker) {
                let finding = Diagnostic::of(code, format!("{miss}, so {harm}")).at(marker.span.clone()).help(help);
                findings.push(finding.about(&resource, "."));
            }
        }
    }
    findings
}

impl Known<'_> {
    /// Each as `RESOURCE.GROUP`, which an allowance can name as its `crd`. One marker may name several groups and the
    /// resources of them all.
    fn misses(&self, marker: &Marker) -> Vec<(String, Miss)> {
        let groups: Vec<&str> =
            strings(&marker.value["groups"]).map(|group| if group.is_empty() { "core" } else { group }).collect();
        let mut misses = Vec::new();
        for written in strings(&marker.value["resources"]) {
            let resource = written.split('/').next().unwrap_or_default();
            let miss = match groups.iter().find_map(|group| self.0.get(group)?.get(resource)) {
                Some(Some(crd)) => version_miss(marker, crd),
                Some(None) => None,
                None => self.name_miss(&groups, resource, marker),
            };
            misses.extend(miss.map(|miss| (format!("{resource}.{}", groups[0]), miss)));
        }
        misses
    }

    fn name_miss(&self, groups: &[&str], resource: &str, marker: &Marker) -> Option<Miss> {
        let mut meant_groups = Vec::new();
        for group in groups {
            let near =
                || self.0.keys().find(|known| is_near_group(group, known) && self.0[*known].contains_key(resource));
            meant_groups.push(*self.0.get_key_value(group).map(|(known, _)| known).or_else(near)?);
        }
        let group = groups.first()?;
        let wrong = format!("the group {group} has no resource `{resource}`");

        let mut plurals = meant_groups.iter().flat_map(|group| self.0[group].keys());
        if let Some(meant) = plurals.find(|known| **known != resource && is_near_plural(resource, known))
            && meant_groups.iter().all(|group| !self.0[group].contains_key(resource))
        {
            if strings(&marker.value["resources"]).any(|written| written == *meant) {
                return Some((wrong, format!("delete it; the marker has `{meant}` already")));
            }
            return Some((wrong, format!("write `{meant}`, the plural in lower case")));
        }
        // A group of the project may have more CRDs elsewhere, and so only its own names count against it.
        let is_built_in = |group: &&str| BUILT_IN.iter().any(|(known, _)| known == group);
        let owners = if meant_groups.iter().all(is_built_in) { self.0.keys().copied().collect() } else { meant_groups };
        let owner = owners.iter().find(|group| self.0[*group].contains_key(resource))?;
        Some((wrong, format!("write `groups={owner}`")))
    }
}

fn version_miss(marker: &Marker, crd: &Crd) -> Option<Miss> {
    let served: Vec<&str> = crd.versions().filter(Version::is_served).map(|version| version.name).collect();
    let named: Vec<&str> = strings(&marker.value["versions"]).collect();
    if named.is_empty() || named.iter().any(|version| *version == "*" || served.contains(version)) {
        return None;
    }
    Some((
        format!("{} does not serve {}", crd.name(), named.join(" or ")),
        format!("write `versions={}`", served.join(";")),
    ))
}

/// A singular, a kind, or a slip of one letter.
fn is_near_plural(written: &str, known: &str) -> bool {
    let lower = written.to_lowercase();
    lower == known
        || plural(&lower, Release::NEWEST) == known
        || (known.len() > 4 && strsim::osa_distance(&lower, known) == 1)
}

/// With a version, cut short, in another top-level domain, or with a slip of one letter.
fn is_near_group(written: &str, known: &str) -> bool {
    let stem = |group: &str| group.rsplit_once('.').map(|(stem, _)| stem.to_owned());
    written.split('/').next() == Some(known)
        || (known == "core" && written == "v1")
        || known.strip_prefix(written).is_some_and(|rest| rest.starts_with('.'))
        || (stem(written).is_some() && stem(written) == stem(known))
        || strsim::osa_distance(&written.to_lowercase(), known) <= 1
}
