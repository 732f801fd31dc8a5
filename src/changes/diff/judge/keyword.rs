//! The keywords of one node, without its children.

use std::collections::{BTreeMap, BTreeSet};

use super::known::Known;
use super::{Verdict, cel, constraint, junctor};
use crate::changes::diff::change::{quote, transition};
use crate::changes::diff::node::{Fate, Node, Position, RESOURCE_FIELDS};
use crate::changes::diff::rule::Rule;
use crate::changes::diff::side::Knows;
use crate::crd::schema::{Schema, Type};

pub fn keywords(old: Node, new: Node, knows: Knows) -> Vec<Verdict> {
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
        validations,
        other,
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
    let mut verdicts = Vec::new();
    if differs!(kind, int_or_string) {
        verdicts.push(value_type(old.schema, now));
        if verdicts[0].0.breaks() {
            return verdicts;
        }
    }
    if knows.prose && differs!(description, title, example, external_docs) {
        let message = if differs!(description) { "description changed" } else { "title, example or link changed" };
        verdicts.push((Rule::DescriptionChanged, message.to_owned()));
    }
    if differs!(default) || (default.is_some() && old.position != new.position) {
        verdicts.push(default_value(old, new));
    }
    // What stands in for an undeclared field has no opinion on null.
    if differs!(nullable) && old.is_declared && new.is_declared {
        verdicts.push(null(old, new));
    }
    if differs!(enumeration, format, pattern, maximum, exclusive_maximum, minimum, exclusive_minimum, multiple_of)
        || differs!(max_length, min_length, max_items, min_items, unique_items, max_properties, min_properties)
    {
        verdicts.extend(constraint::judge(Known::at(old), Known::at(new)));
    }
    if differs!(all_of, one_of, any_of, not) {
        verdicts.extend(junctor::judge(Known::at(old), now, &|name| is_always_absent(old, new, name)));
    }
    if differs!(list_type, list_map_keys) {
        verdicts.extend(list(old.schema, now));
    }
    if differs!(map_type) {
        let is_same = [map_type, &now.map_type].iter().all(|it| it.as_deref().is_none_or(|it| it == "granular"));
        let rule = if is_same { Rule::ConstraintRestated } else { Rule::MergeChanged };
        verdicts.push((rule, transition("map type", map_type.as_ref(), now.map_type.as_ref())));
    }
    if differs!(embedded_resource) {
        verdicts.push(embedding(old, new));
    }
    if differs!(preserve_unknown_fields) {
        verdicts.extend(idle_preservation(old.schema, now));
    }
    if differs!(validations) {
        verdicts.extend(cel::judge(validations, &now.validations, knows, &|name| is_always_absent(old, new, name)));
    }
    if differs!(other) {
        verdicts.extend(unknown(old.schema, now));
    }
    verdicts
}

/// Whether no resource that worked has this field, even after the new defaults.
fn is_always_absent(old: Node, new: Node, name: &str) -> bool {
    !matches!(old.field(name), Fate::Kept(_))
        && new.schema.properties.get(name).is_some_and(|field| field.default.is_none())
}

fn value_type(old: &Schema, new: &Schema) -> Verdict {
    let name =
        |schema: &Schema| if schema.int_or_string { "int-or-string" } else { schema.kind.map_or("any", Type::name) };
    let rule = match (Known::of(old).fits_type_of(new), Known::of(new).fits_type_of(old)) {
        (false, _) => Rule::TypeChanged,
        (true, false) => Rule::TypeWidened,
        (true, true) => Rule::ConstraintRestated,
    };
    (rule, transition("type", Some(name(old)), Some(name(new))))
}

fn default_value(old: Node, new: Node) -> Verdict {
    let [before, after] = [(old, new), (new, old)].map(|(node, other)| {
        let fills_less = node.position == Position::MapValue && other.position == Position::Field;
        node.schema.default.as_ref().filter(|_| !(fills_less && other.schema.default.is_some()))
    });
    let rule = match (before, after) {
        (None, _) if old.position == Position::Item && old.is_declared => Rule::ItemDefaultAdded,
        (None, _) => Rule::DefaultAdded,
        (_, None) => Rule::DefaultRemoved,
        _ => Rule::DefaultChanged,
    };
    (rule, transition("default", before, after))
}

