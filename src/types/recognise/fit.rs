//! Weighs the evidence that an object is an upstream struct, when nothing around it says so.

use std::sync::Arc;

use super::wording::{self, SAME, SIMILAR};
use crate::crd::OBJECT_META;
use crate::crd::schema::{Schema, Type};
use crate::text::data::Text;
use crate::types::upstream::{Outline, Outlines};

/// Up to this many fields, a name and a type each are easily met by chance.
const SMALL: usize = 4;
/// From this many on, they are not.
const LARGE: usize = 8;

pub type Property<'a> = (&'a Text, &'a Arc<Schema>);

pub enum Judgement {
    Is(Fit),
    /// It could be any of these, or the user's own.
    Unsure(Vec<&'static str>),
    Unknown,
}

/// How some of an object's properties compare with one type.
pub struct Fit {
    outline: &'static Outline,
    pub upstream: &'static Schema,
    /// The properties that the type has too, in the same form.
    pub shared: Vec<Text>,
    /// How many properties the type lacks.
    foreign: usize,
    /// How many of the type's lasting properties the object lacks.
    missing: usize,
    /// The shared properties, and those that they share in turn.
    weight: usize,
    /// One for each shared property that both describe.
    likenesses: Vec<usize>,
    /// How many have upstream's pattern, enum or default; and one for the object's map type.
    constraints: usize,
    /// The object has the type's own description.
    pub titled: bool,
    /// Some shared property seems to be a struct of the user's own.
    strained: bool,
}

enum Confidence {
    No,
    Maybe,
    Yes,
}

/// Which type `properties`, all or some of those of `object`, come from. `writes_topology` says
/// that its generator would have kept upstream's map type.
pub fn judge(
    outlines: &'static Outlines,
    object: &Schema,
    properties: &[Property],
    writes_topology: bool,
) -> Judgement {
    let (mut sure, mut possible) = (Vec::new(), Vec::new());
    for (outline, shared, lasting) in outlines.sharing(properties.iter().map(|(name, _)| name.as_str())) {
        let may_be_masked = shared >= 2 && (properties.len() - shared) * 3 <= shared;
        if may_be_masked || is_whole(outline, outline.lasting - lasting) {
            let fit = Fit::new(outline, outlines.schema(outline), object, properties, lasting);
            match fit.confidence(object) {
                Confidence::Yes => sure.push(fit),
                Confidence::Maybe => possible.push(fit),
                Confidence::No => {}
            }
        }
    }
    let best = sure.iter().map(Fit::rank).max();
    sure.retain(|fit| Some(fit.rank()) == best);
    // Small references are often copied, comments and all, but without their marker.
    let lacks_marker = |fit: &Fit| object.map_type.is_none() && fit.upstream.map_type.is_some();
    if matches!(&sure[..], [fit] if !(writes_topology && fit.shared.len() <= SMALL && lacks_marker(fit))) {
        return Judgement::Is(sure.remove(0));
    }
    let rivals = if sure.is_empty() { possible } else { sure };
    let most = rivals.iter().map(|fit| fit.shared.len()).max();
    let names = rivals.iter().filter(|fit| Some(fit.shared.len()) == most).map(|fit| fit.outline.name);
    if most.is_some() { Judgement::Unsure(names.collect()) } else { Judgement::Unknown }
}

/// A version older than those built in lacks a few fields.
fn is_whole(outline: &Outline, missing: usize) -> bool {
    missing * 6 <= outline.lasting
}

impl Fit {
    fn new(
        outline: &'static Outline,
        upstream: &'static Schema,
        object: &Schema,
        properties: &[Property],
        lasting: usize,
    ) -> Fit {
        let mut fit = Fit {
            outline,
            upstream,
            shared: Vec::new(),
            foreign: 0,
            missing: outline.lasting - lasting,
            weight: 0,
            likenesses: Vec::new(),
            constraints: usize::from(is_set_alike(&object.map_type, &upstream.map_type)),
            titled: wording::reaches(SAME, object, upstream),
            strained: false,
        };
        for (name, ours) in properties {
            let Some(theirs) = upstream.properties.get(*name).filter(|theirs| resembles(ours, theirs)) else {
                fit.foreign += 1;
                fit.missing += usize::from(upstream.properties.contains_key(*name));
                continue;
            };
            let likeness = wording::likeness(ours, theirs);
            let (ours, theirs) = innermost(ours, theirs);
            fit.constraints += usize::from(
                is_set_alike(&ours.pattern, &theirs.pattern)
                    || is_set_alike(&ours.default, &theirs.default)
                    || !ours.enumeration.is_empty() && ours.enumeration == theirs.enumeration,
            );
            let common = common_properties(ours, theirs);
            let differs = common < ours.properties.len() || common > 0 && !has_required(ours, theirs);
            fit.strained |= differs && !is_object_meta(theirs) && likeness.is_none_or(|likeness| likeness < SIMILAR);
            fit.shared.push((*name).clone());
            fit.weight += 1 + common;
            fit.likenesses.extend(likeness);
        }
        fit
    }

