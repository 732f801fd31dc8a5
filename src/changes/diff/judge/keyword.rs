//! The keywords of one node, without its children.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Surroundings, cel, constraint, junctor, topology};
use crate::changes::model::rule::Rule;
use crate::changes::model::ruling::Ruling;
use crate::changes::model::values::Values;
use crate::changes::model::wording::{quote, transition};
use crate::changes::prover::Known;
use crate::changes::prover::admits;
use crate::crd::node::{Fate, Node, RESOURCE_FIELDS, Slot};
use crate::crd::schema::{Schema, Type};
use crate::server;
use crate::text::data::Text;

/// The differences between two nodes, each with its old and new values.
pub fn keywords<'a>(old: Node<'a>, new: Node<'a>, around: Surroundings<'_, 'a>) -> Vec<Ruling> {
    let mut rulings = differences(old, new, around);
    for ruling in &mut rulings {
        ruling.values.join(&Values::of_keywords(ruling.rule.keywords(), old.schema, new.schema));
    }
    rulings
}

fn differences<'a>(old: Node<'a>, new: Node<'a>, around: Surroundings<'_, 'a>) -> Vec<Ruling> {
    // No `..` here: a keyword added to `Schema` must be given a rule before this compiles.
    let Schema {
        kind,
        int_or_string,
        description,
        title,
        example,
        external_docs,
        default,
        nullable,
        enumeration,
        format,
        pattern,
        maximum,
        exclusive_maximum,
        minimum,
        exclusive_minimum,
        multiple_of,
        max_length,
        min_length,
        max_items,
        min_items,
        unique_items,
        max_properties,
        min_properties,
        all_of,
        one_of,
        any_of,
        not,
        list_type,
        list_map_keys,
        map_type,
        embedded_resource,
        preserve_unknown_fields,
        other,
        // `cel` also looks at rules that did not change.
        validations: _,
        // The walk pairs these and asks `field` about them.
        required: _,
        items: _,
        properties: _,
        additional_properties: _,
        origin: _,
    } = old.schema;
    let now = new.schema;
    macro_rules! differs {
        ($($keyword:ident),*) => { $(*$keyword != now.$keyword)||* };
    }
    let mut rulings = Vec::new();
    if differs!(kind, int_or_string) {
        let ruling = value_type(old.schema, now);
        if ruling.rule.breaks() {
            return vec![ruling];
        }
        rulings.push(ruling);
    }
    if around.recorded.prose && differs!(description, title, example, external_docs) {
        let message = if differs!(description) { "description changed" } else { "title, example or link changed" };
        rulings.push(Ruling::new(Rule::DescriptionChanged, message));
    }
    if differs!(default) || (default.is_some() && old.slot != new.slot) {
        rulings.push(default_value(old, new));
    }
    let are_declared = old.is_declared && new.is_declared;
    let differs_on_null = if are_declared { differs!(nullable) } else { old.keeps_null() != new.keeps_null() };
    if differs_on_null {
        rulings.push(null(old, new));
    }
    if differs!(enumeration, format, pattern, maximum, exclusive_maximum, minimum, exclusive_minimum, multiple_of)
        || differs!(max_length, min_length, max_items, min_items, unique_items, max_properties, min_properties)
    {
        rulings.extend(constraint::judge(Known::at(old), Known::at(new), |keyword| around.justify(keyword, old, now)));
    }
    if differs!(all_of, one_of, any_of, not) {
        rulings.extend(junctor::judge(Known::at(old), now, &|name| is_always_absent(old, new, name)));
    }
    if differs!(list_type, list_map_keys) {
        rulings.extend(topology::list(old.schema, now));
    }
    if differs!(map_type) {
        rulings.push(topology::map(old.schema, now));
    }
    if differs!(embedded_resource) {
        rulings.push(embedding(old, new));
    }
    if differs!(preserve_unknown_fields) {
        rulings.extend(idle_preservation(old.schema, now));
    }
    rulings.extend(cel::judge(old, new, around));
    if differs!(other) {
        rulings.extend(unknown(old.schema, now));
    }
    rulings
}

/// Whether no resource that worked has this field, even after the new defaults.
fn is_always_absent(old: Node, new: Node, name: &str) -> bool {
    !matches!(old.field(name), Fate::Kept(_))
        && new.schema.properties.get(name).is_some_and(|field| field.default.is_none())
}

fn value_type(old: &Schema, new: &Schema) -> Ruling {
    let rule = if !Known::of(old).fits_type_of(new) {
        Rule::TypeChanged
    } else if !Known::of(new).fits_type_of(old) {
        Rule::TypeWidened
    } else {
        Rule::ConstraintRestated
    };
    Ruling::new(rule, transition("type", Some(type_name(old)), Some(type_name(new))))
}