fn null(old: Node, new: Node) -> Verdict {
    let (rule, message) = match (new.schema.nullable, new.schema.default.is_some()) {
        (true, _) if old.schema.default.is_some() => {
            (Rule::NullableSkipsDefault, "now nullable; null is no longer defaulted")
        }
        (true, _) => (Rule::NullableAdded, "now nullable"),
        (false, true) => (Rule::NullableRemoved, "no longer nullable; null is defaulted"),
        (false, false) if new.position == Position::Item => {
            (Rule::NullableRemoved, "no longer nullable; null is refused")
        }
        (false, false) => (Rule::NullableRemoved, "no longer nullable; null is pruned"),
    };
    (rule, message.to_owned())
}

fn list(old: &Schema, new: &Schema) -> Option<Verdict> {
    let [(before, old_keys), (after, new_keys)] = [old, new].map(|schema| {
        let keys: BTreeSet<&str> = schema.list_map_keys.iter().map(|key| key.as_str()).collect();
        (schema.list_type.as_deref().unwrap_or("atomic"), keys)
    });
    let stays_unique = match (before, after) {
        (_, "atomic") | ("map" | "set", "set") => true,
        ("map", "map") if old_keys.is_subset(&new_keys) => true,
        _ => old.max_items.is_some_and(|most| most <= 1),
    };
    let rule = match (before == after && old_keys == new_keys, stays_unique) {
        (true, _) if old.list_type == new.list_type => return None,
        (true, _) => Rule::ConstraintRestated,
        (false, true) => Rule::MergeChanged,
        (false, false) => Rule::ListTypeTightened,
    };
    let shown = |schema: &Schema| match schema.list_map_keys.join(", ") {
        keys if keys.is_empty() => schema.list_type.as_ref().map(ToString::to_string),
        keys => Some(format!("map by {keys}")),
    };
    Some((rule, transition("list type", shown(old), shown(new))))
}

fn embedding(old: Node, new: Node) -> Verdict {
    let keeps_whole = |name: &&str| {
        let field = new.field(name).kept();
        field.is_some_and(|field| *name != "metadata" || field.other_fields().kept().is_some())
    };
    let (rule, message) = match new.schema.embedded_resource {
        _ if new.is_root() => {
            (Rule::ConstraintRestated, "x-kubernetes-embedded-resource changed on the resource itself")
        }
        true => (Rule::EmbeddedResourceAdded, "now an embedded resource, which needs apiVersion and kind"),
        false if !super::admits(old.schema, Type::Object) || RESOURCE_FIELDS.iter().all(keeps_whole) => {
            (Rule::EmbeddedResourceRemoved, "no longer an embedded resource")
        }
        false => {
            (Rule::EmbeddedResourcePruned, "no longer an embedded resource; apiVersion, kind or metadata is pruned")
        }
    };
    (rule, message.to_owned())
}

/// Where `x-kubernetes-preserve-unknown-fields` has an effect, the walk finds that effect.
fn idle_preservation(old: &Schema, new: &Schema) -> Option<Verdict> {
    let is_open_object = super::admits(old, Type::Object)
        && (old.additional_properties.is_none() || new.additional_properties.is_none());
    let has_effect = is_open_object || old.items.as_ref().is_some_and(|items| super::admits(items, Type::Object));
    let message = transition("preserve-unknown-fields", old.preserve_unknown_fields, new.preserve_unknown_fields);
    (!has_effect).then_some((Rule::ConstraintRestated, message))
}

fn unknown(old: &Schema, new: &Schema) -> Vec<Verdict> {
    let [old, new] = [old, new].map(|it| it.other.iter().map(|(key, value)| (key, value)).collect::<BTreeMap<_, _>>());
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let changed = keys.into_iter().filter(|key| old.get(*key) != new.get(*key));
    changed.map(|key| (Rule::UnknownChange, transition(&quote(key), old.get(key), new.get(key)))).collect()
}
