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
/// From this many on, a struct is upstream's even if it has fields that no built-in version has.
const UNMISTAKABLE: usize = 17;
/// A field is "lasting" if every built-in version of its type has it.
/// A whole type may lack one in this many of its lasting fields, as it does in a version older than those built in.
const FIELDS_PER_MISSING: usize = 6;
/// A masked type may have one field that upstream lacks for this many that it has.
const SHARED_PER_FOREIGN: usize = 3;

pub type Property<'a> = (&'a Text, &'a Arc<Schema>);

/// Whether the generator of a schema writes list types and map types. If so, their absence is evidence too.
#[derive(Clone, Copy, PartialEq)]
pub enum Topology {
    Written,
    NotWritten,
}

pub enum Judgement<'a> {
    Is(Fit<'a>),
    /// It could be any of these, or the user's own.
    Unsure(Vec<&'static str>),
    Unknown,
}

/// How some of an object's properties compare with one type.
pub struct Fit<'a> {
    object: &'a Schema,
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
    pub has_type_description: bool,
    /// Some shared property seems to be a struct of the user's own.
    has_own_struct: bool,
}

enum Confidence {
    No,
    Maybe,
    Yes,
}

/// Of the types that fit, the highest is the one. The fields are in the order of their importance.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    shared: usize,
    /// No field is missing. This is never set for a small type, because a small type that is whole is no
    /// likelier than a larger one that was masked.
    is_exact: bool,
    has_type_description: bool,
    /// Upstream uses the type as a field's type somewhere, and not only inlined.
    stands_alone: bool,
    constraints: usize,
    likeness: usize,
    weight: usize,
}

/// Which type `properties`, all or some of those of `object`, come from.
pub fn judge<'a>(
    outlines: &'static Outlines,
    object: &'a Schema,
    properties: &[Property],
    topology: Topology,
) -> Judgement<'a> {
    let mut sure = Vec::new();
    let mut possible = Vec::new();
    for (outline, shared, lasting) in outlines.sharing(properties.iter().map(|(name, _)| name.as_str())) {
        // Names alone rule out most types, which spares building their schemas.
        let missing = outline.lasting - lasting;
        let may_fit = |unlike: usize| {
            is_whole(outline, missing + unlike) || may_be_masked(shared - unlike, properties.len() + unlike - shared)
        };
        if !may_fit(0) || !may_fit(count_other_structs(outlines, outline, properties)) {
            continue;
        }
        let fit = Fit::new(outline, outlines.schema(outline), object, properties, missing);
        match fit.confidence() {
            Confidence::Yes => sure.push(fit),
            Confidence::Maybe => possible.push(fit),
            Confidence::No => {}
        }
    }
    let best = sure.iter().map(Fit::rank).max();
    sure.retain(|fit| Some(fit.rank()) == best);
    if sure.len() == 1 && !sure[0].may_be_a_copy(topology) {
        return Judgement::Is(sure.remove(0));
    }
    // There is no single sure fit, so the best of those that are left are offered for the user to choose from.
    let rivals = if sure.is_empty() { possible } else { sure };
    let Some(most) = rivals.iter().map(|fit| fit.shared.len()).max() else { return Judgement::Unknown };
    Judgement::Unsure(rivals.iter().filter(|fit| fit.shared.len() == most).map(|fit| fit.outline.name).collect())
}

/// A further type that an object inlines, of which an earlier one has explained some fields already. PodSecurityContext and
/// SecurityContext both have `runAsUser`, for one. `rest` are the properties that no type explains yet.
pub fn judge_overlapping<'a>(outlines: &'static Outlines, object: &'a Schema, rest: &[Property]) -> Option<Fit<'a>> {
    let mut fits = Vec::new();
    for (outline, unexplained, _) in outlines.sharing(rest.iter().map(|(name, _)| name.as_str())) {
        let shared: Vec<Property> =
            object.properties.iter().filter(|(name, _)| outlines.has_property(outline, name)).collect();
        let lasting = shared.iter().filter(|(name, _)| outlines.has_lasting_property(outline, name)).count();
        let missing = outline.lasting - lasting;
        // With fewer fields of its own, it could be a twin of the earlier type.
        if unexplained < 2 || shared.len() == unexplained || shared.len() <= SMALL + 1 || !is_whole(outline, missing) {
            continue;
        }
        let fit = Fit::new(outline, outlines.schema(outline), object, &shared, missing);
        if matches!(fit.confidence(), Confidence::Yes) {
            fits.push(fit);
        }
    }
    fits.into_iter().max_by_key(Fit::rank)
}