fn type_name(schema: &Schema) -> &'static str {
    if schema.int_or_string { "int-or-string" } else { schema.kind.map_or("any", Type::name) }
}

fn default_value(old: Node, new: Node) -> Ruling {
    let before = default_beside(old, new);
    let after = default_beside(new, old);
    let rule = match (before, after) {
        (None, _) if old.slot == Slot::Item && !takes_null_item(old) => Rule::ItemDefaultAdded,
        (None, _) => Rule::DefaultAdded,
        (_, None) => Rule::DefaultRemoved,
        (Some(before), Some(after))
            if before != after && filled_in(before, old.schema) == filled_in(after, new.schema) =>
        {
            Rule::ConstraintRestated
        }
        _ => Rule::DefaultChanged,
    };
    Ruling::new(rule, transition("default", before, after))
}

/// A default, once the fields in it have gained their own.
fn filled_in(default: &Value, schema: &Schema) -> Value {
    let mut value = default.clone();
    // One that grows past the limit is compared as it is written.
    server::fill_defaults(&mut value, schema).map_or_else(|_| default.clone(), |()| value)
}

/// An item with no type may be null without being nullable, and a default then replaces it.
fn takes_null_item(item: Node) -> bool {
    item.schema.kind.is_none() && !item.schema.int_or_string && item.schema.enumeration.is_empty()
}

/// The default of `node`, when it is compared with `other`. That of a map's values replaces only null, so next
/// to that of a field, which also fills in an absent one, it counts as none.
fn default_beside<'a>(node: Node<'a>, other: Node) -> Option<&'a Value> {
    let fills_less = node.slot == Slot::MapValue && other.slot == Slot::Field && other.schema.default.is_some();
    if fills_less { None } else { node.schema.default.as_deref() }
}

fn null(old: Node, new: Node) -> Ruling {
    if new.schema.nullable || !new.is_declared {
        return match old.schema.default {
            Some(_) => Ruling::new(Rule::NullableSkipsDefault, "now nullable; null is no longer defaulted"),
            None => Ruling::new(Rule::NullableAdded, "now nullable"),
        };
    }
    let fate = if new.schema.default.is_some() {
        "defaulted"
    } else if new.slot == Slot::Item {
        "refused"
    } else {
        "pruned"
    };
    Ruling::new(Rule::NullableRemoved, format!("no longer nullable; null is {fate}"))
}

fn embedding(old: Node, new: Node) -> Ruling {
    let keeps_whole = |name: &&str| match new.field(name).kept() {
        Some(metadata) if *name == "metadata" => metadata.other_fields().kept().is_some(),
        field => field.is_some(),
    };
    if new.is_root() {
        Ruling::new(Rule::ConstraintRestated, "x-kubernetes-embedded-resource changed on the resource itself")
    } else if new.schema.embedded_resource {
        Ruling::new(Rule::EmbeddedResourceAdded, "now an embedded resource, which needs apiVersion and kind")
    } else if !admits(old.schema, Type::Object) || RESOURCE_FIELDS.iter().all(keeps_whole) {
        Ruling::new(Rule::EmbeddedResourceRemoved, "no longer an embedded resource")
    } else {
        let message = "no longer an embedded resource; apiVersion, kind or metadata is pruned";
        Ruling::new(Rule::EmbeddedResourcePruned, message)
    }
}

/// Reports `x-kubernetes-preserve-unknown-fields` where it has no effect. Where it has one, the walk finds that.
fn idle_preservation(old: &Schema, new: &Schema) -> Option<Ruling> {
    let is_map_on_both_sides = old.additional_properties.is_some() && new.additional_properties.is_some();
    let affects_fields = admits(old, Type::Object) && !is_map_on_both_sides;
    let affects_items = old.items.as_ref().is_some_and(|items| admits(items, Type::Object));
    if affects_fields || affects_items {
        return None;
    }
    let message = transition("preserve-unknown-fields", old.preserve_unknown_fields, new.preserve_unknown_fields);
    Some(Ruling::new(Rule::ConstraintRestated, message))
}

/// The keywords that crdforge does not know.
fn unknown(old: &Schema, new: &Schema) -> Vec<Ruling> {
    let before: BTreeMap<&Text, &Value> = old.other.iter().map(|(key, value)| (key, value)).collect();
    let after: BTreeMap<&Text, &Value> = new.other.iter().map(|(key, value)| (key, value)).collect();
    let keys: BTreeSet<&Text> = before.keys().chain(after.keys()).copied().collect();
    let mut rulings = Vec::new();
    for key in keys.into_iter().filter(|key| before.get(key) != after.get(key)) {
        let ruling = Ruling::new(Rule::UnknownChange, transition(&quote(key), before.get(key), after.get(key)));
        rulings.push(ruling.with_values(Values::of_keywords(&[key], old, new)));
    }
    rulings
}
