//! Every marker: where it may stand, its arguments, its effect and its first release.

use std::sync::Arc;

use super::Arguments::{self, Maybe, Named, One};
use super::Kind::{Any, Bool, Int, Json, List, Number, Str};
use super::crd_effects as crd;
use super::schema_effects::{self as keyword, NUMERIC, OneOf, bound, count, flag, needs, one_of, text};
use super::{Argument, Definition, Effect, Marker, Outcome, Target};
use crate::crd::schema::{Behind, Schema, Type};
use crate::types::compat::{Release, v};

const PACKAGE: &[Target] = &[Target::Package];
const TYPE: &[Target] = &[Target::Type];
const FIELD: &[Target] = &[Target::Field];
const BOTH: &[Target] = &[Target::Type, Target::Field];
const FIELD_OR_PACKAGE: &[Target] = &[Target::Field, Target::Package];
const OVERRIDE: &[Target] = &[Target::Override];
const BARE: Arguments = Arguments::None;

/// kubebuilder markers that belong to the scaffolder or to generators that we pass on.
pub const OTHER_GENERATORS: &[&str] =
    &["kubebuilder:object:", "kubebuilder:scaffold:", "kubebuilder:ac:", "kubebuilder:docs-gen:"];

/// The markers that have their own `ParseMarker` in controller-tools' pkg/crd/markers/validation.go.
pub const READ_WHOLE: &[&str] = &[
    "kubebuilder:validation:Maximum",
    "kubebuilder:validation:Minimum",
    "kubebuilder:validation:MaxItems",
    "k8s:maximum",
    "k8s:minimum",
    "k8s:maxItems",
];

/// Some markers were allowed on types later than on fields.
pub fn reaches(definition: &Definition, target: Target, release: Release) -> bool {
    let on_types_since = match definition.name {
        "listType" | "listMapKey" | "mapType" | "structType" => v(9, 1),
        "kubebuilder:title" => v(20, 0),
        _ => Release::OLDEST,
    };
    target != Target::Type || release.includes(on_types_since)
}

type Apply = fn(&mut Schema, &Marker) -> Outcome;

// The turns in which markers apply, as `ApplyPriority` in controller-tools' pkg/crd/markers/priority.go.
const EARLY: u8 = 9;
const USUAL: u8 = 10;
const LATE: u8 = 11;

const fn in_turn(turn: u8, apply: Apply) -> Effect {
    Effect::Schema { turn, on_items: false, apply }
}

const fn keyword(apply: Apply) -> Effect {
    in_turn(USUAL, apply)
}

/// A keyword that others check, so it goes before them.
const fn early(apply: Apply) -> Effect {
    in_turn(EARLY, apply)
}

/// Also exists as `kubebuilder:validation:items:NAME`.
const fn with_items(effect: Effect) -> Effect {
    match effect {
        Effect::Schema { turn, apply, .. } => Effect::Schema { turn, on_items: true, apply },
        other => other,
    }
}

const fn validation(apply: Apply) -> Effect {
    with_items(keyword(apply))
}

const fn presence(required: bool, rank: u8) -> Effect {
    Effect::Presence { required, rank }
}

const fn row(
    name: &'static str,
    targets: &'static [Target],
    arguments: Arguments,
    effect: Effect,
    help: &'static str,
) -> Definition {
    Definition { name, targets, arguments, since: Release::OLDEST, effect, help }
}

impl Definition {
    const fn since(mut self, first: Release) -> Definition {
        self.since = first;
        self
    }
}

/// An effect that stores one value, which is computed from the schema so far and from the marker.
macro_rules! set {
    ($field:ident = |$schema:pat_param, $marker:pat_param| $value:expr) => {
        |schema, $marker| {
            let $schema = &*schema;
            schema.$field = $value;
            Ok(())
        }
    };
}

const fn required(name: &'static str, kind: super::Kind) -> Argument {
    Argument::required(name, kind)
}

const fn optional(name: &'static str, kind: super::Kind) -> Argument {
    Argument::optional(name, kind)
}