/// How many of `properties` share only their name with one of the type's, as the `spec` of a pod template does with
/// that of every other kind. None of them `resembles` its namesake.
fn count_other_structs(outlines: &Outlines, outline: &Outline, properties: &[Property]) -> usize {
    let mut count = 0;
    for (name, ours) in properties.iter().filter(|(_, ours)| !ours.properties.is_empty()) {
        let Some(theirs) = outlines.struct_at(outline, name).filter(|theirs| theirs.name != OBJECT_META) else {
            continue;
        };
        let common = ours.properties.keys().filter(|name| outlines.has_property(theirs, name)).count();
        if !is_half_of(common, ours) {
            count += 1;
        }
    }
    count
}

fn is_half_of(properties: usize, object: &Schema) -> bool {
    properties * 2 >= object.properties.len()
}

fn is_whole(outline: &Outline, missing: usize) -> bool {
    missing * FIELDS_PER_MISSING <= outline.lasting
}

/// One field in common says nothing, and a mask adds no fields.
fn may_be_masked(shared: usize, foreign: usize) -> bool {
    shared >= 2 && foreign * SHARED_PER_FOREIGN <= shared
}

impl<'a> Fit<'a> {
    fn new(
        outline: &'static Outline,
        upstream: &'static Schema,
        object: &'a Schema,
        properties: &[Property],
        missing: usize,
    ) -> Fit<'a> {
        let mut fit = Fit {
            object,
            outline,
            upstream,
            shared: Vec::new(),
            foreign: 0,
            missing,
            weight: 0,
            likenesses: Vec::new(),
            constraints: 0,
            has_type_description: wording::reaches(SAME, object, upstream),
            has_own_struct: false,
        };
        if fit.has_same_map_type() {
            fit.constraints += 1;
        }
        for (name, ours) in properties {
            match upstream.properties.get(*name) {
                Some(theirs) if resembles(ours, theirs) => fit.add_shared(name, ours, theirs),
                // The name is upstream's but the form is not, so upstream's field is missing after all.
                Some(_) => {
                    fit.foreign += 1;
                    fit.missing += 1;
                }
                None => fit.foreign += 1,
            }
        }
        fit
    }

    fn add_shared(&mut self, name: &Text, ours: &Schema, theirs: &Schema) {
        self.shared.push(name.clone());
        let likeness = wording::likeness(ours, theirs);
        self.likenesses.extend(likeness);

        let (ours, theirs) = innermost(ours, theirs);
        let has_same_enum = !ours.enumeration.is_empty() && ours.enumeration == theirs.enumeration;
        if has_same_enum || is_set_alike(&ours.pattern, &theirs.pattern) || is_set_alike(&ours.default, &theirs.default)
        {
            self.constraints += 1;
        }
        let common = common_properties(ours, theirs);
        self.weight += 1 + common;
        let has_other_fields = common < ours.properties.len() || (common > 0 && !declares_required(ours, theirs));
        if has_other_fields && !is_object_meta(theirs) && likeness.is_none_or(|likeness| likeness < SIMILAR) {
            self.has_own_struct = true;
        }
    }

    /// The anchor test. A type is either whole or masked, and its descriptions are upstream's, somebody else's
    /// or gone. Each of those cases asks for other evidence.
    fn confidence(&self) -> Confidence {
        let shared = self.shared.len();
        // For example `{metadata, spec}` around a spec of the user's own, which is no PodTemplateSpec.
        if shared == 0 || (self.has_own_struct && shared <= SMALL) {
            return Confidence::No;
        }
        let has_descriptions = !self.likenesses.is_empty();
        if self.is_whole() {
            if shared > LARGE {
                // Nobody writes all the fields of a Container by chance, whatever the descriptions say.
                Confidence::Yes
            } else if self.has_upstream_wording() {
                self.whole_with_upstream_wording()
            } else if has_descriptions {
                self.whole_with_other_wording()
            } else {
                self.whole_without_descriptions()
            }
        } else if !may_be_masked(shared, self.foreign) {
            // For example a struct of the user's own with `image`, `env` and five fields that no Container has.
            Confidence::No
        } else if self.has_upstream_wording() {
            self.masked_with_upstream_wording()
        } else if has_descriptions && self.has_no_foreign() && shared > SMALL + 1 {
            // For example seven fields of a SecurityContext, and no others, in the user's own words.
            Confidence::Maybe
        } else if has_descriptions {
            // For example `{image, resources}` in the user's own words.
            Confidence::No
        } else {
            self.masked_without_descriptions()
        }
    }

    /// For example a Toleration with its comments. If it stands beside other fields, it may be inlined or
    /// imitated: people copy a comment or two into a struct of their own, but seldom all of them.
    fn whole_with_upstream_wording(&self) -> Confidence {
        let is_verbatim = self.has_type_description || self.agreeing_descriptions() == self.likenesses.len();
        if self.has_no_foreign() || (is_verbatim && self.is_more_than_a_name()) {
            Confidence::Yes
        } else {
            Confidence::No
        }
    }

    /// For example `{name, value}` with one comment of HTTPHeader's and one of the user's.
    fn whole_with_other_wording(&self) -> Confidence {
        let is_telling = self.agreeing_descriptions() > 0 || self.shared.len() > SMALL + 1;
        if self.has_no_foreign() && is_telling { Confidence::Maybe } else { Confidence::No }
    }

    /// After `maxDescLen=0`, only the shape is left. That of an EnvVar is enough, with all that stands below
    /// `valueFrom`, but `{name, value}` could be anybody's.
    fn whole_without_descriptions(&self) -> Confidence {
        let shared = self.shared.len();
        // Beside other fields, it takes more of its own to tell an inlined struct from chance.
        let is_distinctive = if self.has_no_foreign() { shared > 1 && self.weight > SMALL } else { shared > SMALL + 1 };
        if is_distinctive && self.keeps_required() {
            Confidence::Yes
        } else if self.has_no_foreign() && self.is_more_than_a_name() {
            Confidence::Maybe
        } else {
            Confidence::No
        }
    }

    /// For example a Container that a mask has cut down to `name`, `image` and `env`, with their comments.
    /// Without `name`, which upstream requires, it may as well be a struct that borrows the other two. So may a few plain
    /// fields of a type that requires none: many a reference type has three comments of ObjectReference's.
    fn masked_with_upstream_wording(&self) -> Confidence {
        let is_large = self.shared.len() >= LARGE;
        let has_more_than_comments = is_large
            || self.has_type_description
            || self.constraints > 0
            || self.weight > self.shared.len()
            || (!self.upstream.required.is_empty() && self.keeps_required());
        let is_intact =
            self.has_no_foreign() && declares_required(self.object, self.upstream) && has_more_than_comments;
        if is_intact || (is_large && self.keeps_required()) {
            Confidence::Yes
        } else if self.has_no_foreign() || is_large {
            Confidence::Maybe
        } else {
            Confidence::No
        }
    }

    /// For example ten bare fields of a PodSpec. What settles it is that `containers` is still required.
    fn masked_without_descriptions(&self) -> Confidence {
        let is_large = self.shared.len() >= LARGE;
        let is_telling = is_large || (self.has_no_foreign() && self.weight > SMALL);
        if is_large && self.keeps_required() && !self.upstream.required.is_empty() {
            Confidence::Yes
        } else if is_telling && declares_required(self.object, self.upstream) {
            Confidence::Maybe
        } else {
            Confidence::No
        }
    }

    /// Whether the type's own description is upstream's, or most of those of its fields are.
    fn has_upstream_wording(&self) -> bool {
        let agreeing = self.agreeing_descriptions();
        let described = self.likenesses.len();
        // An earlier config may have replaced many of a large type's descriptions. A quarter is enough there.
        let is_enough_for_large = self.shared.len() >= LARGE && agreeing >= 2 && agreeing * 4 >= described;
        self.has_type_description || agreeing * 2 > described || is_enough_for_large
    }

    /// A small type has little else to show, so its descriptions must be all but the same.
    fn agreeing_descriptions(&self) -> usize {
        let needed = if self.shared.len() <= SMALL && !self.has_same_map_type() { SAME } else { SIMILAR };
        self.likenesses.iter().filter(|likeness| **likeness >= needed).count()
    }

    fn is_whole(&self) -> bool {
        is_whole(self.outline, self.missing)
    }

    fn has_no_foreign(&self) -> bool {
        self.foreign == 0
    }

    fn has_same_map_type(&self) -> bool {
        is_set_alike(&self.object.map_type, &self.upstream.map_type)
    }

    /// Any struct may have a `name`. It suggests a LocalObjectReference only with that type's map type.
    fn is_more_than_a_name(&self) -> bool {
        self.shared.len() > 1 || self.has_same_map_type()
    }

    fn keeps_required(&self) -> bool {
        self.upstream.required.iter().all(|name| self.object.required.contains(name))
    }

    /// Small references are often copied, comments and all, but without the marker that gives their map type.
    fn may_be_a_copy(&self, topology: Topology) -> bool {
        let lacks_marker = self.object.map_type.is_none() && self.upstream.map_type.is_some();
        topology == Topology::Written && self.shared.len() <= SMALL && lacks_marker
    }

    fn rank(&self) -> Rank {
        Rank {
            shared: self.shared.len(),
            is_exact: self.missing == 0 && self.weight > SMALL,
            has_type_description: self.has_type_description,
            stands_alone: !self.outline.only_inlined,
            constraints: self.constraints,
            likeness: self.likenesses.iter().sum(),
            weight: self.weight,
        }
    }

    /// Whether what stands below can be trusted to be upstream's, unknown fields and all.
    pub fn is_beyond_doubt(&self) -> bool {
        self.is_whole() && (self.has_no_foreign() || self.shared.len() >= UNMISTAKABLE)
    }
}

