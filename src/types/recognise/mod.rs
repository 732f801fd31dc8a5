//! Finds the upstream types in an existing schema, and gives its nodes their names.
//!
//! An object that plainly is some struct becomes an anchor. Below it, upstream's field types say
//! what everything is, which tells apart the types whose shapes are the same.

mod fit;
mod wording;

use std::sync::Arc;

use crate::crd::Kubernetes;
use crate::crd::schema::{Member, NamedType, Schema, SchemaPath};
use crate::text::data::Text;
use crate::text::source::Span;
use crate::types::upstream::Outlines;
use fit::{Judgement, Property, resembles};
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

/// Sets `origin.named` on each node that is of an upstream type: that of `version`, or else of
/// any. A pin's type is a canonical name, or any other for a type of the user's own.
pub fn recognise(root: &mut Arc<Schema>, version: Option<Kubernetes>, pins: &[(&SchemaPath, &str)]) -> Vec<Sighting> {
    let (outlines, writes_topology) = (Outlines::of(version), has_topology(root));
    let mut walk = Walk { outlines, writes_topology, pins, path: SchemaPath::default(), sightings: Vec::new() };
    walk.visit(root, None);
    walk.sightings
}

fn has_topology(schema: &Schema) -> bool {
    schema.map_type.is_some() || schema.list_type.is_some() || schema.children().any(|(_, child)| has_topology(child))
}

struct Walk<'a> {
    outlines: &'static Outlines,
    writes_topology: bool,
    pins: &'a [(&'a SchemaPath, &'a str)],
    path: SchemaPath,
    sightings: Vec<Sighting>,
}

/// What a node is, or is in part.
#[derive(Clone, Copy)]
struct Claim {
    upstream: &'static Schema,
    /// Whether a field that upstream lacks is from a newer Kubernetes, and not the user's.
    is_certain: bool,
}

/// A node's type, and the claims on it with the properties that each explains.
#[derive(Default)]
struct Identity {
    named: Option<Arc<NamedType>>,
    claims: Vec<(Claim, Vec<Text>)>,
}

