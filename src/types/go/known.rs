//! The types whose JSON form their Go declaration does not show.

use std::sync::Arc;

use super::package::Declaration;
use super::types::{ObjectMeta, Options};
use crate::crd::schema::{Additional, Schema, Type};
use crate::text::code;
use crate::text::diagnostic::Diagnostic;
use crate::types::compat::{Release, Switch};
use crate::types::model::{Field, Node, Shape};

pub const META: &str = "k8s.io/apimachinery/pkg/apis/meta/v1";
const UNSTRUCTURED: &str = "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured";
const RESOURCE: &str = "k8s.io/apimachinery/pkg/api/resource";
const INTSTR: &str = "k8s.io/apimachinery/pkg/util/intstr";
const RUNTIME: &str = "k8s.io/apimachinery/pkg/runtime";
const EXTENSIONS: &str = "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1";
const EXTENSIONS_BETA: &str = "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1";
/// Where the types of `EXTENSIONS` live from Kubernetes 1.38 on. No release of controller-gen knows it.
const MOVED_EXTENSIONS: &str = "k8s.io/apiextensions-api/pkg/apis/apiextensions/v1";
const CORE: &str = "k8s.io/api/core/v1";

const QUANTITY: &str = r"^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$";

/// As `KnownPackages` in controller-tools' pkg/crd/known_types.go. `None` for any other type.
pub fn node(package: &str, name: &str, options: &Options) -> Option<Node> {
    let release = options.release;
    let schema = match (package, name) {
        (META, "ObjectMeta") if options.object_meta == ObjectMeta::Common => return Some(object_meta()),
        (META, "ObjectMeta") if options.object_meta == ObjectMeta::Whole => return None,
        (META, "ObjectMeta") | (UNSTRUCTURED, "Unstructured") => Schema::of(Type::Object),
        (META, "Time" | "MicroTime") => date_time(),
        (META, "Duration") => Schema::of(Type::String),
        (META, "Fields") => {
            Schema { additional_properties: Some(Additional::Allowed(true)), ..Schema::of(Type::Object) }
        }
        (RESOURCE, "Quantity") => Schema { pattern: Some(QUANTITY.into()), ..int_or_string() },
        (INTSTR, "IntOrString") => int_or_string(),
        (RUNTIME, "RawExtension") => Schema {
            preserve_unknown_fields: release.has(Switch::RawExtensionPreservesFields).then_some(true),
            ..Schema::of(Type::Object)
        },
        (EXTENSIONS | EXTENSIONS_BETA, "JSON") => Schema { preserve_unknown_fields: Some(true), ..Schema::default() },
        (MOVED_EXTENSIONS, "JSON") if release == Release::NEXT || !options.keeps_traps => {
            Schema { preserve_unknown_fields: Some(true), ..Schema::default() }
        }
        (CORE, "Protocol") if !release.has(Switch::ProtocolFromSource) => {
            Schema { default: Some(Arc::new("TCP".into())), ..Schema::of(Type::String) }
        }
        // This one is our own: controller-gen fails on its private fields, unless it is told to ignore them.
        ("time", "Time") if !options.ignore_unexported_fields => date_time(),
        _ => return None,
    };
    Some(Node::leaf(schema))
}

/// The warning for a type that should keep any value, and that controller-gen reads as the struct that it is in Go.
pub fn data_loss(declaration: &Declaration, node: &Node, release: Release) -> Option<Diagnostic> {
    let is_moved_json = declaration.package.import_path == MOVED_EXTENSIONS && declaration.name() == "JSON";
    if !is_moved_json || node.keywords.preserves_unknown_fields() {
        return None;
    }
    let message =
        format!("controller-gen {release} takes this JSON for an empty object, so the server drops its content");
    let help = "mark the field +kubebuilder:validation:Schemaless and +kubebuilder:pruning:PreserveUnknownFields";
    Some(Diagnostic::of(code::PRUNED_JSON, message).help(help))
}

fn date_time() -> Schema {
    Schema { format: Some("date-time".into()), ..Schema::of(Type::String) }
}

fn int_or_string() -> Schema {
    let any_of = vec![Arc::new(Schema::of(Type::Integer)), Arc::new(Schema::of(Type::String))];
    Schema { int_or_string: true, any_of, ..Schema::default() }
}

/// The few fields that `generateEmbeddedObjectMeta` keeps.
fn object_meta() -> Node {
    let string = || Node::leaf(Schema::of(Type::String));
    let string_map = || Node { keywords: Schema::of(Type::Object), shape: Shape::Map(Box::new(string())) };
    let string_list = Node { keywords: Schema::of(Type::Array), shape: Shape::List(Box::new(string())) };
    let field = |name: &str, node| Field { go_name: name.into(), json_name: Some(name.to_lowercase().into()), node };
    let fields = vec![
        field("Name", string()),
        field("Namespace", string()),
        field("Labels", string_map()),
        field("Annotations", string_map()),
        field("Finalizers", string_list),
    ];
    Node { keywords: Schema::of(Type::Object), shape: Shape::Struct(fields) }
}
