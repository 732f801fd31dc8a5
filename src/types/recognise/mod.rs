//! Finds the upstream types in an existing schema, and gives its nodes their names.
//!
//! An object that plainly is some struct becomes an anchor. Below it, upstream's field types say
//! what everything is, which tells apart the types whose shapes are the same.

mod fit;
mod wording;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::crd::Kubernetes;
use crate::crd::schema::Step;
use crate::crd::schema::{Member, NamedType, Schema, SchemaPath};
use crate::text::data::Text;
use crate::text::source::Span;
use crate::types::upstream::Outlines;
use fit::{Judgement, Property, Topology, resembles};
pub use wording::is_reworded;

const QUANTITY: &str = "k8s.io/apimachinery/pkg/api/resource.Quantity";
const INT_OR_STRING: &str = "k8s.io/apimachinery/pkg/util/intstr.IntOrString";

pub struct Sighting {
    pub path: SchemaPath,
    pub span: Option<Span>,
    pub verdict: Recognition,
}

pub enum Recognition {
    /// An anchor. If it is inlined, `beside` has the properties that are not its own.
    Found { name: Text, beside: Vec<Text> },
    /// Left without a name, as it could be any of these.
    Unsure(Vec<&'static str>),
    /// The pin with this index names an upstream type that has another shape.
    Misfit(usize),
}

/// Sets `origin.named` on each node that is of an upstream type. The types are those of `version`, or without one,
/// those of every version. A pin gives the type at a path, by its canonical name if it is upstream's.
pub fn recognise(root: &mut Arc<Schema>, version: Option<Kubernetes>, pins: &[(&SchemaPath, &str)]) -> Vec<Sighting> {
    let mut walk = Walk::new(root, version, pins);
    walk.visit(root, None);
    walk.sightings
}

/// Like `recognise` for every version and without pins, but only for the nodes above these paths.
pub fn recognise_above(root: &mut Arc<Schema>, paths: &[SchemaPath]) {
    let mut ancestors = FxHashSet::default();
    for SchemaPath(steps) in paths {
        ancestors.extend((0..steps.len()).map(|depth| &steps[..depth]));
    }
    Walk { only: Some(ancestors), ..Walk::new(root, None, &[]) }.visit(root, None);
}

fn has_topology(schema: &Schema) -> bool {
    schema.map_type.is_some() || schema.list_type.is_some() || schema.children().any(|(_, child)| has_topology(child))
}

struct Walk<'a> {
    outlines: &'static Outlines,
    topology: Topology,
    pins: &'a [(&'a SchemaPath, &'a str)],
    /// The paths to visit, if not all.
    only: Option<FxHashSet<&'a [Step]>>,
    path: SchemaPath,
    sightings: Vec<Sighting>,
}

/// An upstream type that a node is taken to be, or to inline.
#[derive(Clone, Copy)]
struct Claim {
    upstream: &'static Schema,
    /// Whether a field that upstream lacks is from a newer Kubernetes, and not the user's.
    is_certain: bool,
}

/// A claim on a node, with the properties that it explains.
struct Part {
    claim: Claim,
    properties: Vec<Text>,
}

/// What to make of the properties that a node has and its upstream type lacks.
#[derive(Clone, Copy, PartialEq)]
enum Extras {
    /// They are fields of the type from a newer Kubernetes, and its mask hides them.
    Newer,
    /// They belong to a struct that inlines the type, and are out of the reach of its mask.
    UsersOwn,
}

/// A node's type, and the upstream types that it is made of.
#[derive(Default)]
struct Identity {
    named: Option<Arc<NamedType>>,
    parts: Vec<Part>,
}

impl<'a> Walk<'a> {
    fn new(root: &Schema, version: Option<Kubernetes>, pins: &'a [(&'a SchemaPath, &'a str)]) -> Walk<'a> {
        Walk {
            outlines: Outlines::of(version),
            topology: if has_topology(root) { Topology::Written } else { Topology::NotWritten },
            pins,
            only: None,
            path: SchemaPath::default(),
            sightings: Vec::new(),
        }
    }

    fn visit(&mut self, node: &mut Arc<Schema>, expected: Option<Claim>) {
        if node.origin.named.is_some() {
            return;
        }
        let pin = self.pins.iter().rposition(|(path, _)| **path == self.path);
        let identity = match (pin, expected.filter(|claim| resembles(node, claim.upstream))) {
            (Some(pin), _) => self.pinned(node, pin),
            // The parent's upstream type says what this field is.
            (None, Some(claim)) if claim.is_certain || wording::reaches(wording::SAME, node, claim.upstream) => {
                Identity::of(node, claim, Extras::Newer)
            }
            (None, Some(claim)) => Identity::of(node, claim, Extras::UsersOwn),
            // The resource itself is the user's, however much it looks like a Pod.
            (None, None) if self.path.0.is_empty() => Identity::default(),
            (None, None) => self.anchored(node),
        };
        let node = Arc::make_mut(node);
        node.origin.named.clone_from(&identity.named);
        for (name, property) in &mut node.properties {
            self.descend(Some(name), property, identity.claim_on_property(name));
        }
        if let Some(element) = node.element_mut() {
            self.descend(None, element, identity.claim_on_element());
        }
    }

    fn descend(&mut self, step: Option<&Text>, child: &mut Arc<Schema>, expected: Option<Claim>) {
        self.path.push(step);
        if self.only.as_ref().is_none_or(|paths| paths.contains(&self.path.0[..])) {
            self.visit(child, expected);
        }
        self.path.pop();
    }

    fn report(&mut self, node: &Schema, verdict: Recognition) {
        self.sightings.push(Sighting { path: self.path.clone(), span: node.origin.span(), verdict });
    }

    fn report_found(&mut self, node: &Schema, identity: &Identity) {
        let is_inlined = identity.named.as_ref().is_some_and(|named| named.name.is_empty());
        for Part { claim, properties } in &identity.parts {
            let is_beside = |name: &&Text| is_inlined && !properties.contains(name);
            let beside = node.properties.keys().filter(is_beside).cloned().collect();
            let name = claim.upstream.origin.type_name().unwrap_or_default().into();
            self.report(node, Recognition::Found { name, beside });
        }
    }

    fn upstream(&self, name: &str) -> Option<&'static Schema> {
        self.outlines.schema_of(name)
    }

