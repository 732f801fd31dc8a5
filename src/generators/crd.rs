//! The `crd` generator: a whole manifest for each kind.

use serde_json::{Value, json};

use super::kinds::{Api, Kind};
use super::plural::plural;
use crate::crd::{self, Crd, STAMP};
use crate::text::diagnostic::Diagnostic;
use crate::types::compat::{Release, Switch};

impl Api<'_, '_> {
    pub fn crds(&mut self) -> Vec<Crd> {
        let kinds = self.kinds();
        if kinds.is_empty() {
            let warning = Diagnostic::warning("found no kinds in these packages");
            self.diagnostics.report(
                warning
                    .help("a kind embeds metav1.TypeMeta and metav1.ObjectMeta; does the path need /... at its end?"),
            );
        }
        kinds.iter().map(|kind| self.crd(kind)).collect()
    }

    fn crd(&mut self, kind: &Kind) -> Crd {
        let (name, span) = (kind.declaration.name(), kind.declaration.span());
        if kind.group.is_empty() {
            let warning =
                Diagnostic::warning(format!("the package of {name} has no API group, so its CRD is of no use"))
                    .at(span.clone());
            self.diagnostics.report(
                warning.help("add `// +groupName=example.com` above a package clause, or `// +kubebuilder:skip`"),
            );
        }
        let mut versions = self.versions(kind);
        let markers: Vec<_> = versions.iter().map(|(_, declaration)| self.types.markers_of(declaration)).collect();
        let entries: Vec<Value> =
            versions.iter().map(|(name, _)| json!({ "name": name, "served": true, "storage": false })).collect();
        let mut document = json!({
            "apiVersion": crd::API_VERSION,
            "kind": crd::KIND,
            "metadata": {},
            "spec": {
                "group": kind.group,
                "names": { "kind": name, "listKind": format!("{name}List"), "plural": plural(name, self.settings.go.release), "singular": name.to_lowercase() },
                "scope": "Namespaced",
                "versions": entries,
            },
        });
        for (version, marker) in markers
            .iter()
            .enumerate()
            .flat_map(|(version, markers)| markers.iter().map(move |marker| (version, marker)))
        {
            self.keep(marker.apply_to_crd(&mut document, version));
        }
        let mut entries = document["spec"]["versions"].take().as_array_mut().map(std::mem::take).unwrap_or_default();
        for skipped in
            (0..markers.len()).rev().filter(|at| markers[*at].iter().any(|marker| marker.is("kubebuilder:skipversion")))
        {
            entries.remove(skipped);
            versions.remove(skipped);
        }
        let fault =
            |problem: &str, help: &str| Diagnostic::error(format!("{name} {problem}")).at(span.clone()).help(help);
        match entries.as_mut_slice() {
            [only] => only["storage"] = json!(true),
            several if !several.is_empty() && several.iter().all(|entry| entry["storage"] != true) => {
                self.diagnostics
                    .report(fault("has no storage version", "mark one version with +kubebuilder:storageversion"));
            }
            _ => {}
        }
        if !entries.is_empty() && entries.iter().all(|entry| entry["served"] != true) {
            self.diagnostics.report(fault("serves no version", "remove +kubebuilder:unservedversion from one"));
        }
        if entries.is_empty() {
            // controller-gen writes this husk, as `_.yaml`, and some projects keep it.
            document["metadata"] = json!({});
            document["spec"] =
                json!({ "group": "", "names": { "kind": "", "plural": "" }, "scope": "", "versions": null });
        } else {
            document["spec"]["versions"] = entries.into();
            let plural = document["spec"]["names"]["plural"].as_str().unwrap_or_default();
            document["metadata"]["name"] = format!("{plural}.{}", kind.group).into();
        }
        stamp(&mut document, self.settings.go.release);
        let mut crd = Crd::new(document, vec![None; versions.len()]);
        crd.place("", span);
        for (version, (_, declaration)) in versions.iter().enumerate() {
            crd.place(format!("/spec/versions/{version}"), declaration.span());
            self.fill(&mut crd, version, declaration);
        }
        crd
    }
}

fn stamp(document: &mut Value, release: Release) {
    document["metadata"]["annotations"][STAMP] = release.stamp().into();
    if !release.has(Switch::NoCreationTimestamp) {
        document["metadata"]["creationTimestamp"] = Value::Null;
    }
    if !release.has(Switch::CompactDocuments) {
        document["status"] =
            json!({ "acceptedNames": { "kind": "", "plural": "" }, "conditions": [], "storedVersions": [] });
    }
}
