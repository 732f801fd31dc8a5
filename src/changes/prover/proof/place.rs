//! The parts of a resource as terms, and what the two schemas say of them.

use serde_json::Value as Json;

use super::Proof;
use super::key::{ClaimKey, TermKey};
use super::numbers::{Limit, Range};
use super::term::{Child, Constant, Make, Term, Truth, Value, always};
use crate::changes::prover::logic::Claim;
use crate::changes::prover::shift::{self, Shift, Use};
use crate::changes::prover::sort::Sort;
use crate::crd::node::{Node, RESOURCE_FIELDS, Slot};
use crate::crd::schema::{Schema, SchemaPath};
use crate::text::data::Text;

/// Which CRD a rule runs under.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Old,
    New,
}

/// A part of a resource that the old CRD took.
#[derive(Clone)]
pub struct Place<'a> {
    /// `None` if that CRD drops it.
    pub old: Option<Node<'a>>,
    pub new: Option<Node<'a>>,
    /// From the outermost schema of the proof.
    pub path: SchemaPath,
    /// That the resource has it, and it is not null.
    pub exists: Claim,
    pub is_null: Claim,
    /// The term that holds it, and the key that it has there.
    pub parent: Option<(Term, Term)>,
    /// It is part of the stored resource that an update replaces.
    pub is_stored: bool,
}

/// What comes of selecting a field, a key or an index.
pub struct Selected {
    pub is_present: Claim,
    /// An error unless it is present.
    pub value: Value,
}

impl Place<'_> {
    fn default(&self, side: Side) -> Option<&Json> {
        let node = if side == Side::Old { self.old } else { self.new };
        node.filter(|node| node.slot == Slot::Field)?.schema.default.as_deref()
    }

    fn has_other_default(&self) -> bool {
        self.new.is_some() && self.default(Side::Old) != self.default(Side::New)
    }

    /// Whether each side's default, if it has one, can be a constant of the proof.
    fn has_plain_defaults(&self) -> bool {
        let is_plain = |node: Node| {
            let sort = Sort::of_schema(node.schema);
            !node.schema.nullable && matches!(sort, Some(Sort::Bool | Sort::Int | Sort::Double | Sort::String))
        };
        self.old.into_iter().chain(self.new).all(is_plain)
    }
}

