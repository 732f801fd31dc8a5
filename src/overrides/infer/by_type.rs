//! The masks and field overrides that hold wherever a type appears.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use serde_json::json;

use super::difference::{self, add_marker, is_emptied};
use super::{Body, Facing, facing_children};
use crate::crd::schema::{Member, NamedType, Schema};
use crate::text::data::Text;
use crate::types::upstream::Outlines;

/// Whether every built-in version has a field.
#[derive(Clone, Copy, PartialEq)]
enum Age {
    Lasting,
    Recent,
}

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
    for_each_type(roots, Uses::body)
}

/// The mask of each upstream type that lacks the same fields in every use. A CRD that is merely behind its source lacks
/// fields too. So the type must differ in nothing else, or lack a field that the CRDs' own Kubernetes had.
pub fn masks(roots: &[Facing], is_upstream: &dyn Fn(&str) -> bool) -> Body {
    let is_recent = OnceCell::new();
    let mask = |uses: &Uses, types: &Types| {
        let is_cut_on_purpose = || {
            uses.has_field(Age::Lasting, false)
                && *is_recent.get_or_init(|| types.values().any(|it| it.has_field(Age::Recent, true)))
        };
        let is_masked =
            is_upstream(&uses.named.name) && uses.is_uniform() && (uses.only_lacks_fields() || is_cut_on_purpose());
        if is_masked { uses.mask() } else { Body::new() }
    };
    for_each_type(roots, mask)
}

fn for_each_type<'a>(roots: &[Facing<'a>], rule: impl Fn(&Uses<'a>, &Types) -> Body) -> Body {
    let mut types = Types::new();
    for root in roots {
        collect(*root, &mut types);
    }
    let bodies = types.iter().map(|(name, uses)| (name, rule(uses, &types))).filter(|(_, body)| !body.is_empty());
    bodies.map(|(name, body)| ((*name).to_owned(), body.into())).collect()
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

fn only_lacks_fields(node: Facing) -> bool {
    node.ours == node.wanted
        || (difference::keywords(node).is_empty() && facing_children(node).all(|(_, child)| only_lacks_fields(child)))
}

impl Uses<'_> {
    fn is_uniform(&self) -> bool {
        self.named.fields().iter().all(|member| {
            self.nodes.iter().all(|node| is_in(node.wanted, member) == is_in(self.nodes[0].wanted, member))
        })
    }

    fn only_lacks_fields(&self) -> bool {
        let names: Vec<&Text> = self.named.fields().iter().flat_map(Member::json_names).collect();
        let mut fields = self.nodes.iter().flat_map(|node| facing_children(*node));
        fields.all(|(name, field)| name.is_some_and(|name| !names.contains(&name)) || only_lacks_fields(field))
    }

    /// Whether the type is built in, and has a field of this age that the CRDs want, or do not.
    fn has_field(&self, age: Age, is_wanted: bool) -> bool {
        let outlines = Outlines::of(None);
        let Some(outline) = outlines.find(&self.named.name) else { return false };
        let mut names = self.named.fields().iter().flat_map(Member::json_names);
        names.any(|name| {
            outlines.has_lasting_property(outline, name) == (age == Age::Lasting)
                && self.nodes[0].wanted.properties.contains_key(name) == is_wanted
        })
    }

    /// It keeps each field that any use wants.
    fn mask(&self) -> Body {
        let is_kept = |member: &&Member| self.nodes.iter().any(|node| is_in(node.wanted, member));
        let (kept, unwanted): (Vec<&Member>, Vec<&Member>) = self.named.fields().iter().partition(is_kept);
        if !unwanted.iter().any(|member| self.nodes.iter().any(|node| is_in(node.ours, member))) {
            return Body::new();
        }
        // A field that upstream adds should stay hidden, and one that the project adds should show.
        let (key, members) =
            if self.named.name.starts_with("k8s.io/") { ("fieldMask", kept) } else { ("dropFields", unwanted) };
        Body::from_iter([(key.to_owned(), members.iter().map(|member| member.go_name().as_str()).collect())])
    }

    fn body(&self, types: &Types) -> Body {
        let mut body = self.mask();
        for member in self.named.fields() {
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
