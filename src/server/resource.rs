//! What becomes of a custom resource when it is created.

use serde_json::Value;

use super::cel::Subject;
use super::field::{Field, Problems, ValuePath, shown};
use super::formats::name;
use super::{Outcome, coerce, extensions, metadata, value};
use crate::crd::schema::Schema;
use crate::crd::{Crd, Version};
use crate::text::diagnostic::Diagnostic;

pub fn check(mut resource: Value, crd: &Crd, version_name: &str) -> Problems {
    let (mut problems, root) = (Problems::default(), ValuePath::default());
    let served = || crd.versions().filter(|version| version.is_served());
    let Some(version) = served().find(|version| version.name == version_name) else {
        let names: Vec<&str> = served().map(|version| version.name).collect();
        let help = format!("it serves {}", if names.is_empty() { "none".to_owned() } else { names.join(", ") });
        let finding = Diagnostic::finding(format!("{} does not serve the version `{version_name}`", crd.name()));
        problems.add(&root.key("apiVersion"), Outcome::Refused, finding.help(help));
        return problems;
    };
    let Some(schema) = version.schema else { return problems };
    let subresources = &version.entry["subresources"];
    let has_own_status = subresources["status"].is_object();

    coerce::prune(&mut resource, schema, true, &root, &mut problems);
    coerce::drop_nulls(&mut resource, schema);
    coerce::settle_metadata(&mut resource, schema, true, &root, &mut problems);
    if has_own_status {
        drop_status(&mut resource, &mut problems);
    }
    check_storage(&resource, crd, &version, &mut problems);
    if let Err(error) = coerce::fill_defaults(&mut resource, schema) {
        problems.add(&root, Outcome::Warning, error);
        return problems;
    }
    if let Some(fields) = resource.as_object_mut().filter(|_| has_own_status) {
        fields.shift_remove("status");
    }
    generate_name(&mut resource);
    judge(&Field::root(&resource), crd, schema, &subresources["scale"], &mut problems);
    problems
}

fn judge(resource: &Field, crd: &Crd, schema: &Schema, scale: &Value, problems: &mut Problems) {
    check_identity(&resource.get("metadata"), crd.is_namespaced(), problems);
    value::check(resource, schema, Subject::Resource, problems);
    check_scale(resource, scale, problems);
    extensions::check_embedded(resource, schema, false, problems);
    extensions::check_list_types(resource, schema, problems);
    if !problems.refuses() {
        extensions::check_rules(resource, schema, true, Subject::Resource, problems);
    }
}

/// A status with nothing in it is no loss, nor is one that a server wrote into an exported resource.
fn drop_status(resource: &mut Value, problems: &mut Problems) {
    fn holds_data(value: &Value) -> bool {
        value.as_object().map_or(!metadata::is_empty(value), |fields| fields.values().any(holds_data))
    }
    let status = resource.as_object_mut().and_then(|fields| fields.shift_remove("status"));
    if status.as_ref().is_some_and(holds_data) && resource["metadata"].get("resourceVersion").is_none() {
        let finding = Diagnostic::finding("the status is a subresource, which creating or applying does not write");
        let help = "leave it out, or write it with `kubectl apply --server-side --subresource=status`";
        problems.add(&ValuePath::default().key("status"), Outcome::Pruned, finding.help(help));
    }
}

/// Without a webhook the resource is stored as it is, less what the storage version does not know.
fn check_storage(resource: &Value, crd: &Crd, version: &Version, problems: &mut Problems) {
    let is_converted = crd.has_conversion_webhook();
    let storage = crd.versions().find(|storage| storage.is_storage());
    let Some(Version { name, schema: Some(schema), .. }) = storage else { return };
    if is_converted || name == version.name {
        return;
    }
    let before = problems.0.len();
    coerce::prune(&mut resource.clone(), schema, true, &ValuePath::default(), problems);
    for problem in &mut problems.0[before..] {
        problem.diagnostic.message =
            format!("the storage version {name} has no such field, and no webhook converts it");
    }
}

/// The server adds five characters to at most 58 of the prefix.
fn generate_name(resource: &mut Value) {
    if let Some(Value::Object(metadata)) = resource.get_mut("metadata")
        && let Some(prefix) = metadata.get("generateName").and_then(Value::as_str)
    {
        let name: String = prefix.chars().take(58).chain("bcdfg".chars()).collect();
        metadata.entry("name").or_insert(name.into());
    }
}

/// The client supplies a missing namespace, and the server clears a needless one.
fn check_identity(metadata: &Field, is_namespaced: bool, problems: &mut Problems) {
    problems.require_name(&metadata.get("name"), name::SUBDOMAIN);
    let (prefix, namespace) = (metadata.get("generateName"), metadata.get("namespace"));
    // To allow for the hyphen that ends a prefix, the server puts a letter in place of the last two characters.
    let stem = prefix.text().strip_suffix('-').and_then(|stem| stem.get(..stem.len().checked_sub(1)?));
    if prefix.is_set() && !stem.is_some_and(|stem| (name::SUBDOMAIN.accepts)(&format!("{stem}a"))) {
        problems.require_name(&prefix, name::SUBDOMAIN);
    }
    if is_namespaced && namespace.is_set() {
        problems.require_name(&namespace, name::LABEL);
    }
    metadata::check(metadata, problems);
}

fn check_scale(resource: &Field, scale: &Value, problems: &mut Problems) {
    let is_count: fn(&Value) -> bool =
        |value| value.as_i64().is_some_and(|count| (0..=i32::MAX.into()).contains(&count));
    let count = (is_count, "a count from 0 to 2147483647");
    let selector = (Value::is_string as fn(&Value) -> bool, "a string");
    for (key, (fits, wanted)) in
        [("specReplicasPath", count), ("statusReplicasPath", count), ("labelSelectorPath", selector)]
    {
        let Some(path) = scale[key].as_str().and_then(|path| path.strip_prefix('.')) else { continue };
        let mut field = resource.clone();
        let reached = path.split('.').all(|step| {
            if field.is_set() && !field.value.is_object() {
                problems.refuse(&field, format!("the scale subresource needs an object here, to reach .{path}"));
            }
            let is_present = field.value.get(step).is_some();
            field = field.get(step);
            is_present
        });
        if reached && !fits(field.value) {
            problems.refuse(&field, format!("the scale subresource needs {wanted}, not {}", shown(field.value)));
        }
    }
}
