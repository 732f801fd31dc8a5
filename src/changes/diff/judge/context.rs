//! Changes that are harmless by themselves, but make a keyword that did not change refuse a resource.
//!
//! CEL rules can do that too, and `cel` judges those.

use std::sync::Arc;

use serde_json::Value;

use crate::changes::model::rule::Rule;
use crate::changes::model::ruling::Ruling;
use crate::changes::model::values::Values;
use crate::changes::model::wording::quote_reason;
use crate::changes::witness::scalar;
use crate::crd::Kubernetes;
use crate::crd::node::Node;
use crate::crd::schema::{Schema, Step, Type};
use crate::server::PartJudge;
use crate::text::data::Text;

/// The keywords that say which strings, numbers and booleans a node takes.
const SCALAR_KEYWORDS: [&str; 12] = [
    "type",
    "x-kubernetes-int-or-string",
    "format",
    "enum",
    "minimum",
    "exclusiveMinimum",
    "maximum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
];

/// What the server now finds in a resource when it judges it, and used to drop or to leave out.
#[derive(Clone, Copy, PartialEq)]
pub enum Kept {
    Null,
    UndeclaredField,
    /// A new field, which its default puts into every resource.
    Default,
}

/// Whether a branch that starts to fit can only help.
#[derive(Clone, Copy, PartialEq)]
enum Polarity {
    Helps,
    /// Below `oneOf` or `not`.
    MayHarm,
}

/// The keyword of `node` that may refuse a value once something is kept at the end of `path`. The path is empty for the
/// node itself.
pub fn noticing_keyword(node: Node, path: &[Step], kept: Kept) -> Option<&'static str> {
    let schema = node.schema;
    // An object that can have no more fields than are allowed has room for each of them.
    let is_roomy = |most: i64| node.other_fields().kept().is_none() && schema.properties.len() as i64 <= most;
    if !schema.enumeration.is_empty() {
        return Some("enum");
    }
    // The server runs no junctor on a null.
    if path.is_empty() {
        return None;
    }
    if path.len() == 1 && schema.max_properties.is_some_and(|most| node.is_resource() || !is_roomy(most)) {
        return Some("maxProperties");
    }
    noticing_junctor(schema, Watch { path, kept, polarity: Polarity::Helps })
}

#[derive(Clone, Copy)]
struct Watch<'a> {
    path: &'a [Step],
    kept: Kept,
    polarity: Polarity,
}

fn noticing_junctor(schema: &Schema, watch: Watch) -> Option<&'static str> {
    let junctors: [(&str, &[Arc<Schema>], Polarity); 4] = [
        ("allOf", &schema.all_of, watch.polarity),
        ("anyOf", &schema.any_of, watch.polarity),
        ("oneOf", &schema.one_of, Polarity::MayHarm),
        ("not", schema.not.as_slice(), Polarity::MayHarm),
    ];
    let notices =
        |branches: &[Arc<Schema>], polarity| branches.iter().any(|it| branch_notices(it, Watch { polarity, ..watch }));
    junctors.into_iter().find(|(_, branches, polarity)| notices(branches, *polarity)).map(|(keyword, ..)| keyword)
}

fn branch_notices(branch: &Schema, watch: Watch) -> bool {
    let [step, rest @ ..] = watch.path else { return !branch.enumeration.is_empty() };
    if rest.is_empty() {
        let is_required = branch.required.iter().any(|name| step.field().is_none_or(|kept| kept == name));
        let starts_to_fit = is_required || branch.min_properties.is_some();
        if branch.max_properties.is_some() || (starts_to_fit && watch.polarity == Polarity::MayHarm) {
            return true;
        }
    }
    let is_on_the_way =
        |name: Option<&Text>| name == step.field() || (*step == Step::Element && watch.kept == Kept::Null);
    let mut children = branch.children().filter(|(name, _)| is_on_the_way(*name));
    !branch.enumeration.is_empty()
        || noticing_junctor(branch, watch).is_some()
        || children.any(|(_, child)| branch_notices(child, Watch { path: rest, ..watch }))
}

/// A string or a number that the old node takes and the new one refuses, although no keyword seemed to allow less.
///
/// The server's arithmetic and its formats have more quirks than the other judges know, and they differ between
/// Kubernetes versions. So the values at the edges are put to the model of each server.
pub fn refused_scalar(old: Node, new: Node, servers: &[Kubernetes]) -> Option<Ruling> {
    if old.schema.is(Type::Object) || old.schema.is(Type::Array) {
        return None;
    }
    let values = Values::of_keywords(&SCALAR_KEYWORDS, old.schema, new.schema);
    if values == Values::default() {
        return None;
    }
    let probes: Vec<Value> = [scalar::ordinary(old.schema), scalar::edges(old.schema, new.schema)].concat();
    for server in servers {
        let mut judge = PartJudge::new(*server);
        for probe in &probes {
            let after = judge.write(new, probe.clone(), None);
            let Some(fault) = after.faults.refusals().next() else { continue };
            if judge.write(old, probe.clone(), None).objections() == 0 {
                let message = format!("the server now refuses a value: {}", quote_reason(&fault.diagnostic.message));
                return Some(Ruling::new(Rule::RefusedInContext, message).with_values(values));
            }
        }
    }
    None
}