impl<'a> Proof<'a> {
    /// The schema that a term is known to fit.
    pub(super) fn old_schema(&self, term: Term) -> Option<&'a Schema> {
        let schema = self.about(term).place.as_ref()?.old?.schema;
        Sort::of_schema(schema).map(|_| schema)
    }

    /// `fallback` is the sort of a value that neither schema gives a type.
    pub(super) fn add_place(&mut self, place: Place<'a>, fallback: Sort) -> Term {
        let sort = place.old.into_iter().chain(place.new).find_map(|node| Sort::of_schema(node.schema));
        let term = self.fresh(sort.unwrap_or(fallback));
        self.settle(term, place);
        term
    }

    /// Makes a term a part of the resource, and assumes what the old schema says of a number or string there.
    fn settle(&mut self, term: Term, place: Place<'a>) {
        let exists = place.exists;
        self.about_mut(term).place = Some(place);
        let Some(schema) = self.old_schema(term) else { return };
        if self.sort(term).is_number() {
            self.about_mut(term).range = Range::of_numbers(schema);
            self.assume_listed_number(term, exists, schema);
        } else if self.sort(term) == Sort::String {
            self.assume_listed_text(term, exists);
        }
    }

    /// The key under which a list's item or a map's value meets the stored one that it replaces.
    pub(super) fn pairing_key(&mut self) -> Term {
        self.named(TermKey::PairingKey, Sort::Other, Make::Unknown)
    }

    pub(super) fn child(&mut self, parent: Term, key: Term, fallback: Sort) -> Child {
        let child = match self.about(parent).children.get(&key) {
            Some(child) => *child,
            None => self.add_child(parent, key, fallback),
        };
        self.about_mut(parent).children.insert(key, child);
        if !self.is_in_placeholder() && !self.about(parent).keys.contains(&key) {
            self.about_mut(parent).keys.push(key);
            self.unvisited.push(child.term);
        }
        child
    }

    fn add_child(&mut self, parent: Term, key: Term, fallback: Sort) -> Child {
        let sort = self.sort(parent);
        let name = if sort == Sort::List { None } else { self.as_text(key) };
        let Some(above) = self.about(parent).place.clone() else {
            return Child { term: self.fresh(fallback), is_given: self.unknown_presence(parent, key) };
        };
        let below = |node: Option<Node<'a>>| match &name {
            Some(name) => node?.field(name).kept(),
            None if sort == Sort::List => Some(node?.items()),
            None => node?.other_fields().kept(),
        };
        let mut place = Place {
            old: below(above.old),
            new: below(above.new),
            path: above.path.join(if sort == Sort::Object { name.as_ref() } else { None }),
            parent: Some((parent, key)),
            is_null: Claim::FALSE,
            ..above.clone()
        };
        let is_given = match (above.old, &name) {
            (Some(_), Some(_)) if place.old.is_none() => Claim::FALSE,
            (Some(holder), Some(name)) if is_always_given(holder, name, &place) => Claim::TRUE,
            _ => self.unknown_presence(parent, key),
        };
        // A rule takes a null field for an absent one, but sees the nulls in a list or map.
        if sort != Sort::Object && place.old.is_none_or(|node| node.schema.nullable || !node.is_declared) {
            place.is_null = self.logic.atom();
        }
        place.exists = self.logic.all([above.exists, is_given, !place.is_null]);
        Child { term: self.add_place(place, fallback), is_given }
    }

    fn unknown_presence(&mut self, parent: Term, key: Term) -> Claim {
        let sort = self.sort(parent);
        if let (Sort::List, Some(index @ 0.0..)) = (sort, self.as_number(key)) {
            let size = self.size_of(parent);
            return !self.is_within(size, Limit::up_to(index));
        }
        let is_present = self.logic.atom();
        if matches!(sort, Sort::List | Sort::Map) {
            let is_empty = self.is_empty(parent);
            self.logic.assume_if(is_present, !is_empty);
        }
        is_present
    }

    /// A child as one CRD has it, defaults included.
    pub(super) fn select(&mut self, parent: Term, key: Term, fallback: Sort, side: Side) -> Selected {
        let Child { term, is_given } = self.child(parent, key, fallback);
        let given = self.read(term, side);
        let as_given = Selected { is_present: is_given, value: self.only_if(is_given, &given) };
        let Some(place) = self.about(term).place.clone().filter(Place::has_other_default) else { return as_given };
        if !place.has_plain_defaults() {
            if side == Side::Old {
                return as_given;
            }
            let is_present = self.named_claim(ClaimKey::IsThereByNewDefault(term));
            let unrelated = self.unrelated(term, Use::Read);
            let value = self.split(unrelated);
            return Selected { is_present, value: self.only_if(is_present, &value) };
        }
        if side == Side::New {
            self.shifts.push(Shift { path: place.path.clone(), cause: shift::OTHER_DEFAULT });
        }
        let Some(default) = place.default(side) else { return as_given };
        let node = if side == Side::Old { place.old } else { place.new };
        let sort = node.and_then(|node| Sort::of_schema(node.schema)).unwrap_or(Sort::Other);
        let default = always(match (default, default.as_i64()) {
            (Json::Bool(truth), _) => self.constant(Sort::Bool, Constant::Bool(*truth)),
            (Json::String(text), _) => self.string(text),
            (_, Some(whole)) => self.whole(sort, whole.into()),
            _ => self.named(TermKey::Default(sort, default.to_string()), sort, Make::Unknown),
        });
        Selected { is_present: Claim::TRUE, value: self.either(Truth::of(is_given), &given, &default) }
    }

    /// What a rule gets from a term that is there, and may be null.
    pub(super) fn read(&mut self, term: Term, side: Side) -> Value {
        let value = self.read_existing(term, side);
        let Some(is_null) = self.about(term).place.as_ref().map(|place| place.is_null) else { return value };
        let null = always(self.constant(Sort::Other, Constant::Null));
        self.either(Truth::of(is_null), &null, &value)
    }

    /// What a rule gets from a term that is there, and not null.
    pub(super) fn read_existing(&mut self, term: Term, side: Side) -> Value {
        let term = self.as_used(term, Use::Read, side);
        if self.sort(term) == Sort::Int && self.old_schema(term).is_some() {
            self.reads_integer |= side == Side::New;
            if self.has_float_integers {
                let is_float = self.named_claim(ClaimKey::IsSpelledAsFloat(term));
                return self.only_if(!is_float, &always(term));
            }
        }
        if self.sort(term) != Sort::IntOrString {
            return self.split(term);
        }
        let is_int = self.named_claim(ClaimKey::IsInt(term));
        let [int, string] = [(Sort::Int, is_int), (Sort::String, !is_int)].map(|(sort, has_sort)| {
            let variant = self.named(TermKey::Variant(term, sort), sort, Make::Unknown);
            if let (Some(place), None) = (self.about(term).place.clone(), &self.about(variant).place) {
                let exists = self.logic.all([place.exists, has_sort]);
                self.settle(variant, Place { exists, ..place });
            }
            always(variant)
        });
        self.either(Truth::of(is_int), &int, &string)
    }

    /// The term itself, unless a new rule would see something else in it than the old rules did.
    pub(super) fn as_used(&mut self, term: Term, purpose: Use, side: Side) -> Term {
        let Some(Place { old: Some(old), new: Some(new), path, .. }) = self.about(term).place.clone() else {
            return term;
        };
        if side == Side::Old {
            return term;
        }
        if let Some(shift) = shift::find(old, new, purpose) {
            self.shifts.push(Shift { path: SchemaPath([path.0, shift.path.0].concat()), ..shift });
            return self.unrelated(term, purpose);
        }
        match Sort::of_schema(old.schema).zip(Sort::of_schema(new.schema)) {
            Some((Sort::Int, Sort::Double) | (Sort::Int | Sort::String, Sort::IntOrString)) | None => term,
            Some((Sort::IntOrString, Sort::Int | Sort::String)) => term,
            Some((before, after)) if before == after => term,
            // Such a change refuses values, and is reported for that.
            Some(_) => self.unrelated(term, purpose),
        }
    }

    /// What the new CRD makes of a term, where nothing that is known of the term holds for that.
    fn unrelated(&mut self, term: Term, purpose: Use) -> Term {
        let new = self.about(term).place.as_ref().and_then(|place| place.new);
        let sort = new.and_then(|node| Sort::of_schema(node.schema)).unwrap_or(Sort::Other);
        self.named(TermKey::Shifted(term, purpose), sort, Make::Unknown)
    }

    /// Assumes the junctors of an object that only ask which fields it has, such as `oneOf` over `required`.
    pub(super) fn assume_junctors(&mut self, term: Term, exists: Claim) {
        let (Some(schema), Sort::Object) = (self.old_schema(term), self.sort(term)) else { return };
        for claim in self.junctors(term, schema).into_iter().flatten() {
            self.logic.assume_if(exists, claim);
        }
    }

    /// A claim for each junctor of a schema, or `None` for one that asks more than which fields there are.
    fn junctors(&mut self, term: Term, schema: &Schema) -> Vec<Option<Claim>> {
        let mut claims: Vec<Option<Claim>> =
            schema.all_of.iter().map(|branch| self.fits_branch(term, branch)).collect();
        if let Some(branch) = &schema.not {
            claims.push(self.fits_branch(term, branch).map(|fits| !fits));
        }
        for (branches, is_exclusive) in [(&schema.any_of, false), (&schema.one_of, true)] {
            if !branches.is_empty() {
                let fits: Option<Vec<Claim>> = branches.iter().map(|branch| self.fits_branch(term, branch)).collect();
                claims.push(
                    fits.map(|fits| if is_exclusive { self.logic.tally(&fits)[1] } else { self.logic.any(fits) }),
                );
            }
        }
        claims
    }

    fn fits_branch(&mut self, term: Term, branch: &Schema) -> Option<Claim> {
        const FOLLOWED: [&str; 5] = ["required", "allOf", "anyOf", "oneOf", "not"];
        if !branch.keywords().iter().all(|(keyword, _)| FOLLOWED.contains(keyword)) {
            return None;
        }
        let mut claims: Vec<Claim> = self.junctors(term, branch).into_iter().collect::<Option<_>>()?;
        for name in &branch.required {
            // Null is enough for `required`, but not for `has`.
            self.old_schema(term)?.properties.get(name).filter(|field| !field.nullable)?;
            let key = self.string(name);
            claims.push(self.select(term, key, Sort::Other, Side::Old).is_present);
        }
        Some(self.logic.all(claims))
    }
}

/// Whether every object that the old CRD took has a field, so that the new CRD's default does not matter.
fn is_always_given(holder: Node, name: &Text, field: &Place) -> bool {
    if holder.is_root() && RESOURCE_FIELDS.contains(&name.as_str()) {
        return true;
    }
    if field.old.is_none_or(|node| node.schema.nullable || !node.is_declared) {
        return false;
    }
    if field.default(Side::Old).is_none() {
        return holder.schema.with_all_of().any(|schema| schema.required.contains(name));
    }
    // Where the status is a subresource, creating a resource drops it after it was defaulted.
    let may_be_dropped = holder.is_root() && name == "status";
    // With two different defaults, it matters whether the field was given. `Proof::select` then fills each one in.
    let is_filled_in_later = field.has_other_default() && field.has_plain_defaults() && !field.is_stored;
    !may_be_dropped && !is_filled_in_later
}
