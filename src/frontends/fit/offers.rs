//! The cuts that could be made in a CRD, each with the nodes that it would take.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::cover::{Item, Reach};
use super::cut::{Action, Key, Loss};
use super::layout::{Layout, Node};
use crate::crd::schema::{Member, NamedType, Schema, SchemaPath};
use crate::text::data::Text;
use crate::types::upstream::Outlines;

/// `"x-kubernetes-preserve-unknown-fields":true,`
const OPENING_BYTES: u64 = 44;

pub struct Offer {
    pub key: Key,
    pub action: Action,
    pub reach: Reach,
    /// For an offer by type: the same place by place, in case it does harm in one of them.
    pub by_path: Vec<Offer>,
}

/// The subtrees under each key.
type Subtrees = BTreeMap<Key, Vec<Range<usize>>>;

/// What each node loses with this kind of cut. A node is worth half of the field above it, whatever its length. So the
/// deepest and the longest go first.
pub fn items(layout: &Layout, loss: Loss) -> Vec<Item> {
    let item = |node: &Node| {
        let bytes = if loss < Loss::Checks { node.weight.description_bytes } else { node.weight.bytes };
        Item { bytes, worth: 0.5_f64.powi(node.depth) }
    };
    layout.nodes.iter().map(item).collect()
}

pub fn upstream_descriptions(layout: &Layout) -> Vec<Offer> {
    shortening(below_types(layout, |named| named.is_upstream().then(|| named.name.clone())))
}

/// Together they take all that `upstream_descriptions` can.
pub fn packages(layout: &Layout) -> Vec<Offer> {
    let package_of = |named: &NamedType| Some(format!("{}.*", named.name.rsplit_once('.')?.0).into());
    shortening(below_types(layout, |named| if named.is_upstream() { package_of(named) } else { None }))
}

/// By type where the CRD's own types have names, by path, and by the name of a field that stands in several places.
pub fn own_descriptions(layout: &Layout) -> Vec<Offer> {
    let is_own = |named: &NamedType| !named.is_upstream() && !named.name.is_empty();
    let mut subtrees = below_types(layout, |named| is_own(named).then(|| named.name.clone()));
    let mut by_name: BTreeMap<&Text, (BTreeSet<SchemaPath>, Vec<Range<usize>>)> = BTreeMap::new();
    for (index, node) in layout.nodes.iter().enumerate().filter(|(_, node)| !node.is_upstream) {
        if node.name.is_none() && node.parent.is_some() {
            continue;
        }
        let path = layout.path(index);
        subtrees.entry(Key::Path(path.to_string().into())).or_default().push(layout.subtree(index));
        if let Some(name) = node.name {
            let (paths, ranges) = by_name.entry(name).or_default();
            paths.insert(path);
            ranges.push(layout.subtree(index));
        }
    }
    for (name, (_, ranges)) in by_name.into_iter().filter(|(_, (paths, _))| paths.len() > 1) {
        subtrees.insert(Key::Path(format!(".**{}", SchemaPath::default().join(Some(name))).into()), ranges);
    }
    shortening(subtrees)
}

fn shortening(subtrees: Subtrees) -> Vec<Offer> {
    let offer =
        |(key, ranges)| Offer { key, action: Action::Shorten(0), reach: Reach::of(ranges, 0), by_path: Vec::new() };
    subtrees.into_iter().map(offer).collect()
}

/// What stands below each use of the types to which `key_of` gives a key.
fn below_types(layout: &Layout, key_of: impl Fn(&NamedType) -> Option<Text>) -> Subtrees {
    let mut subtrees = Subtrees::new();
    for (index, node) in layout.nodes.iter().enumerate().filter(|(index, node)| node.end > index + 1) {
        for part in node.schema.origin.named.as_deref().map(NamedType::parts).unwrap_or_default() {
            let Some(key) = key_of(part) else { continue };
            let names: Vec<&Text> = part.fields().iter().flat_map(Member::json_names).collect();
            let is_its_own = |child: &usize| layout.nodes[*child].name.is_none_or(|name| names.contains(&name));
            let below = layout.children(index).filter(is_its_own).map(|child| layout.subtree(child));
            subtrees.entry(Key::Type(key)).or_default().extend(below);
        }
    }
    subtrees
}

