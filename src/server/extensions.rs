//! A value against the `x-kubernetes-` keywords of its schema.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::cause::Objection;
use super::cel::{Evaluator, Old, SchemaView, field_path_names};
use super::coerce::{Position, schema_of};
use super::correlate::{Pair, PairedItems};
use super::fault::ValueFaults;
use super::field::{Field, ValuePath};
use super::metadata;
use super::switch::Switch;
use super::value::{Subject, Validator};
use super::wording::shown;
use crate::crd::schema::Schema;
use crate::text::code;
use crate::text::diagnostic::Diagnostic;

/// A value that has a schema, as a walk meets it.
struct Stop<'v, 's> {
    field: Field<'v>,
    schema: &'s Schema,
    position: Position,
    /// In an update, the value with the stored one that it replaces, if there is one.
    pair: Option<Pair<'v>>,
    /// The pair that decides whether a broken rule is ratcheted: the value's own, or else the nearest one around it.
    ratchet: Option<Pair<'v>>,
    sight: Sight,
}

/// How CEL sees a value. The server runs no rule of a value that CEL cannot see.
#[derive(Clone, Copy, PartialEq)]
enum Sight {
    Whole,
    /// A resource's metadata, of which it sees only `name` and `generateName`.
    Names,
    Hidden,
}

impl<'v, 's> Stop<'v, 's> {
    fn start(field: &Field<'v>, schema: &'s Schema, position: Position, pair: Option<Pair<'v>>) -> Stop<'v, 's> {
        Stop { field: field.clone(), schema, position, pair, ratchet: pair, sight: Sight::Whole }
    }

    fn inner(&self, field: Field<'v>, schema: &'s Schema, pair: Option<Pair<'v>>) -> Stop<'v, 's> {
        Stop { field, schema, position: Position::Nested, pair, ratchet: pair.or(self.ratchet), sight: self.sight }
    }

    fn is_resource(&self) -> bool {
        self.position.holds_resource(self.schema)
    }

    fn sight_of(&self, key: &str) -> Sight {
        let has_added_metadata =
            || self.is_resource() && matches!(SchemaView::of_resource(self.schema), SchemaView::Resource(_));
        match (self.sight, key) {
            (Sight::Whole, "metadata") if has_added_metadata() => Sight::Names,
            (Sight::Whole, _) | (Sight::Names, "name" | "generateName") => Sight::Whole,
            _ => Sight::Hidden,
        }
    }

    /// The path of the field that a rule here blames, and the server's spelling of that.
    fn blamed(&self, field_path: Option<&str>) -> (ValuePath, String) {
        let (mut whole, mut relative, mut holder) = (self.field.path.clone(), ValuePath::default(), self.schema);
        for name in field_path_names(field_path.unwrap_or_default()) {
            whole = whole.key(&name);
            relative = path_to(&name, &relative, holder);
            holder = schema_of(holder, &name).unwrap_or(holder);
        }
        // The server takes all of a `fieldPath` for one name.
        let spelled =
            if relative.is_root() { self.field.path.clone() } else { self.field.path.key(&relative.for_server()) };
        (whole, spelled.for_server())
    }

    /// Calls `visit` on this value and then on each one within it.
    fn walk(&self, visit: &mut impl FnMut(&Stop<'v, 's>)) {
        visit(self);
        if let Some(schema) = &self.schema.items {
            let pairs = PairedItems::of(self.pair);
            for (index, item) in self.field.items().enumerate() {
                self.inner(item, schema, pairs.get(index)).walk(visit);
            }
        }
        for (key, entry) in self.field.entries() {
            let Some(schema) = schema_of(self.schema, key) else { continue };
            let entry = Field { path: path_to(key, &self.field.path, self.schema), ..entry };
            let mut inner = self.inner(entry, schema, self.pair.and_then(|pair| pair.field(key)));
            inner.sight = self.sight_of(key);
            if self.pair.is_some_and(|pair| !pair.can_ratchet_field(key)) {
                inner.ratchet = None;
            }
            inner.walk(visit);
        }
    }
}