    fn pinned(&mut self, node: &Schema, pin: usize) -> Identity {
        let (_, name) = self.pins[pin];
        let Some(upstream) = self.upstream(name) else {
            let named = NamedType { name: name.into(), ..anonymous(node.properties.keys().map(field).collect()) };
            return Identity { named: Some(Arc::new(named)), parts: Vec::new() };
        };
        let identity = Identity::of(node, Claim { upstream, is_certain: true }, Extras::UsersOwn);
        let explains_nothing = identity.parts.iter().all(|part| part.properties.is_empty());
        if explains_nothing && !resembles(node, upstream) {
            self.report(node, Recognition::Misfit(pin));
            return Identity::default();
        }
        self.report_found(node, &identity);
        identity
    }

    /// Judges a node by its own fields, where neither a pin nor its parent's type says what it is.
    fn anchored(&mut self, node: &Schema) -> Identity {
        if node.int_or_string {
            let is_it = |upstream: &&Schema| node.pattern == upstream.pattern && node.any_of == upstream.any_of;
            let upstream = [QUANTITY, INT_OR_STRING].into_iter().filter_map(|name| self.upstream(name)).find(is_it);
            return Identity { named: upstream.and_then(|found| found.origin.named.clone()), parts: Vec::new() };
        }
        let mut rest: Vec<Property> = node.properties.iter().collect();
        let mut parts = Vec::new();
        let mut extras = Extras::UsersOwn;
        // A struct may inline several types, so what one leaves unexplained is judged again.
        while !rest.is_empty() {
            let overlapping = if parts.is_empty() { None } else { fit::judge_overlapping(self.outlines, node, &rest) };
            match overlapping.map_or_else(|| fit::judge(self.outlines, node, &rest, self.topology), Judgement::Is) {
                Judgement::Is(fit) => {
                    rest.retain(|(name, _)| !fit.shared.contains(name));
                    if fit.has_type_description {
                        extras = Extras::Newer;
                    }
                    let claim = Claim { upstream: fit.upstream, is_certain: fit.is_beyond_doubt() };
                    parts.push(Part { claim, properties: fit.shared });
                }
                Judgement::Unsure(names) if parts.is_empty() => {
                    self.report(node, Recognition::Unsure(names));
                    break;
                }
                _ => break,
            }
        }
        let identity = match &parts[..] {
            [] => Identity::default(),
            [only] => Identity::of(node, only.claim, extras),
            _ => Identity::inlining(node, parts),
        };
        self.report_found(node, &identity);
        identity
    }
}

impl Identity {
    /// A node that is of one upstream type, or inlines one.
    fn of(node: &Schema, claim: Claim, extras: Extras) -> Identity {
        let mut shared = Vec::new();
        let mut others = Vec::new();
        for (name, ours) in &node.properties {
            match claim.upstream.properties.get(name) {
                Some(theirs) if extras == Extras::Newer || resembles(ours, theirs) => shared.push(name.clone()),
                _ => others.push(name),
            }
        }
        let parts = vec![Part { claim, properties: shared }];
        match (&claim.upstream.origin.named, extras) {
            (Some(_), Extras::UsersOwn) if !others.is_empty() => Identity::inlining(node, parts),
            (Some(named), Extras::Newer) if !others.is_empty() => {
                let members = named.fields().iter().cloned().chain(others.into_iter().map(field)).collect();
                let extended = NamedType { name: named.name.clone(), ..anonymous(members) };
                Identity { named: Some(Arc::new(extended)), parts }
            }
            (named, _) => Identity { named: named.clone(), parts },
        }
    }

    /// A struct of the user's own that inlines upstream types.
    fn inlining(node: &Schema, parts: Vec<Part>) -> Identity {
        let mut members = Vec::new();
        for part in &parts {
            if let Some(inlined) = &part.claim.upstream.origin.named {
                members.push(Member::Inline { go_name: inlined.short_name().into(), inlined: Arc::clone(inlined) });
            }
        }
        for name in node.properties.keys() {
            if !parts.iter().any(|part| part.properties.contains(name)) {
                members.push(field(name));
            }
        }
        Identity { named: Some(Arc::new(anonymous(members))), parts }
    }

    fn claim_on_property(&self, name: &Text) -> Option<Claim> {
        let claim = self.parts.iter().find(|part| part.properties.contains(name))?.claim;
        Some(Claim { upstream: claim.upstream.properties.get(name)?, ..claim })
    }

    fn claim_on_element(&self) -> Option<Claim> {
        let claim = self.parts.first()?.claim;
        Some(Claim { upstream: claim.upstream.element()?, ..claim })
    }
}

fn anonymous(members: Vec<Member>) -> NamedType {
    NamedType { name: Text::default(), declared: None, members, underlying: None }
}

/// A field whose Go name is not known. The overrides match names in any case, so this one serves.
fn field(json_name: &Text) -> Member {
    let mut letters = json_name.chars();
    let go_name = letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect();
    Member::Field { go_name, json_name: json_name.clone() }
}
