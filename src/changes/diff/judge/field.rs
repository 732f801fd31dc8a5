//! Which fields an object has, keeps and needs.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::changes::model::rule::Rule;
use crate::changes::model::ruling::Ruling;
use crate::changes::model::values::Values;
use crate::crd::canonical;
use crate::crd::node::{Fate, Node, RESOURCE_FIELDS};
use crate::crd::schema::Schema;
use crate::text::data::Text;

/// A field is now declared. `old` is what kept it before, if anything did, and `harm` is what the field's schema
/// does to the values that were kept.
pub fn field_added(old: Option<Node>, new: Node, harm: Option<Rule>) -> Ruling {
    let ruling = if let Some(cause) = harm {
        let ruling =
            Ruling::new(Rule::FieldConstrained, "field declared; values that were kept must now fit its schema");
        let values = Values::of_key("schema", &Value::Null, &canonical::schema(new.schema));
        Ruling { cause, ..ruling.with_values(values) }
    } else if old.is_some() {
        Ruling::new(Rule::FieldAdded, "field declared; it was kept before too")
    } else if new.schema.default.is_some() {
        Ruling::new(Rule::FieldAddedWithDefault, "field added with a default, which existing resources gain")
            .with_values(Values::of_keywords(&["default"], &Schema::default(), new.schema))
    } else {
        Ruling::new(Rule::FieldAdded, "field added")
    };
    Ruling { description: new.schema.description.clone(), ..ruling }
}

/// A field is no longer declared. `new` is what keeps it now, if anything does, and `harm` is what that does to
/// the field's values.
pub fn field_removed(new: Option<Node>, harm: Option<Rule>) -> Ruling {
    let fate = match harm {
        None if new.is_some() => return Ruling::new(Rule::FieldUndeclared, "field no longer declared, but still kept"),
        None => "its values are pruned",
        Some(Rule::FieldRemoved | Rule::UnknownFieldsRestricted) => "part of its value is pruned",
        Some(_) => "its values must now fit additionalProperties",
    };
    let ruling = Ruling::new(Rule::FieldRemoved, format!("field removed; {fate}"));
    Ruling { cause: harm.unwrap_or(Rule::FieldRemoved), ..ruling }
}

/// Whether no stored resource can have the field, not even as null or by default.
pub fn is_refused_whole(field: Node) -> bool {
    field.schema.is_forbidden() && !field.schema.nullable && field.schema.default.is_none()
}

/// `old` is what kept the field before, if anything did.
pub fn field_forbidden(old: Option<Node>) -> Ruling {
    match old {
        Some(_) => Ruling::new(Rule::FieldForbidden, "field forbidden; a resource that sets it is refused"),
        None => Ruling::new(Rule::FieldAdded, "field now refused, where it was pruned"),
    }
}

/// `new` is what keeps the field now, if anything does.
pub fn field_allowed(new: Option<Node>) -> Ruling {
    match new {
        Some(new) if new.schema.default.is_some() => field_added(None, new, None),
        Some(_) => Ruling::new(Rule::FieldAdded, "field no longer forbidden"),
        None => Ruling::new(Rule::FieldUndeclared, "field now pruned, where it was refused"),
    }
}

/// An object's undeclared fields meet another fate. `harm` is for those that both sides keep.
pub fn other_fields(old: Node, new: Node, harm: Option<Rule>) -> Ruling {
    const KEYWORDS: [&str; 2] = ["additionalProperties", "x-kubernetes-preserve-unknown-fields"];
    let restricted = |message| Ruling::new(Rule::UnknownFieldsRestricted, message);
    let kept = |message| Ruling::new(Rule::UnknownFieldsKept, message);
    let dropped_all = new.schema.properties.is_empty() && !old.schema.properties.is_empty();
    let ruling = match (old.other_fields(), new.other_fields(), harm) {
        (_, Fate::Refused, _) => restricted("undeclared fields are now refused"),
        (Fate::Refused, Fate::Pruned, _) => kept("undeclared fields are now pruned, not refused"),
        (_, Fate::Pruned, _) => restricted("undeclared fields are now pruned"),
        (_, _, Some(cause)) => Ruling { cause, ..restricted("undeclared fields must now fit additionalProperties") },
        (_, Fate::Kept(values), _) if values.is_declared => kept("now takes any field that fits additionalProperties"),
        _ if dropped_all => kept("fields no longer declared; any are kept, unchecked"),
        _ => kept("undeclared fields are now kept, unchecked"),
    };
    ruling.with_values(Values::of_keywords(&KEYWORDS, old.schema, new.schema))
}

/// The fields that became required or optional, by name.
pub fn required<'a>(old: Node<'a>, new: Node<'a>, has_status_subresource: bool) -> Vec<(&'a Text, Ruling)> {
    let mut rulings = Vec::new();
    if old.schema.required == new.schema.required {
        return rulings;
    }
    let before: BTreeSet<&Text> = old.schema.required.iter().collect();
    let after: BTreeSet<&Text> = new.schema.required.iter().collect();
    for &name in after.difference(&before) {
        // The server drops such a status from a new resource after it has filled in the default.
        let is_dropped = has_status_subresource && new.is_root() && name == "status";
        if is_always_set(old, new, name) && !is_dropped {
            rulings.push((name, Ruling::new(Rule::RequiredAlwaysSet, "now required, but always set")));
        } else {
            rulings.push((name, Ruling::new(Rule::RequiredAdded, "now required")));
        }
    }
    for &name in before.difference(&after) {
        // A field that left the schema has a change of its own.
        let has_left = old.schema.properties.contains_key(name) && !new.schema.properties.contains_key(name);
        if !has_left {
            rulings.push((name, Ruling::new(Rule::RequiredRemoved, "no longer required")));
        }
    }
    rulings
}

fn is_always_set(old: Node, new: Node, name: &str) -> bool {
    let has_default = new.schema.properties.get(name).is_some_and(|field| field.default.is_some());
    // An embedded resource must have an apiVersion and a kind, but may lack metadata.
    let is_built_in = RESOURCE_FIELDS.contains(&name) && (old.is_root() || (old.is_resource() && name != "metadata"));
    has_default || is_built_in
}

/// The upstream fields that came or went behind a mask, by name.
pub fn hidden<'a>(old: &'a Schema, new: &'a Schema) -> Vec<(&'a Text, Ruling)> {
    let mut rulings = Vec::new();
    for name in hidden_only_in(new, old) {
        rulings.push((name, Ruling::new(Rule::HiddenFieldAdded, "new upstream field, hidden by your mask")));
    }
    for name in hidden_only_in(old, new) {
        rulings.push((name, Ruling::new(Rule::HiddenFieldRemoved, "upstream field gone; your mask hid it")));
    }
    rulings
}

/// The fields that `schema` hides, and of which `other` knows nothing.
fn hidden_only_in<'a>(schema: &'a Schema, other: &Schema) -> BTreeSet<&'a Text> {
    let is_known = |name: &Text| {
        other.origin.hidden.iter().any(|hidden| hidden.name == *name)
            || other.properties.contains_key(name)
            || schema.properties.contains_key(name)
    };
    schema.origin.hidden.iter().map(|hidden| &hidden.name).filter(|name| !is_known(name)).collect()
}
