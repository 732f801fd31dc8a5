//! The masks and field overrides that hold wherever a type appears.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::json;

use super::difference::{self, add_marker, is_emptied};
use super::{Body, facing_children};
use crate::crd::schema::{Member, NamedType, Schema};
use crate::text::data::Text;

/// Each use of one struct: the node that holds its properties, before and as wanted.
struct Uses<'a> {
    named: &'a NamedType,
    nodes: Vec<(&'a Schema, &'a Schema)>,
}

type Types<'a> = BTreeMap<&'a str, Uses<'a>>;

pub fn rules<'a>(schemas: impl Iterator<Item = (&'a str, &'a Arc<Schema>, &'a Arc<Schema>)>) -> Body {
    let mut types = Types::new();
    schemas.for_each(|(_, ours, wanted)| collect(ours, wanted, &mut types));
    let bodies = types.iter().map(|(name, uses)| (name, uses.body(&types)));
    bodies.filter(|(_, body)| !body.is_empty()).map(|(name, body)| ((*name).to_owned(), body.into())).collect()
}

fn collect<'a>(ours: &'a Schema, wanted: &'a Schema, types: &mut Types<'a>) {
    if let Some(named) = ours.origin.named.as_deref() {
        record(named, ours, wanted, types);
    }
    facing_children(ours, wanted).for_each(|(_, ours, wanted)| collect(ours, wanted, types));
}

/// A use with nothing left in it says nothing of the type's fields.
fn record<'a>(named: &'a NamedType, ours: &'a Schema, wanted: &'a Schema, types: &mut Types<'a>) {
    if !named.name.is_empty() && named.fields().iter().any(|member| is_in(wanted, member)) {
        types.entry(&named.name).or_insert(Uses { named, nodes: Vec::new() }).nodes.push((ours, wanted));
    }
    named.inlined().for_each(|inlined| record(inlined, ours, wanted, types));
}

fn is_in(schema: &Schema, member: &Member) -> bool {
    member.json_names().into_iter().any(|name| schema.properties.contains_key(name))
}

impl Uses<'_> {
    fn body(&self, types: &Types) -> Body {
        let mut body = Body::new();
        let is_kept = |member: &&Member| self.nodes.iter().any(|(_, wanted)| is_in(wanted, member));
        let (kept, others): (Vec<&Member>, Vec<&Member>) = self.named.fields().iter().partition(is_kept);
        if others.iter().any(|member| self.nodes.iter().any(|(ours, _)| is_in(ours, member))) {
            body.insert("fieldMask".to_owned(), kept.iter().map(|member| member.go_name().as_str()).collect());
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
        let mut bodies = self.nodes.iter().filter_map(|(parent, wanted_parent)| {
            let (ours, wanted) = (parent.properties.get(name)?, wanted_parent.properties.get(name)?);
            let presence = match (parent.required.contains(name), wanted_parent.required.contains(name)) {
                (true, false) => Some("optional"),
                (false, true) => Some("required"),
                _ => None,
            };
            Some(local(ours, wanted, presence, types))
        });
        let first = bodies.next().filter(|first| !first.is_empty())?;
        bodies.all(|other| other == first).then_some(first)
    }
}

/// It replaces the override of the value's type, so it starts as a copy of that.
fn local(ours: &Schema, wanted: &Schema, presence: Option<&str>, types: &Types) -> Body {
    let mut body = difference::keywords(ours, wanted);
    presence.into_iter().for_each(|marker| add_marker(&mut body, marker));
    let item = ours.facing_elements(wanted).map(|(ours, wanted)| local(ours, wanted, None, types));
    body.extend(item.filter(|item| !item.is_empty()).map(|item| ("itemOverride".to_owned(), item.into())));
    if !body.is_empty() && !is_emptied(ours, wanted) {
        body.extend(
            ours.origin.type_name().and_then(|name| types.get(name)).map(|uses| uses.body(types)).unwrap_or_default(),
        );
    }
    body
}