#[rustfmt::skip]
pub static DEFINITIONS: &[Definition] = &[
    row("groupName", PACKAGE, Maybe(Str), Effect::Flag,
        "Names the API group of the package's kinds."),
    row("versionName", PACKAGE, One(Str), Effect::Flag,
        "Names the API version, which is otherwise the package's name."),
    row("kubebuilder:skip", PACKAGE, BARE, Effect::Flag,
        "Keeps the package's kinds out of the CRDs."),

    row("kubebuilder:resource", TYPE,
        Named(&[optional("path", Str), optional("singular", Str), optional("shortName", List(&Str)), optional("categories", List(&Str)), optional("scope", Str)]),
        Effect::Crd(crd::resource),
        "Sets the names of a resource, and its scope: Namespaced or Cluster."),
    row("kubebuilder:metadata", TYPE, Named(&[optional("annotations", List(&Str)), optional("labels", List(&Str))]), Effect::Crd(crd::metadata),
        "Adds key=value annotations and labels to the CRD.").since(v(11, 0)),
    row("kubebuilder:subresource:status", TYPE, BARE, Effect::Crd(crd::status),
        "Serves /status."),
    row("kubebuilder:subresource:scale", TYPE, Named(&[required("specpath", Str), required("statuspath", Str), optional("selectorpath", Str)]), Effect::Crd(crd::scale),
        "Serves /scale from these JSON paths."),
    row("kubebuilder:printcolumn", TYPE,
        Named(&[required("name", Str), required("type", Str), required("JSONPath", Str), optional("description", Str), optional("format", Str), optional("priority", Int)]),
        Effect::Crd(crd::column),
        "Adds a column to `kubectl get`."),
    row("kubebuilder:selectablefield", TYPE, Named(&[required("JSONPath", Str)]), Effect::Crd(crd::selectable_field),
        "Lets field selectors use a field.").since(v(16, 4)),
    row("kubebuilder:storageversion", TYPE, BARE, Effect::Crd(crd::storage_version),
        "Stores objects in this version."),
    row("kubebuilder:unservedversion", TYPE, BARE, Effect::Crd(crd::unserved_version),
        "Keeps this version in the CRD without serving it."),
    row("kubebuilder:deprecatedversion", TYPE, Named(&[optional("warning", Str)]), Effect::Crd(crd::deprecated),
        "Warns the clients that use this version."),
    row("kubebuilder:skipversion", TYPE, BARE, Effect::Flag,
        "Leaves this version out of the CRD."),

    row("kubebuilder:validation:Optional", FIELD_OR_PACKAGE, BARE, presence(false, 4),
        "Makes a field optional, or by default all fields of a package."),
    row("kubebuilder:validation:Required", FIELD_OR_PACKAGE, BARE, presence(true, 3),
        "Makes a field required."),
    row("optional", FIELD, BARE, presence(false, 2), "Makes a field optional."),
    row("required", FIELD, BARE, presence(true, 1), "Makes a field required.").since(v(16, 0)),
    row("k8s:optional", FIELD, BARE, presence(false, 2), "Makes a field optional.").since(v(20, 0)),
    row("k8s:required", FIELD, BARE, presence(true, 1),
        "Makes a field required. From v0.23.0 on, it also forbids an empty string, list or object.").since(v(20, 0)),

    row("kubebuilder:validation:Type", BOTH, One(Str), with_items(early(keyword::kind)),
        "Sets the JSON type, for a Go type that encodes itself."),
    row("kubebuilder:validation:XIntOrString", BOTH, BARE, with_items(early(set!(int_or_string = |_, _| true))),
        "Accepts an integer or a string.").since(v(7, 0)),
    row("kubebuilder:validation:Schemaless", FIELD, BARE, Effect::Flag,
        "Ignores the field's Go type; only its markers describe it."),
    row("kubebuilder:validation:Format", BOTH, One(Str), validation(set!(format = |_, m| text(&m.value))),
        "Names a format, such as date-time."),
    row("kubebuilder:validation:Enum", BOTH, One(List(&Any)), validation(set!(enumeration = |_, m| m.value.as_array().cloned().unwrap_or_default())),
        "Lists the allowed values."),
    row("k8s:enum", BOTH, BARE, Effect::Flag,
        "Allows the values of a string type's constants.").since(v(21, 0)),
    row("kubebuilder:validation:Maximum", BOTH, One(Number), validation(set!(maximum = |s, m| bound(s, m)?)),
        "Bounds a number from above."),
    row("kubebuilder:validation:Minimum", BOTH, One(Number), validation(set!(minimum = |s, m| bound(s, m)?)),
        "Bounds a number from below."),
    row("k8s:maximum", FIELD, One(Number), keyword(set!(maximum = |s, m| bound(s, m)?)),
        "Bounds a number from above.").since(v(23, 0)),
    row("k8s:minimum", FIELD, One(Number), keyword(set!(minimum = |s, m| bound(s, m)?)),
        "Bounds a number from below.").since(v(23, 0)),
    row("kubebuilder:validation:ExclusiveMaximum", BOTH, One(Bool), validation(set!(exclusive_maximum = |s, m| flag(s, NUMERIC, m)?)),
        "Refuses the maximum itself."),
    row("kubebuilder:validation:ExclusiveMinimum", BOTH, One(Bool), validation(set!(exclusive_minimum = |s, m| flag(s, NUMERIC, m)?)),
        "Refuses the minimum itself."),
    row("kubebuilder:validation:MultipleOf", BOTH, One(Number), validation(set!(multiple_of = |s, m| bound(s, m)?)),
        "Allows only multiples of a number."),
    row("kubebuilder:validation:MaxLength", BOTH, One(Int), validation(set!(max_length = |s, m| count(s, Type::String, m)?)),
        "Sets the most characters that a string may have."),
    row("kubebuilder:validation:MinLength", BOTH, One(Int), validation(set!(min_length = |s, m| count(s, Type::String, m)?)),
        "Sets the fewest characters that a string may have."),
    row("kubebuilder:validation:Pattern", BOTH, One(Str), validation(set!(pattern = |s, m| needs(s, &[Type::String]).map(|()| text(&m.value))?)),
        "Gives a regular expression that a string must match."),
    row("kubebuilder:validation:MaxItems", BOTH, One(Int), validation(set!(max_items = |s, m| count(s, Type::Array, m)?)),
        "Sets the most items that a list may have."),
    row("k8s:maxItems", FIELD, One(Int), keyword(set!(max_items = |s, m| count(s, Type::Array, m)?)),
        "Sets the most items that a list may have.").since(v(23, 0)),
    row("kubebuilder:validation:MinItems", BOTH, One(Int), validation(set!(min_items = |s, m| count(s, Type::Array, m)?)),
        "Sets the fewest items that a list may have."),
    row("kubebuilder:validation:UniqueItems", BOTH, One(Bool), validation(set!(unique_items = |s, m| flag(s, &[Type::Array], m)?)),
        "Sets uniqueItems. The API server refuses true; use listType=set."),
    row("kubebuilder:validation:MaxProperties", BOTH, One(Int), validation(set!(max_properties = |s, m| count(s, Type::Object, m)?)),
        "Sets the most keys that an object may have."),
    row("kubebuilder:validation:MinProperties", BOTH, One(Int), validation(set!(min_properties = |s, m| count(s, Type::Object, m)?)),
        "Sets the fewest keys that an object may have."),
    row("kubebuilder:validation:XValidation", BOTH,
        Named(&[required("rule", Str), optional("message", Str), optional("messageExpression", Str), optional("reason", Str), optional("fieldPath", Str), optional("optionalOldSelf", Bool)]),
        validation(keyword::rule),
        "Adds a CEL rule.").since(v(9, 0)),
    row("k8s:immutable", FIELD, BARE, keyword(|s, m| keyword::push_rule(s, m, "self == oldSelf", "field is immutable")),
        "Forbids changing or clearing a field that is set.").since(v(21, 0)),
    row("kubebuilder:validation:AtMostOneOf", TYPE, One(List(&Str)), in_turn(LATE, |s, m| one_of(s, m, OneOf::AtMost)),
        "Allows one of these fields, or none.").since(v(19, 0)),
    row("kubebuilder:validation:ExactlyOneOf", TYPE, One(List(&Str)), in_turn(LATE + 1, |s, m| one_of(s, m, OneOf::Exactly)),
        "Requires one of these fields, and allows no second.").since(v(19, 0)),
    row("kubebuilder:validation:AtLeastOneOf", TYPE, One(List(&Str)), in_turn(LATE + 2, |s, m| one_of(s, m, OneOf::AtLeast)),
        "Requires one or more of these fields.").since(v(20, 0)),

    row("nullable", FIELD, BARE, keyword(set!(nullable = |_, _| true)),
        "Accepts null."),
    row("kubebuilder:default", FIELD, One(Any), keyword(keyword::default),
        "Sets the default. It beats `+default`."),
    row("default", FIELD, One(Json), early(keyword::json_default),
        "Sets the default, as JSON.").since(v(16, 0)),
    row("kubebuilder:example", FIELD, One(Any), keyword(set!(example = |_, m| Some(Arc::new(m.value.clone())))),
        "Gives an example value.").since(v(11, 3)),
    row("kubebuilder:title", BOTH, One(Any), keyword(keyword::title),
        "Sets the title.").since(v(18, 0)),
    row("kubebuilder:externalDocs", BOTH, Named(&[required("url", Str), optional("description", Str)]), keyword(keyword::external_docs),
        "Links to documentation.").since(v(21, 0)),

    row("kubebuilder:pruning:PreserveUnknownFields", BOTH, BARE, keyword(set!(preserve_unknown_fields = |_, _| Some(true))),
        "Keeps the fields that the schema does not list."),
    row("kubebuilder:validation:XPreserveUnknownFields", BOTH, BARE, validation(set!(preserve_unknown_fields = |_, _| Some(true))),
        "Keeps the fields that the schema does not list."),
    row("kubebuilder:validation:EmbeddedResource", FIELD, BARE, keyword(set!(embedded_resource = |_, _| true)),
        "Says that the value has an apiVersion, kind and metadata of its own."),
    row("kubebuilder:validation:XEmbeddedResource", BOTH, BARE, validation(set!(embedded_resource = |_, _| true)),
        "Says that the value has an apiVersion, kind and metadata of its own."),

    row("listType", BOTH, One(Str), early(keyword::list_type),
        "Says how a list is merged: atomic, set or map."),
    row("listMapKey", BOTH, One(Str), keyword(keyword::list_map_key),
        "Names a key of a list of type map. Repeat it for several."),
    row("k8s:listType", BOTH, One(Str), early(keyword::list_type),
        "Says how a list is merged: atomic, set or map.").since(v(22, 0)),
    row("k8s:listMapKey", BOTH, One(Str), keyword(keyword::list_map_key),
        "Names a key of a list of type map. Repeat it for several.").since(v(22, 0)),
    row("mapType", BOTH, One(Str), keyword(keyword::map_type),
        "Says how a map is merged: atomic or granular."),
    row("structType", BOTH, One(Str), keyword(keyword::map_type),
        "Says how a struct is merged: atomic or granular."),

    row("crdforge:gate", BOTH, One(Str), keyword(|s, m| keyword::gate(s, m, &m.value, Behind::Whole)),
        "Puts a field, every use of a type, or a version of a kind behind a feature gate."),
    row("crdforge:gatedValues", BOTH, Named(&[required("gate", Str), required("values", List(&Any))]),
        keyword(|s, m| keyword::gate(s, m, &m.value["gate"], Behind::Values(m.value["values"].as_array().cloned().unwrap_or_default()))),
        "Puts some values of the enum behind a feature gate."),
    row("crdforge:gatedMarker", BOTH, Named(&[required("gate", Str), required("marker", Str)]),
        keyword(|s, m| keyword::gate(s, m, &m.value["gate"], Behind::Marker(m.value["marker"].as_str().unwrap_or_default().into()))),
        "Puts another marker behind a feature gate."),

    row("kubebuilder:rbac", PACKAGE,
        Named(&[required("verbs", List(&Str)), optional("groups", List(&Str)), optional("resources", List(&Str)), optional("resourceNames", List(&Str)),
            optional("urls", List(&Str)), optional("namespace", Str), optional("roleName", Str)]),
        Effect::Flag,
        "Grants verbs on resources or URLs: in the ClusterRole, or with `namespace` in a Role."),
    row("kubebuilder:webhook", PACKAGE,
        Named(&[required("name", Str), required("mutating", Bool), required("failurePolicy", Str), required("groups", List(&Str)),
            required("resources", List(&Str)), required("verbs", List(&Str)), required("versions", List(&Str)),
            optional("admissionReviewVersions", List(&Str)), optional("sideEffects", Str), optional("path", Str), optional("url", Str),
            optional("serviceName", Str), optional("serviceNamespace", Str), optional("servicePort", Int), optional("matchPolicy", Str),
            optional("reinvocationPolicy", Str), optional("timeoutSeconds", Int), optional("webhookVersions", List(&Str)), optional("patch", Str)]),
        Effect::Flag,
        "Adds an admission webhook. It needs `admissionReviewVersions`, `sideEffects`, and `path` or `url`. `patch` is JSON with further fields."),
    row("kubebuilder:webhookconfiguration", PACKAGE, Named(&[required("mutating", Bool), optional("name", Str)]), Effect::Flag,
        "Names the mutating or the validating configuration.").since(v(16, 3)),

    row("kubebuilder:validation:DropProperties", OVERRIDE, BARE, Effect::Flag,
        "Clears properties, required, items and additionalProperties."),
    row("kubebuilder:validation:DropListMapMarkers", OVERRIDE, BARE, Effect::Flag,
        "Clears a list type of map, with its keys."),
];
