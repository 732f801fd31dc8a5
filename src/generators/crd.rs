//! The `crd` generator: a whole manifest for each kind.

use std::sync::Arc;

use serde_json::json;

use super::kinds::{Api, Kind};
use super::plural::plural;
use crate::crd::schema::Schema;
use crate::crd::{self, Crd};
use crate::text::code;
use crate::text::diagnostic::Diagnostic;
use crate::types::compat::{Release, Switch};
use crate::types::marker::Target;

impl Api<'_, '_> {
    pub fn crds(&mut self) -> Vec<Crd> {
        let kinds = self.kinds();
        // After an error, such as a module that is not downloaded, the kinds may only be hidden.
        if kinds.is_empty() && !self.diagnostics.has_errors() {
            let help = "a kind embeds metav1.TypeMeta and metav1.ObjectMeta; does the path need /... at its end?";
            self.diagnostics.report(Diagnostic::of(code::NO_KINDS, "found no kinds in these packages").help(help));
        }
        kinds.iter().map(|kind| self.crd(kind)).collect()
    }

    /// As `Parser.NeedCRDFor` in controller-tools' pkg/crd/spec.go.
    fn crd(&mut self, kind: &Kind) -> Crd {
        let name = kind.declaration.name();
        let span = kind.declaration.span();
        if kind.group.is_empty() {
            let message = format!("the package of {name} has no API group, so its CRD is of no use");
            let help = "add `// +groupName=example.com` above a package clause, or `// +kubebuilder:skip`";
            self.diagnostics.report(Diagnostic::of(code::KIND_WITHOUT_GROUP, message).at(span.clone()).help(help));
        }
        let mut versions = self.versions(kind);
        let release = self.settings.go.release;
        let mut crd = Crd::of_kind(&kind.group, name, &plural(name, release));
        let mut skipped = Vec::new();
        for (version_name, declaration) in &versions {
            let version = crd.add_version(version_name);
            crd.place(format!("/spec/versions/{version}"), declaration.span());
            let markers = self.types.markers_of(declaration);
            // The markers of a skipped version still name the resource and set its scope.
            for marker in &markers {
                self.diagnostics.report_err(marker.apply_to_crd(&mut crd, version, Target::Type));
            }
            if markers.iter().any(|marker| marker.is("kubebuilder:skipversion")) {
                skipped.push(version);
            } else if !self.is_resource(declaration) {
                let message =
                    format!("this {name} is no resource, but by its name it becomes the version {version_name} of one");
                let warning = Diagnostic::of(code::PLAIN_TYPE_AS_VERSION, message).at(declaration.span());
                let help = "rename it, or mark it +kubebuilder:skipversion";
                self.diagnostics.report(warning.related(span.clone(), "this is the kind").help(help));
            }
        }
        for version in skipped.into_iter().rev() {
            crd.remove_version(version);
            versions.remove(version);
        }
        match versions.len() {
            0 => crd = husk(),
            1 => crd.set_storage_version(0),
            _ => {}
        }
        let is_served = crd.versions().any(|version| version.is_served());
        if self.settings.has_stamp {
            crd.stamp(&release.stamp());
        }
        add_zero_values(&mut crd, release);
        crd.place("", span.clone());
        for (version, (_, declaration)) in versions.iter().enumerate() {
            self.fill(&mut crd, version, declaration);
        }
        if !release.has(Switch::EmptyBracesAreAMap) {
            for schema in crd.schemas_mut() {
                drop_null_values(schema);
            }
        }

        let error =
            |problem: &str, help: &str| Diagnostic::error(format!("{name} {problem}")).at(span.clone()).help(help);
        // This is asked last, because the overrides may choose the storage version.
        if !versions.is_empty() && !crd.versions().any(|version| version.is_storage()) {
            self.diagnostics
                .report(error("has no storage version", "mark one version with +kubebuilder:storageversion"));
        }
        if !versions.is_empty() && !is_served {
            self.diagnostics.report(error("serves no version", "remove +kubebuilder:unservedversion from one"));
        }
        crd
    }
}

/// What controller-gen writes, as `_.yaml`, for a kind whose versions are all skipped. Some projects keep it.
fn husk() -> Crd {
    let spec = json!({ "group": "", "names": { "kind": "", "plural": "" }, "scope": "", "versions": null });
    Crd::new(json!({ "apiVersion": crd::API_VERSION, "kind": crd::KIND, "metadata": {}, "spec": spec }), Vec::new())
}

/// `{}` in an old release's marker is null. `crd` loses such a default or example when it converts the CRD, in
/// `Convert_apiextensions_JSONSchemaProps_To_v1_JSONSchemaProps`. `schemapatch` converts nothing, and keeps it.
fn drop_null_values(schema: &mut Arc<Schema>) {
    // Most schemas have none, and stay shared.
    if !has_null_value(schema) {
        return;
    }
    let schema = Arc::make_mut(schema);
    schema.default.take_if(|value| value.is_null());
    schema.example.take_if(|value| value.is_null());
    for inner in schema.subschemas_mut() {
        drop_null_values(inner);
    }
}

fn has_null_value(schema: &Schema) -> bool {
    let mut below = schema.children().map(|(_, child)| child).chain(schema.branches());
    schema.default.iter().chain(&schema.example).any(|value| value.is_null())
        || below.any(|inner| has_null_value(inner))
}

fn add_zero_values(crd: &mut Crd, release: Release) {
    if !release.has(Switch::NoCreationTimestamp) {
        crd.add_null_creation_timestamp();
    }
    if !release.has(Switch::NoStatus) {
        crd.add_empty_status();
    }
}