fn path_to(key: &str, holder: &ValuePath, schema: &Schema) -> ValuePath {
    if schema.properties.contains_key(key) { holder.key(key) } else { holder.map_key(key) }
}

/// As objectmeta.Validate in apiextensions-apiserver. It is never ratcheted.
pub fn check_embedded(field: &Field, schema: &Schema, position: Position, faults: &mut ValueFaults) {
    Stop::start(field, schema, position, None).walk(&mut |stop| {
        if stop.is_resource() && stop.field.value.is_object() {
            metadata::check_embedded(&stop.field, faults);
        }
    });
}

/// As ValidateListSetsAndMaps in apiextensions-apiserver.
pub fn check_list_types(field: &Field, schema: &Schema, faults: &mut ValueFaults) {
    Stop::start(field, schema, Position::Nested, None).walk(&mut |stop| {
        let Some(list_type @ ("set" | "map")) = stop.schema.list_type.as_deref() else { return };
        if list_type == "map"
            && let Some(item) = stop.field.items().find(|item| item.is_set() && !item.value.is_object())
        {
            let objection = Objection::Invalid(
                Some(item.value.clone()),
                "must be an object for an array of list-type map".to_owned(),
            );
            return faults.refuse_as(code::VALUE_WRONG_TYPE, &item, "a list of type map holds only objects", objection);
        }
        let mut first_with = FxHashMap::default();
        let mut repeated = FxHashSet::default();
        for (index, item) in stop.field.items().enumerate() {
            let identity = if list_type == "map" { keys_of(item.value, stop.schema) } else { item.value.clone() };
            if let Some(first) = first_with.get(&identity) {
                let message = format!("item {first} of this {list_type} already has {}", shown(&identity));
                faults.report(&item, Diagnostic::of(code::VALUE_REPEATED, message));
                // The server names only the first repeat of each item.
                if repeated.insert(*first) {
                    faults.because(item.path.for_server(), Objection::Duplicate(Some(identity)));
                }
            } else {
                first_with.insert(identity, index);
            }
        }
    });
}

/// An item of a list of type `map`, cut down to its keys.
fn keys_of(item: &Value, list: &Schema) -> Value {
    let keys = list.list_map_keys.iter().filter_map(|key| Some((key.as_str(), item.get(key.as_str())?.clone())));
    keys.collect()
}

/// As Validator.Validate in apiextensions-apiserver's pkg/apiserver/schema/cel. It is only for a value that has
/// the types of its schema, since rules rely on them.
pub fn check_rules<'v, 's>(
    field: &Field<'v>,
    schema: &'s Schema,
    position: Position,
    pair: Option<Pair<'v>>,
    validator: Validator,
    evaluator: &mut Evaluator<'s>,
    faults: &mut ValueFaults,
) {
    Stop::start(field, schema, position, pair).walk(&mut |stop| {
        if stop.sight == Sight::Hidden {
            return;
        }
        let old = match (validator.subject, stop.pair) {
            (Subject::Default, _) => Old::OfDefault,
            (_, Some(pair)) => Old::Stored(pair.stored()),
            (_, None) => Old::Absent,
        };
        for failure in evaluator.evaluate(stop.schema, stop.field.value, stop.is_resource(), old) {
            let (path, for_server) = stop.blamed(failure.field_path);
            faults.report(&Field { path, value: stop.field.value }, failure.diagnostic);
            if let Some(objection) = failure.objection {
                faults.because(for_server, objection);
            }
            let can_ratchet = failure.can_ratchet && validator.server.has(Switch::Ratcheting);
            if can_ratchet && stop.ratchet.is_some_and(Pair::is_unchanged) {
                faults.ratchet_from(faults.len() - 1);
            }
        }
    });
}