impl Walk<'_> {
    fn visit(&mut self, node: &mut Arc<Schema>, expected: Option<Claim>) {
        if node.origin.named.is_some() {
            return;
        }
        let pin = self.pins.iter().rposition(|(path, _)| **path == self.path);
        let Identity { named, claims } = match (pin, expected.filter(|claim| resembles(node, claim.upstream))) {
            (Some(pin), _) => self.pinned(node, pin),
            (None, Some(claim)) => {
                let is_plain = claim.is_certain || wording::reaches(wording::SAME, node, claim.upstream);
                Identity::of(node, claim, is_plain)
            }
            // The resource itself is the user's, however much it looks like a Pod.
            (None, None) if self.path.0.is_empty() => Identity::default(),
            (None, None) => self.anchored(node),
        };
        let node = Arc::make_mut(node);
        node.origin.named = named;
        for (name, property) in &mut node.properties {
            let owner = claims.iter().find(|(_, names)| names.contains(name));
            let expected =
                owner.and_then(|(claim, _)| Some(Claim { upstream: claim.upstream.properties.get(name)?, ..*claim }));
            self.descend(Some(name), property, expected);
        }
        if let Some(element) = node.element_mut() {
            let expected =
                claims.first().and_then(|(claim, _)| Some(Claim { upstream: claim.upstream.element()?, ..*claim }));
            self.descend(None, element, expected);
        }
    }

    fn descend(&mut self, step: Option<&Text>, child: &mut Arc<Schema>, expected: Option<Claim>) {
        self.path.0.push(step.cloned());
        self.visit(child, expected);
        self.path.0.pop();
    }

    fn report(&mut self, node: &Schema, verdict: Recognition) {
        self.sightings.push(Sighting { path: self.path.clone(), span: node.origin.span(), verdict });
    }

    fn report_found(&mut self, node: &Schema, identity: &Identity) {
        let is_inlined = identity.named.as_ref().is_some_and(|named| named.name.is_empty());
        for (claim, names) in &identity.claims {
            let beside = node.properties.keys().filter(|name| is_inlined && !names.contains(name)).cloned().collect();
            let name = claim.upstream.origin.type_name().unwrap_or_default().into();
            self.report(node, Recognition::Found { name, beside });
        }
    }

    fn upstream(&self, name: &str) -> Option<&'static Schema> {
        self.outlines.find(name).map(|outline| self.outlines.schema(outline))
    }

    fn pinned(&mut self, node: &Schema, pin: usize) -> Identity {
        let name = self.pins[pin].1;
        let Some(upstream) = self.upstream(name) else {
            let named = NamedType { name: name.into(), ..anonymous(node.properties.keys().map(field).collect()) };
            return Identity { named: Some(Arc::new(named)), claims: Vec::new() };
        };
        let identity = Identity::of(node, Claim { upstream, is_certain: true }, false);
        if identity.claims[0].1.is_empty() && !resembles(node, upstream) {
            self.report(node, Recognition::Misfit(pin));
            return Identity::default();
        }
        self.report_found(node, &identity);
        identity
    }

    fn anchored(&mut self, node: &Schema) -> Identity {
        if node.int_or_string {
            let is_it = |upstream: &&Schema| node.pattern == upstream.pattern && node.any_of == upstream.any_of;
            let upstream = [QUANTITY, INT_OR_STRING].into_iter().filter_map(|name| self.upstream(name)).find(is_it);
            return Identity { named: upstream.and_then(|found| found.origin.named.clone()), claims: Vec::new() };
        }
        let mut rest: Vec<Property> = node.properties.iter().collect();
        let (mut claims, mut is_titled) = (Vec::new(), false);
        // A struct may inline several.
        while !rest.is_empty() {
            match fit::judge(self.outlines, node, &rest, self.writes_topology) {
                Judgement::Is(fit) => {
                    rest.retain(|(name, _)| !fit.shared.contains(name));
                    is_titled |= fit.titled;
                    claims.push((Claim { upstream: fit.upstream, is_certain: fit.is_beyond_doubt() }, fit.shared));
                }
                Judgement::Unsure(names) if claims.is_empty() => {
                    self.report(node, Recognition::Unsure(names));
                    break;
                }
                _ => break,
            }
        }
        let identity = match claims[..] {
            [] => Identity::default(),
            [(claim, _)] => Identity::of(node, claim, is_titled),
            _ => Identity::inlining(node, claims),
        };
        self.report_found(node, &identity);
        identity
    }
}

impl Identity {
    /// Properties that upstream lacks are newer fields of the type if `is_plain`. Otherwise they
    /// are those of a struct that inlines it, and out of the reach of its mask.
    fn of(node: &Schema, claim: Claim, is_plain: bool) -> Identity {
        let theirs = &claim.upstream.properties;
        let is_shared =
            |(name, ours): &Property| theirs.get(*name).is_some_and(|theirs| is_plain || resembles(ours, theirs));
        let shared: Vec<Text> = node.properties.iter().filter(is_shared).map(|(name, _)| name.clone()).collect();
        let mut named = claim.upstream.origin.named.clone();
        if let Some(named) = named.as_mut().filter(|_| shared.len() < node.properties.len()) {
            if !is_plain {
                return Identity::inlining(node, vec![(claim, shared)]);
            }
            let newer = node.properties.keys().filter(|name| !shared.contains(name)).map(field);
            let members = named.fields().iter().cloned().chain(newer).collect();
            *named = Arc::new(NamedType { name: named.name.clone(), ..anonymous(members) });
        }
        Identity { named, claims: vec![(claim, shared)] }
    }

    fn inlining(node: &Schema, claims: Vec<(Claim, Vec<Text>)>) -> Identity {
        let types = claims.iter().filter_map(|(claim, _)| claim.upstream.origin.named.clone());
        let inlined = types.map(|inlined| Member::Inline { go_name: inlined.short_name().into(), inlined });
        let own = node.properties.keys().filter(|name| !claims.iter().any(|(_, names)| names.contains(name)));
        Identity { named: Some(Arc::new(anonymous(inlined.chain(own.map(field)).collect()))), claims }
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