/// Whether `ours` could be `theirs` from another version or generator, or after overrides.
pub fn resembles(ours: &Schema, theirs: &Schema) -> bool {
    let (ours, theirs) = innermost(ours, theirs);
    types_agree(ours, theirs) && properties_agree(ours, theirs)
}

fn types_agree(ours: &Schema, theirs: &Schema) -> bool {
    match (ours.kind, theirs.kind) {
        (Some(Type::Number), Some(Type::Integer)) => true,
        (Some(ours), Some(theirs)) => ours == theirs,
        // Other generators write a Quantity or an IntOrString as a plain string or number.
        (Some(kind), None) if theirs.int_or_string => matches!(kind, Type::String | Type::Integer | Type::Number),
        (Some(_), None) | (None, _) => true,
    }
}

/// A struct may have lost its properties, or be spelled out where upstream is opaque, but it is never a map.
fn properties_agree(ours: &Schema, theirs: &Schema) -> bool {
    if theirs.properties.is_empty() {
        return ours.properties.is_empty() || theirs.values().is_none();
    }
    if ours.properties.is_empty() {
        return ours.values().is_none();
    }
    let common = common_properties(ours, theirs);
    is_half_of(common, ours) || (common > 0 && is_object_meta(theirs))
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

/// Whether `ours` has each property that `theirs` requires, required or not.
fn declares_required(ours: &Schema, theirs: &Schema) -> bool {
    theirs.required.iter().all(|name| ours.properties.contains_key(name))
}
