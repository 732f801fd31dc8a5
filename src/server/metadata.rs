//! The rules for `metadata`, which CRDs, resources and embedded resources share.

use serde_json::{Map as JsonMap, Value};

use super::cause::Objection;
use super::fault::ValueFaults;
use super::field::Field;
use super::formats::name;
use super::go_type::GoType::{self, Any, Bool, Int64, List, Map, Str, Struct, Time};
use super::go_type::STRINGS;
use crate::text::code;
use crate::text::diagnostic::grouped;

/// The most that the keys and values of an object's annotations may total.
pub const ANNOTATION_BYTES: u64 = 256 << 10;

pub const GO_TYPE: GoType = Struct(&[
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

const OWNER: GoType = Struct(&[
    ("apiVersion", Str),
    ("kind", Str),
    ("name", Str),
    ("uid", Str),
    ("controller", Bool),
    ("blockOwnerDeletion", Bool),
]);

const MANAGED_FIELDS: GoType = Struct(&[
    ("manager", Str),
    ("operation", Str),
    ("apiVersion", Str),
    ("time", Time),
    ("fieldsType", Str),
    ("fieldsV1", Any),
    ("subresource", Str),
]);

/// Whether every resource has this field, whatever its schema says.
pub fn is_implicit(name: &str) -> bool {
    matches!(name, "apiVersion" | "kind" | "metadata")
}

/// Leaves what survives a trip through the Go struct: the known fields that are not empty.
pub fn normalise(metadata: &mut Value) {
    if metadata.is_null() {
        *metadata = Value::Object(JsonMap::new());
    }
    let Value::Object(fields) = metadata else { return };
    // Go decodes a null label or annotation as an empty string.
    for map in fields.values_mut().filter_map(Value::as_object_mut) {
        for entry in map.values_mut().filter(|entry| entry.is_null()) {
            *entry = "".into();
        }
    }
    fields.retain(|key, value| !is_empty(value) && GO_TYPE.member(key).is_some());
}

pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(_) | Value::Number(_) => false,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

/// As ValidateObjectMeta in apimachinery, less the name and the namespace, whose rules depend on the object.
pub fn check(metadata: &Field, faults: &mut ValueFaults) {
    for (key, label) in metadata.get("labels").entries() {
        faults.check_name(code::METADATA_LABEL_INVALID, &label, key, name::QUALIFIED);
        faults.check_name(code::METADATA_LABEL_INVALID, &label, label.text(), name::LABEL_VALUE);
    }
    check_annotations(&metadata.get("annotations"), faults);
    check_finalizers(&metadata.get("finalizers"), faults);
    check_owners(&metadata.get("ownerReferences"), faults);
}

fn check_annotations(annotations: &Field, faults: &mut ValueFaults) {
    let mut bytes = 0;
    for (key, annotation) in annotations.entries() {
        faults.check_name(code::METADATA_ANNOTATION_INVALID, &annotation, &key.to_lowercase(), name::QUALIFIED);
        bytes += (key.len() + annotation.text().len()) as u64;
    }
    if bytes > ANNOTATION_BYTES {
        let message =
            format!("{} bytes of annotations are over the limit of {}", grouped(bytes), grouped(ANNOTATION_BYTES));
        let objection = Objection::TooLong { most: ANNOTATION_BYTES as i64 };
        faults.refuse_as(code::METADATA_ANNOTATIONS_TOO_LARGE, annotations, message, objection);
    }
}

fn check_finalizers(finalizers: &Field, faults: &mut ValueFaults) {
    for finalizer in finalizers.items() {
        faults.check_name(code::METADATA_FINALIZER_INVALID, &finalizer, finalizer.text(), name::QUALIFIED);
    }
    let has = |name: &str| finalizers.items().any(|finalizer| finalizer.text() == name);
    if has("orphan") && has("foregroundDeletion") {
        let message = "`orphan` and `foregroundDeletion` exclude each other";
        let objection = invalid(finalizers, "finalizer orphan and foregroundDeletion cannot be both set");
        faults.refuse_as(code::METADATA_FINALIZER_INVALID, finalizers, message, objection);
    }
}

fn check_owners(owners: &Field, faults: &mut ValueFaults) {
    for owner in owners.items() {
        for key in ["kind", "name", "uid"] {
            faults.require(&owner.get(key));
        }
        let api_version = owner.get("apiVersion");
        if api_version.text().ends_with('/') {
            faults.refuse(code::API_VERSION_MALFORMED, &api_version, "the version is missing");
        }
        check_api_version(&api_version, faults);
        if api_version.text() == "v1" && owner.get("kind").text() == "Event" {
            faults.refuse(code::METADATA_OWNER_INVALID, &owner, "an Event cannot own anything");
        }
    }
    // The server removes an exact repeat of an owner before it counts the controllers.
    let mut controllers = owners.items().filter(|owner| owner.get("controller").is_true());
    if let Some(first) = controllers.next()
        && let Some(second) = controllers.find(|other| other.value != first.value)
    {
        faults.refuse(code::METADATA_OWNER_INVALID, &second, "only one owner can be the controller");
    }
}

fn check_api_version(api_version: &Field, faults: &mut ValueFaults) {
    if require_text(api_version, faults) && api_version.text().matches('/').count() > 1 {
        let objection = invalid(api_version, &format!("unexpected GroupVersion string: {}", api_version.text()));
        faults.refuse_as(
            code::API_VERSION_MALFORMED,
            api_version,
            "an apiVersion is VERSION or GROUP/VERSION",
            objection,
        );
    }
}

/// Whether the field is a string with something in it. A value of another type is reported by `GoType`.
fn require_text(field: &Field, faults: &mut ValueFaults) -> bool {
    if !field.is_set() || field.value == "" {
        let objection = if field.is_set() { invalid(field, "must not be empty") } else { Objection::TypeMissing };
        faults.refuse_as(code::API_FIELD_MISSING, field, "a value is required", objection);
    }
    !field.text().is_empty()
}

fn invalid(field: &Field, detail: &str) -> Objection {
    Objection::Invalid(Some(field.value.clone()), detail.to_owned())
}

/// The metadata of a resource that is being created. The client supplies a missing namespace, and the server clears
/// a needless one.
pub fn check_created(metadata: &Field, is_namespaced: bool, faults: &mut ValueFaults) {
    let own_name = metadata.get("name");
    if own_name.is_set() {
        faults.require_name(&own_name, name::SUBDOMAIN);
    } else {
        let objection = Objection::Required("name or generateName is required".to_owned());
        faults.refuse_as(code::API_FIELD_MISSING, &own_name, "a value is required", objection);
    }
    let prefix = metadata.get("generateName");
    // To allow for the hyphen that ends a prefix, the server puts a letter in place of the last two characters.
    let stem = prefix.text().strip_suffix('-').and_then(|stem| stem.get(..stem.len().checked_sub(1)?));
    if prefix.is_set() && !stem.is_some_and(|stem| (name::SUBDOMAIN.accepts)(&format!("{stem}a"))) {
        faults.require_name(&prefix, name::SUBDOMAIN);
    }
    let namespace = metadata.get("namespace");
    if is_namespaced && namespace.is_set() {
        faults.require_name(&namespace, name::LABEL);
    }
    check(metadata, faults);
}

/// Gives an update the fields that only the server sets, as BeforeUpdate in apiserver's pkg/registry/rest. No rule can
/// read them, but `self == oldSelf` on the root compares them.
pub fn keep_server_fields(resource: &mut Value, stored: &Value) {
    const KEPT: [&str; 8] = [
        "namespace",
        "uid",
        "resourceVersion",
        "generation",
        "creationTimestamp",
        "deletionTimestamp",
        "deletionGracePeriodSeconds",
        "managedFields",
    ];
    let Some(Value::Object(metadata)) = resource.get_mut("metadata") else { return };
    for key in KEPT {
        match stored["metadata"].get(key) {
            Some(value) => metadata.insert(key.to_owned(), value.clone()),
            None => metadata.shift_remove(key),
        };
    }
}

/// The resource with its generation raised, if the update changes more than its metadata. As PrepareForUpdate of
/// customResourceStrategy.
pub fn next_generation(resource: &Value, stored: &Value) -> Option<Value> {
    let mut next = resource.clone();
    *next.get_mut("metadata")? = stored["metadata"].clone();
    if next == *stored {
        return None;
    }
    let mut metadata = resource["metadata"].as_object()?.clone();
    let generation = stored["metadata"]["generation"].as_i64().unwrap_or(1);
    metadata.insert("generation".to_owned(), generation.saturating_add(1).into());
    next["metadata"] = metadata.into();
    Some(next)
}

/// The metadata of an update, as validateCommonFields in apiserver's pkg/registry/rest. The name and the namespace
/// are those of the stored resource, so they have been checked before.
pub fn check_updated(metadata: &Field, stored: &Value, faults: &mut ValueFaults) {
    let prefix = metadata.get("generateName");
    faults.check_name(code::NAME_INVALID, &prefix, prefix.text(), name::PATH_SEGMENT_PREFIX);
    check(metadata, faults);
    if stored.get("deletionTimestamp").is_none() {
        return;
    }
    let kept = stored["finalizers"].as_array().map_or(&[][..], Vec::as_slice);
    for finalizer in metadata.get("finalizers").items().filter(|finalizer| !kept.contains(finalizer.value)) {
        let message = "the stored resource is being deleted, so no finalizer can be added";
        faults.refuse(code::METADATA_FINALIZER_ADDED_LATE, &finalizer, message);
    }
}

/// An object under `x-kubernetes-embedded-resource`, which needs no name. As validateEmbeddedResource in
/// apiextensions-apiserver.
pub fn check_embedded(object: &Field, faults: &mut ValueFaults) {
    check_api_version(&object.get("apiVersion"), faults);
    let kind = object.get("kind");
    if require_text(&kind, faults) {
        faults.check_name(code::NAME_INVALID, &kind, kind.text(), name::KIND);
    }
    let metadata = object.get("metadata");
    let names = [("name", name::PATH_SEGMENT), ("generateName", name::PATH_SEGMENT_PREFIX), ("namespace", name::LABEL)];
    for (key, kind) in names {
        let field = metadata.get(key);
        if !field.text().is_empty() {
            faults.check_name(code::NAME_INVALID, &field, field.text(), kind);
        }
    }
    let generation = metadata.get("generation");
    if generation.value.as_i64().is_some_and(i64::is_negative) {
        let objection = invalid(&generation, "must be greater than or equal to 0");
        faults.refuse_as(
            code::METADATA_SERVER_FIELD_INVALID,
            &generation,
            "a generation cannot be negative",
            objection,
        );
    }
    for entry in metadata.get("managedFields").items() {
        faults.require_one_of(code::METADATA_SERVER_FIELD_INVALID, &entry.get("operation"), &["Apply", "Update"]);
    }
    check(&metadata, faults);
}