/// One offer for each upstream struct that can become open wherever it is used, and offers by path for the others. An
/// open object goes on declaring the fields that `must_stay` in any of the places that its rule reaches.
pub fn open_objects(layout: &Layout, loss: Loss) -> Vec<Offer> {
    let is_masked = |schema: &Schema| !schema.origin.hidden.is_empty() && !schema.preserves_unknown_fields();
    let must_prune = |schema: &Schema| is_masked(schema) || (loss == Loss::Checks && lacks_upstream_fields(schema));
    let mut stays = vec![false; layout.nodes.len()];
    let mut uses: BTreeMap<&Text, Vec<usize>> = BTreeMap::new();
    let mut not_by_type: BTreeSet<&Text> = BTreeSet::new();
    // From the last node to the first, so that each comes before its parent.
    for (index, node) in layout.nodes.iter().enumerate().rev() {
        let prunes = must_prune(node.schema);
        stays[index] |= prunes || must_stay(layout, node);
        if let Some(parent) = node.parent {
            stays[parent] |= stays[index];
        }
        let Some(named) = node.schema.origin.named.as_deref() else { continue };
        // A rule for an inlined type would open the struct around it, which may be the project's own.
        not_by_type.extend(named.parts().into_iter().skip(1).map(|part| &part.name));
        if prunes {
            not_by_type.insert(&named.name);
        } else if named.is_upstream() && !node.schema.properties.is_empty() {
            uses.entry(&named.name).or_default().push(index);
        }
    }

    let mut offers = Vec::new();
    for (name, objects) in uses {
        let mut places: BTreeMap<SchemaPath, Vec<usize>> = BTreeMap::new();
        for object in &objects {
            places.entry(layout.path(*object)).or_default().push(*object);
        }
        let at_path = |(path, objects): (SchemaPath, Vec<usize>)| {
            opening(layout, Key::Path(path.to_string().into()), &objects, &stays)
        };
        let by_path: Vec<Offer> = places.into_iter().filter_map(at_path).collect();
        if not_by_type.contains(name) {
            offers.extend(by_path);
        } else {
            offers.extend(
                opening(layout, Key::Type(name.clone()), &objects, &stays).map(|offer| Offer { by_path, ..offer }),
            );
        }
    }
    offers.sort_by(|left, right| left.key.cmp(&right.key));
    offers
}

fn opening(layout: &Layout, key: Key, objects: &[usize], stays: &[bool]) -> Option<Offer> {
    let fields: Vec<usize> = objects.iter().flat_map(|object| layout.children(*object)).collect();
    let name_of = |field: &usize| layout.nodes[*field].name;
    let kept: BTreeSet<_> = fields.iter().filter(|field| stays[**field]).map(name_of).collect();
    let mut go_names = BTreeSet::new();
    let mut subtrees = Vec::new();
    for field in fields.iter().filter(|field| !kept.contains(&name_of(field))) {
        let object = &layout.nodes[layout.nodes[*field].parent?];
        let (_, go_name) = object.schema.origin.named.as_ref()?.owner_of(name_of(field)?)?;
        // A field that no built-in version has is named after its JSON key, which could be any text.
        if go_name.chars().all(|letter| letter.is_ascii_alphanumeric()) {
            go_names.insert(go_name.clone());
            subtrees.push(layout.subtree(*field));
        }
    }
    let action = if kept.is_empty() { Action::OpenWhole } else { Action::OpenFields(Vec::from_iter(go_names)) };
    let reach = Reach::of(subtrees, OPENING_BYTES * objects.len() as u64);
    Some(Offer { key, action, reach, by_path: Vec::new() })
}

/// Whether the server would store or merge something differently without this node, or the project asked for its checks.
fn must_stay(layout: &Layout, node: &Node) -> bool {
    let schema = node.schema;
    // In an open object, a list is atomic and a map is granular.
    let merges_otherwise =
        matches!(schema.list_type.as_deref(), Some("map" | "set")) || schema.map_type.as_deref() == Some("atomic");
    let list = node.parent.and_then(|item| layout.nodes[item].parent).map(|list| layout.nodes[list].schema);
    let is_list_key = list.zip(node.name).is_some_and(|(list, name)| list.list_map_keys.contains(name));
    let is_the_projects = schema.origin.has_edited_checks() || schema.is_forbidden() || !schema.validations.is_empty();
    schema.default.is_some()
        || schema.embedded_resource
        || is_list_key
        || is_the_projects
        || (merges_otherwise && node.is_merged)
}

/// Whether a closed object lacks a field that its type has had in every built-in version.
fn lacks_upstream_fields(object: &Schema) -> bool {
    let outlines = Outlines::of(None);
    let Some(outline) = object.origin.type_name().and_then(|name| outlines.find(name)) else { return false };
    let lasting = object.properties.keys().filter(|name| outlines.has_lasting_property(outline, name)).count();
    lasting < outline.lasting && !object.preserves_unknown_fields()
}
