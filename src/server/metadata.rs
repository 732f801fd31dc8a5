//! The rules for `metadata`, which CRDs, resources and embedded resources share.

use serde_json::Value;

use super::field::{Field, Problems};
use super::formats::name::{self, Name};
use super::shape::STRINGS;
use super::shape::Shape::{self, Any, Bool, Int64, List, Map, Str, Struct, Time};

/// The most that the keys and values of an object's annotations may total.
pub const ANNOTATION_BYTES: u64 = 256 << 10;

pub const SHAPE: Shape = Struct(&[
    ("name", Str),
    ("generateName", Str),
    ("namespace", Str),
    ("selfLink", Str),
    ("uid", Str),
    ("resourceVersion", Str),
    ("generation", Int64),
    ("creationTimestamp", Time),
    ("deletionTimestamp", Time),
    ("deletionGracePeriodSeconds", Int64),
    ("labels", Map(&Str)),
    ("annotations", Map(&Str)),
    ("ownerReferences", List(&OWNER)),
    ("finalizers", STRINGS),
    ("managedFields", List(&MANAGED_FIELDS)),
]);

const OWNER: Shape = Struct(&[
    ("apiVersion", Str),
    ("kind", Str),
    ("name", Str),
    ("uid", Str),
    ("controller", Bool),
    ("blockOwnerDeletion", Bool),
]);

const MANAGED_FIELDS: Shape = Struct(&[
    ("manager", Str),
    ("operation", Str),
    ("apiVersion", Str),
    ("time", Time),
    ("fieldsType", Str),
    ("fieldsV1", Any),
    ("subresource", Str),
]);

/// The fields that a resource has whatever its schema says.
pub fn is_implicit(name: &str) -> bool {
    matches!(name, "apiVersion" | "kind" | "metadata")
}

/// Leaves what survives a trip through the Go struct: the known fields that are not empty.
pub fn normalise(metadata: &mut Value) {
    if metadata.is_null() {
        *metadata = Value::Object(<_>::default());
    }
    let Value::Object(fields) = metadata else { return };
    fields.retain(|key, value| {
        value
            .as_object_mut()
            .into_iter()
            .flatten()
            .filter(|entry| entry.1.is_null())
            .for_each(|entry| *entry.1 = "".into());
        !is_empty(value) && SHAPE.member_names().any(|name| name == key)
    });
}

pub fn is_empty(value: &Value) -> bool {
    value.is_null()
        || value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|map| map.is_empty())
}

/// Everything but the object's name and namespace.
pub fn check(metadata: &Field, problems: &mut Problems) {
    for (key, label) in metadata.get("labels").entries() {
        problems.check_name(&label, key, name::QUALIFIED);
        problems.check_name(&label, label.text(), name::LABEL_VALUE);
    }
    let (annotations, mut bytes) = (metadata.get("annotations"), 0);
    for (key, annotation) in annotations.entries() {
        problems.check_name(&annotation, &key.to_lowercase(), name::QUALIFIED);
        bytes += (key.len() + annotation.text().len()) as u64;
    }
    if bytes > ANNOTATION_BYTES {
        problems.refuse(&annotations, format!("{bytes} bytes of annotations are over the limit of {ANNOTATION_BYTES}"));
    }
    let finalizers = metadata.get("finalizers");
    finalizers.items().for_each(|finalizer| problems.require_name(&finalizer, name::QUALIFIED));
    if ["orphan", "foregroundDeletion"].iter().all(|name| finalizers.items().any(|item| item.text() == *name)) {
        problems.refuse(&finalizers, "`orphan` and `foregroundDeletion` exclude each other");
    }
    check_owners(&metadata.get("ownerReferences"), problems);
}

fn check_owners(owners: &Field, problems: &mut Problems) {
    for owner in owners.items() {
        for key in ["kind", "name", "uid"] {
            problems.require(&owner.get(key));
        }
        let api_version = owner.get("apiVersion");
        if api_version.text().ends_with('/') {
            problems.refuse(&api_version, "the version is missing");
        }
        check_api_version(&api_version, problems);
        if api_version.text() == "v1" && owner.get("kind").text() == "Event" {
            problems.refuse(&owner, "an Event cannot own anything");
        }
    }
    let mut controllers = owners.items().filter(|owner| owner.get("controller").is_true());
    if let Some(first) = controllers.next()
        && let Some(second) = controllers.find(|other| other.value != first.value)
    {
        problems.refuse(&second, "only one owner can be the controller");
    }
}

fn check_api_version(api_version: &Field, problems: &mut Problems) {
    if problems.require(api_version) && api_version.text().matches('/').count() > 1 {
        problems.refuse(api_version, "an apiVersion is VERSION or GROUP/VERSION");
    }
}

/// An object under `x-kubernetes-embedded-resource`, which needs no name.
pub fn check_embedded(object: &Field, problems: &mut Problems) {
    check_api_version(&object.get("apiVersion"), problems);
    problems.require_name(&object.get("kind"), name::KIND);
    let metadata = object.get("metadata");
    let prefix = Name { accepts: |text| !text.contains(['/', '%']), takes: "no `/` or `%`" };
    for (key, kind) in [("name", name::PATH_SEGMENT), ("generateName", prefix), ("namespace", name::LABEL)] {
        let field = metadata.get(key);
        if !field.text().is_empty() {
            problems.check_name(&field, field.text(), kind);
        }
    }
    let generation = metadata.get("generation");
    if generation.value.as_i64().is_some_and(i64::is_negative) {
        problems.refuse(&generation, "a generation cannot be negative");
    }
    for entry in metadata.get("managedFields").items() {
        problems.require_one_of(&entry.get("operation"), &["Apply", "Update"]);
    }
    check(&metadata, problems);
}
