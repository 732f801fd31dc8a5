//! Which fields an object has, keeps and needs.

use std::collections::BTreeSet;

use super::Verdict;
use crate::changes::diff::node::{Fate, Node, RESOURCE_FIELDS};
use crate::changes::diff::rule::Rule;
use crate::crd::schema::Schema;
use crate::text::data::Text;

fn verdict(rule: Rule, message: &str) -> Verdict {
    (rule, message.to_owned())
}

/// `harm` is what the field's schema does to the values that the parent kept before.
pub fn field_added(was_kept: bool, field: Node, harm: Option<Rule>) -> Verdict {
    match harm {
        Some(_) => verdict(Rule::FieldConstrained, "field declared; values that were kept must now fit its schema"),
        None if was_kept => verdict(Rule::FieldAdded, "field declared; it was kept before too"),
        None if field.schema.default.is_some() => {
            verdict(Rule::FieldAddedWithDefault, "field added with a default, which existing resources gain")
        }
        None => verdict(Rule::FieldAdded, "field added"),
    }
}

/// `harm` is what the parent now does to the values of the field.
pub fn field_removed(is_kept: bool, harm: Option<Rule>) -> Verdict {
    match harm {
        None if is_kept => verdict(Rule::FieldUndeclared, "field no longer declared, but still kept"),
        None => verdict(Rule::FieldRemoved, "field removed; its values are pruned"),
        Some(Rule::FieldRemoved | Rule::UnknownFieldsRestricted) => {
            verdict(Rule::FieldRemoved, "field removed; part of its value is pruned")
        }
        Some(_) => verdict(Rule::FieldRemoved, "field removed; its values must now fit additionalProperties"),
    }
}

/// For an object whose undeclared fields meet another fate. `harm` is for those kept on both sides.
pub fn other_fields(old: Node, new: Node, harm: Option<Rule>) -> Verdict {
    let (restricted, kept) = (Rule::UnknownFieldsRestricted, Rule::UnknownFieldsKept);
    let dropped_all = new.schema.properties.is_empty() && !old.schema.properties.is_empty();
    match (old.other_fields(), new.other_fields()) {
        (_, Fate::Refused) => verdict(restricted, "undeclared fields are now refused"),
        (Fate::Refused, Fate::Pruned) => verdict(kept, "undeclared fields are now pruned, not refused"),
        (_, Fate::Pruned) => verdict(restricted, "undeclared fields are now pruned"),
        _ if harm.is_some() => verdict(restricted, "undeclared fields must now fit additionalProperties"),
        (_, Fate::Kept(values)) if values.is_declared => {
            verdict(kept, "now takes any field that fits additionalProperties")
        }
        _ if dropped_all => verdict(kept, "fields no longer declared; any are kept, unchecked"),
        _ => verdict(kept, "undeclared fields are now kept, unchecked"),
    }
}

pub fn required<'a>(old: Node<'a>, new: Node<'a>) -> Vec<(&'a Text, Verdict)> {
    if old.schema.required == new.schema.required {
        return Vec::new();
    }
    let [before, after] = [old, new].map(|node| node.schema.required.iter().collect::<BTreeSet<_>>());
    let added = after.difference(&before).map(|name| {
        let has_default = new.schema.properties.get(*name).is_some_and(|field| field.default.is_some());
        let is_built_in =
            RESOURCE_FIELDS.contains(&name.as_str()) && (old.is_root() || (old.is_resource() && *name != "metadata"));
        match has_default || is_built_in {
            true => (*name, verdict(Rule::RequiredAlwaysSet, "now required, but always set")),
            false => (*name, verdict(Rule::RequiredAdded, "now required")),
        }
    });
    // A field that left the schema has a finding of its own.
    let has_left = |name: &Text| old.schema.properties.contains_key(name) && !new.schema.properties.contains_key(name);
    let removed = before.difference(&after).filter(|name| !has_left(name));
    added.chain(removed.map(|name| (*name, verdict(Rule::RequiredRemoved, "no longer required")))).collect()
}

/// The upstream fields that came or went behind a mask.
pub fn hidden<'a>(old: &'a Schema, new: &'a Schema) -> Vec<(&'a Text, Verdict)> {
    let only_in = |schema: &'a Schema, other: &'a Schema| {
        let names = |schema: &'a Schema| schema.origin.hidden.iter().map(|it| &it.name).collect::<BTreeSet<_>>();
        let is_declared = move |name: &Text| [schema, other].iter().any(|it| it.properties.contains_key(name));
        (&names(schema) - &names(other)).into_iter().filter(move |name| !is_declared(name))
    };
    let added = verdict(Rule::HiddenFieldAdded, "new upstream field, hidden by your mask");
    let removed = verdict(Rule::HiddenFieldRemoved, "upstream field gone; your mask hid it");
    let added = only_in(new, old).map(|name| (name, added.clone()));
    added.chain(only_in(old, new).map(|name| (name, removed.clone()))).collect()
}
