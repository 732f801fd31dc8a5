//! List types, their keys and map types: what must be unique, and how server-side apply merges.

use std::collections::BTreeSet;

use crate::changes::model::rule::Rule;
use crate::changes::model::ruling::Ruling;
use crate::changes::model::wording::transition;
use crate::crd::schema::Schema;
use crate::text::data::Text;

/// `None` if only the order of the keys differs.
pub fn list(old: &Schema, new: &Schema) -> Option<Ruling> {
    let old_keys: BTreeSet<&Text> = old.list_map_keys.iter().collect();
    let new_keys: BTreeSet<&Text> = new.list_map_keys.iter().collect();
    if old.list_type == new.list_type && old_keys == new_keys {
        return None;
    }
    let stays_unique = match (list_type(old), list_type(new)) {
        (_, "atomic") | ("map" | "set", "set") => true,
        ("map", "map") if old_keys.is_subset(&new_keys) => true,
        _ => old.max_items.is_some_and(|most| most <= 1),
    };
    let rule = if list_type(old) == list_type(new) && old_keys == new_keys {
        Rule::ConstraintRestated
    } else if !stays_unique {
        Rule::ListTypeTightened
    } else {
        merge_rule(old, new)
    };
    Some(explained(rule, transition("list type", shown_list_type(old), shown_list_type(new))))
}

pub fn map(old: &Schema, new: &Schema) -> Ruling {
    let rule = if is_granular(old) && is_granular(new) { Rule::ConstraintRestated } else { merge_rule(old, new) };
    explained(rule, transition("map type", old.map_type.as_ref(), new.map_type.as_ref()))
}

/// Whether server-side apply tracks the owners of a value's items or fields one by one.
pub fn is_merged_by_parts(schema: &Schema) -> bool {
    if schema.items.is_some() { list_type(schema) != "atomic" } else { is_granular(schema) }
}

fn merge_rule(old: &Schema, new: &Schema) -> Rule {
    if !is_merged_by_parts(new) {
        return if is_merged_by_parts(old) && has_several_parts(old) { Rule::MadeAtomic } else { Rule::MergeChanged };
    }
    // An object with one plain field has nothing to merge.
    if old.items.is_none()
        && !has_several_parts(old)
        && !may_refuse_leftovers(new)
        && new.required.len() == new.properties.len()
    {
        return Rule::MergeChanged;
    }
    // The managers of a stored resource hold its entries as the old schema names them. So none of them owns an entry as the
    // new one names it, and none can take one away.
    let is_needed = |key: &Text| {
        new.items.as_ref().and_then(|items| items.properties.get(key)).is_none_or(|it| it.default.is_none())
    };
    let needs_another_key =
        old.is_map_list() && new.list_map_keys.iter().any(|key| !old.list_map_keys.contains(key) && is_needed(key));
    let loses_keys = old.is_map_list() && !new.is_map_list();
    if needs_another_key || loses_keys || may_refuse_leftovers(new) {
        Rule::ApplyRefused
    } else {
        Rule::EntriesStranded
    }
}

/// Whether an entry that stays beside the applied ones can make the value invalid, as it does in a union.
fn may_refuse_leftovers(schema: &Schema) -> bool {
    let has_limit = schema.max_properties.is_some() || schema.max_items.is_some_and(|most| most <= 1);
    has_limit || !schema.one_of.is_empty() || schema.not.is_some() || !schema.validations.is_empty()
}

fn explained(rule: Rule, change: String) -> Ruling {
    let effect = match rule {
        Rule::ApplyRefused => "; server-side apply of a stored resource can fail",
        Rule::EntriesStranded => {
            "; with server-side apply, an entry that leaves a manifest can stay in the stored resource"
        }
        _ => "",
    };
    Ruling::new(rule, change + effect)
}

/// Whether two managers can each own a different part of the value.
fn has_several_parts(schema: &Schema) -> bool {
    if schema.items.is_some() {
        return list_type(schema) == "map" || schema.max_items.is_none_or(|most| most > 1);
    }
    let is_open =
        schema.additional_properties.is_some() || schema.preserves_unknown_fields() || schema.embedded_resource;
    is_open
        || schema.properties.len() > 1
        || schema.properties.values().any(|only| is_merged_by_parts(only) && has_several_parts(only))
}

fn is_granular(object: &Schema) -> bool {
    object.map_type.as_deref().is_none_or(|name| name == "granular")
}

/// A list with no type is atomic.
fn list_type(list: &Schema) -> &str {
    list.list_type.as_deref().unwrap_or("atomic")
}

fn shown_list_type(list: &Schema) -> Option<String> {
    if list.list_map_keys.is_empty() {
        list.list_type.as_ref().map(ToString::to_string)
    } else {
        Some(format!("map by {}", list.list_map_keys.join(", ")))
    }
}