    fn confidence(&self, object: &Schema) -> Confidence {
        let (shared, described) = (self.shared.len(), self.likenesses.len());
        let is_whole = is_whole(self.outline, self.missing);
        let is_alone = self.foreign == 0;
        let has_same_topology = is_set_alike(&object.map_type, &self.upstream.map_type);
        let bar = if shared <= SMALL && !has_same_topology { SAME } else { SIMILAR };
        let agreeing = self.likenesses.iter().filter(|likeness| **likeness >= bar).count();
        // An earlier config may have replaced many of a large type's descriptions.
        let is_vouched = self.titled || agreeing * 2 > described || shared >= LARGE && agreeing * 4 >= described.max(8);
        let keeps_required = self.upstream.required.iter().all(|name| object.required.contains(name));

        let (yes, maybe) = if shared == 0 || self.strained && shared <= SMALL {
            (false, false)
        } else if is_whole && shared > LARGE {
            (true, true)
        } else if is_whole && is_vouched {
            // People copy a comment or two into a struct of their own, but seldom all of them.
            let is_verbatim = self.titled || agreeing == described;
            (is_alone || is_verbatim && (shared > 1 || has_same_topology), false)
        } else if is_whole && described > 0 {
            (false, is_alone && agreeing > 0)
        } else if is_whole {
            let is_distinctive = if is_alone { shared > 1 && self.weight > SMALL } else { shared > SMALL + 1 };
            (is_distinctive && keeps_required, is_alone && (shared > 1 || has_same_topology))
        } else if self.foreign * 3 > shared || shared < 2 {
            (false, false)
        } else if is_vouched {
            let is_all_there = is_alone && has_required(object, self.upstream);
            (is_all_there || shared >= LARGE && keeps_required, is_alone || shared >= LARGE)
        } else if described > 0 {
            (false, false)
        } else {
            let is_anchored = keeps_required && !self.upstream.required.is_empty();
            let is_telling = shared >= LARGE || is_alone && self.weight > SMALL;
            (shared >= LARGE && is_anchored, is_telling && has_required(object, self.upstream))
        };
        match (yes, maybe) {
            (true, _) => Confidence::Yes,
            (_, true) => Confidence::Maybe,
            _ => Confidence::No,
        }
    }

    /// Of the types that fit, the highest is the one. A small type that is whole is no likelier
    /// than a larger one that was masked.
    fn rank(&self) -> impl Ord + use<> {
        let is_exact = self.missing == 0 && self.weight > SMALL;
        let likeness: usize = self.likenesses.iter().sum();
        (self.shared.len(), is_exact, self.titled, !self.outline.only_inlined, self.constraints, likeness, self.weight)
    }

    /// Whether what stands below can be trusted to be upstream's, unknown fields and all.
    pub fn is_beyond_doubt(&self) -> bool {
        is_whole(self.outline, self.missing) && (self.foreign == 0 || self.shared.len() > 2 * LARGE)
    }
}

/// Whether `ours` could be `theirs` from another version or generator, or after overrides.
pub fn resembles(ours: &Schema, theirs: &Schema) -> bool {
    let (ours, theirs) = innermost(ours, theirs);
    let kinds_agree = match (ours.kind, theirs.kind) {
        (Some(Type::Number), Some(Type::Integer)) => true,
        (Some(ours), Some(theirs)) => ours == theirs,
        (Some(kind), None) => !theirs.int_or_string || !matches!(kind, Type::Object | Type::Array | Type::Boolean),
        (None, _) => true,
    };
    let common = common_properties(ours, theirs);
    kinds_agree
        && match theirs.properties.is_empty() {
            true => ours.properties.is_empty() || theirs.values().is_none(),
            false if ours.properties.is_empty() => ours.values().is_none(),
            false => common * 2 >= ours.properties.len() || common > 0 && is_object_meta(theirs),
        }
}

/// Other generators write all of ObjectMeta, and the catalogue has only what controller-gen does.
fn is_object_meta(upstream: &Schema) -> bool {
    upstream.origin.type_name() == Some(OBJECT_META)
}

/// Looks through the lists and maps that both are.
fn innermost<'a>(mut ours: &'a Schema, mut theirs: &'a Schema) -> (&'a Schema, &'a Schema) {
    while let Some(elements) = ours.facing_elements(theirs) {
        (ours, theirs) = elements;
    }
    (ours, theirs)
}

fn is_set_alike<T: PartialEq>(ours: &Option<T>, theirs: &Option<T>) -> bool {
    ours.is_some() && ours == theirs
}

fn common_properties(ours: &Schema, theirs: &Schema) -> usize {
    ours.properties.keys().filter(|name| theirs.properties.contains_key(*name)).count()
}

fn has_required(ours: &Schema, theirs: &Schema) -> bool {
    theirs.required.iter().all(|name| ours.properties.contains_key(name))
}
