//! The `maxDescLen` rules for descriptions that were dropped or shortened wholesale.
//!
//! Without them each description would pass for an edit of its own, and a copy of it would stand in the overrides.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Body, Facing, facing_children};
use crate::crd::schema::{Schema, SchemaPath};
use crate::overrides::{Ending, Shortener};

/// Below this many changed descriptions, a rule for each says more plainly what happened.
const FEWEST_FOR_A_RULE: usize = 2;
/// A text is cut at the end of a sentence or a word, so the limit lies this far beyond the longest that is left at most.
const SLACK: usize = 40;

/// A rule for each type below which no description is left, wherever it stands. Where a path rule can do the same for
/// all that is around a type, the type needs none.
pub fn type_rules(roots: &[Facing]) -> Body {
    let mut is_always_bare = BTreeMap::new();
    for root in roots {
        survey_types(*root, &mut is_always_bare);
    }
    let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
    for root in roots {
        count_outermost(*root, &is_always_bare, &mut uses);
    }
    // One use is plainer as a path.
    uses.retain(|_, count| *count > 1);
    uses.into_keys().map(|name| (name.to_owned(), json!({ "maxDescLen": 0 }))).collect()
}

fn survey_types<'a>(node: Facing<'a>, is_always_bare: &mut BTreeMap<&'a str, bool>) {
    if let Some(name) = node.ours.origin.type_name() {
        *is_always_bare.entry(name).or_insert(true) &= !has_description_below(node.wanted);
    }
    for (_, child) in facing_children(node) {
        survey_types(child, is_always_bare);
    }
}

fn count_outermost<'a>(node: Facing<'a>, is_always_bare: &BTreeMap<&str, bool>, uses: &mut BTreeMap<&'a str, usize>) {
    let is_bare = !has_description_below(node.wanted);
    match node.ours.origin.type_name() {
        Some(name) if is_always_bare[name] && has_description_below(node.ours) => *uses.entry(name).or_default() += 1,
        _ if is_bare => {}
        _ => {
            for (_, child) in facing_children(node) {
                count_outermost(child, is_always_bare, uses);
            }
        }
    }
}

fn has_description_below(schema: &Schema) -> bool {
    schema.children().any(|(_, child)| child.description.is_some() || has_description_below(child))
}

/// Adds a rule at each outermost path below which one limit gives all the descriptions.
pub fn find_path_rules(node: Facing, path: &mut SchemaPath, found: &mut Body) {
    let mut changed = Vec::new();
    collect_changed(node, &mut changed);
    if changed.len() < FEWEST_FOR_A_RULE {
        return;
    }
    if let Some(limit) = limit_for(&[node], &changed) {
        found.insert(path.to_string(), json!({ "maxDescLen": limit }));
        return;
    }
    // The field keeps its own description, and those of its fields go.
    let fields: Vec<Facing> =
        facing_children(node).filter(|(name, _)| name.is_some()).map(|(_, child)| child).collect();
    if node.ours.description == node.wanted.description
        && !fields.is_empty()
        && let Some(limit) = limit_for(&fields, &changed)
    {
        found.insert(format!("{}.*", path.to_string().trim_end_matches('.')), json!({ "maxDescLen": limit }));
        return;
    }
    for (name, child) in facing_children(node) {
        path.push(name);
        find_path_rules(child, path, found);
        path.pop();
    }
}

/// The length of what is wanted in the place of each description that differs.
fn collect_changed(node: Facing, lengths: &mut Vec<usize>) {
    if node.ours.description != node.wanted.description {
        let wanted = node.wanted.description.as_deref().unwrap_or_default();
        lengths.push(wanted.trim_end_matches("...").len());
    }
    for (_, child) in facing_children(node) {
        collect_changed(child, lengths);
    }
}

/// The limit that gives every description at and below `nodes`. A round number is the likeliest.
fn limit_for(nodes: &[Facing], changed: &[usize]) -> Option<usize> {
    let longest = changed.iter().copied().max()?;
    let mut limits: Vec<usize> = if longest == 0 { vec![0] } else { (longest..=longest + SLACK).collect() };
    limits.sort_by_key(|limit| limit % 10 != 0);
    limits.into_iter().find(|limit| {
        let shortener = Shortener::new(*limit, Ending::EllipsisOnce);
        nodes.iter().all(|node| fits(*node, &shortener))
    })
}

fn fits(node: Facing, shortener: &Shortener) -> bool {
    let mut shortened = Schema { description: node.ours.description.clone(), ..Schema::default() };
    shortener.own(&mut shortened);
    shortened.description == node.wanted.description && facing_children(node).all(|(_, child)| fits(child, shortener))
}
