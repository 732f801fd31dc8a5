//! The types whose JSON form their Go declaration does not show.

use std::sync::Arc;

use super::types::Options;
use crate::crd::schema::{Additional, Schema, Type};
use crate::types::compat::Switch;
use crate::types::model::{Field, Node, Shape};

pub const META: &str = "k8s.io/apimachinery/pkg/apis/meta/v1";

const QUANTITY: &str = r"^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$";

pub fn node(package: &str, name: &str, options: &Options) -> Option<Node> {
    let (object, string) = (|| Schema::of(Type::Object), || Schema::of(Type::String));
    let date_time = || Schema { format: Some("date-time".into()), ..string() };
    let int_or_string = || {
        let any_of = vec![Arc::new(Schema::of(Type::Integer)), Arc::new(string())];
        Schema { int_or_string: true, any_of, ..Schema::default() }
    };
    Some(Node::leaf(match (package, name) {
        (META, "ObjectMeta") if options.embedded_object_meta => return Some(object_meta()),
        (META, "ObjectMeta") | ("k8s.io/apimachinery/pkg/apis/meta/v1/unstructured", "Unstructured") => object(),
        (META, "Time" | "MicroTime") => date_time(),
        (META, "Duration") => string(),
        (META, "Fields") => Schema { additional_properties: Some(Additional::Allowed(true)), ..object() },
        ("k8s.io/apimachinery/pkg/api/resource", "Quantity") => {
            Schema { pattern: Some(QUANTITY.into()), ..int_or_string() }
        }
        ("k8s.io/apimachinery/pkg/util/intstr", "IntOrString") => int_or_string(),
        ("k8s.io/apimachinery/pkg/runtime", "RawExtension") => Schema {
            preserve_unknown_fields: options.release.has(Switch::RawExtensionPreservesFields).then_some(true),
            ..object()
        },
        (
            "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
            | "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1",
            "JSON",
        ) => Schema { preserve_unknown_fields: Some(true), ..Schema::default() },
        ("k8s.io/api/core/v1", "Protocol") if !options.release.has(Switch::ProtocolFromSource) => {
            Schema { default: Some(Arc::new("TCP".into())), ..string() }
        }
        // controller-gen fails on its private fields, unless told to ignore them.
        ("time", "Time") if !options.ignore_unexported_fields => date_time(),
        _ => return None,
    }))
}

fn object_meta() -> Node {
    let string = || Node::leaf(Schema::of(Type::String));
    let map = || Node { keywords: Schema::of(Type::Object), shape: Shape::Map(Box::new(string())) };
    let list = Node { keywords: Schema::of(Type::Array), shape: Shape::List(Box::new(string())) };
    let fields =
        [("Name", string()), ("Namespace", string()), ("Labels", map()), ("Annotations", map()), ("Finalizers", list)];
    let field =
        |(name, node): (&str, Node)| Field { go_name: name.into(), json_name: Some(name.to_lowercase().into()), node };
    Node { keywords: Schema::of(Type::Object), shape: Shape::Struct(fields.map(field).into()) }
}
