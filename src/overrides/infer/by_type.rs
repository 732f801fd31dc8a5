//! The masks and field overrides that hold wherever a type appears.

use std::collections::BTreeMap;

use serde_json::json;

use super::difference::{self, add_marker, is_emptied};
use super::{Body, Facing, facing_children};
use crate::crd::schema::{Member, NamedType, Schema};
use crate::text::data::Text;

/// Each use of one struct.
struct Uses<'a> {
    named: &'a NamedType,
    /// The nodes that hold its properties.
    nodes: Vec<Facing<'a>>,
}

/// By the name of the type.
type Types<'a> = BTreeMap<&'a str, Uses<'a>>;

/// The rule of each type that needs one, given the roots of all the versions of all the CRDs.
pub fn rules(roots: &[Facing]) -> Body {
    let mut types = Types::new();
    for root in roots {
        collect(*root, &mut types);
    }
    let mut rules = Body::new();
    for (name, uses) in &types {
        let body = uses.body(&types);
        if !body.is_empty() {
            rules.insert((*name).to_owned(), body.into());
        }
    }
    rules
}

fn collect<'a>(node: Facing<'a>, types: &mut Types<'a>) {
    if let Some(named) = node.ours.origin.named.as_deref() {
        record(named, node, types);
    }
    for (_, child) in facing_children(node) {
        collect(child, types);
    }
}

/// Records a use of `named`, and of each struct that it inlines.
fn record<'a>(named: &'a NamedType, node: Facing<'a>, types: &mut Types<'a>) {
    // A use with nothing left in it says nothing of the type's fields.
    if !named.name.is_empty() && named.fields().iter().any(|member| is_in(node.wanted, member)) {
        types.entry(&named.name).or_insert(Uses { named, nodes: Vec::new() }).nodes.push(node);
    }
    for inlined in named.inlined() {
        record(inlined, node, types);
    }
}

fn is_in(schema: &Schema, member: &Member) -> bool {
    member.json_names().into_iter().any(|name| schema.properties.contains_key(name))
}

impl Uses<'_> {
    /// The type's rule. Its mask keeps each field that any use wants.
    fn body(&self, types: &Types) -> Body {
        let mut body = Body::new();
        let is_kept = |member: &&Member| self.nodes.iter().any(|node| is_in(node.wanted, member));
        let (kept, unwanted): (Vec<&Member>, Vec<&Member>) = self.named.fields().iter().partition(is_kept);
        let is_still_there = |member: &&Member| self.nodes.iter().any(|node| is_in(node.ours, member));
        let go_names = |members: &[&Member]| members.iter().map(|member| member.go_name().as_str()).collect();
        if unwanted.iter().any(is_still_there) {
            // A field that upstream adds should stay hidden, and one that the project adds should show.
            match self.named.name.starts_with("k8s.io/") {
                true => body.insert("fieldMask".to_owned(), go_names(&kept)),
                false => body.insert("dropFields".to_owned(), go_names(&unwanted)),
            };
        }
        for member in kept {
            if let Member::Field { go_name, json_name } = member
                && let Some(field) = self.field(json_name, types)
            {
                body.entry("fieldOverrides").or_insert(json!({}))[go_name.as_str()] = field.into();
            }
        }
        body
    }

    /// The override of a field, if every use calls for the same.
    fn field(&self, name: &Text, types: &Types) -> Option<Body> {
        let mut bodies = self.nodes.iter().filter_map(|parent| {
            let field = Facing { ours: parent.ours.properties.get(name)?, wanted: parent.wanted.properties.get(name)? };
            Some(local_override(field, difference::presence_marker(*parent, name), types))
        });
        let first = bodies.next().filter(|first| !first.is_empty())?;
        bodies.all(|other| other == first).then_some(first)
    }
}

/// The override of a field or of a list's items. It is empty if they need none.
fn local_override(node: Facing, presence_marker: Option<&str>, types: &Types) -> Body {
    let mut body = difference::keywords(node);
    if let Some(marker) = presence_marker {
        add_marker(&mut body, marker);
    }
    if let Some(elements) = node.elements() {
        let item = local_override(elements, None, types);
        if !item.is_empty() {
            body.insert("itemOverride".to_owned(), item.into());
        }
    }
    // It will replace the override of the value's type, so it must say all that that one says.
    if !body.is_empty()
        && !is_emptied(node)
        && let Some(uses) = node.ours.origin.type_name().and_then(|name| types.get(name))
    {
        body.extend(uses.body(types));
    }
    body
}
