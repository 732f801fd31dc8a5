//! The edits to a value that could sway a node's rules, junctors or counts.

use std::collections::BTreeSet;

use serde_json::Value;

use super::hints::{Hint, hints};
use super::route::{NodePair, Route};
use super::sample::{Pin, Sampler, shape};
use super::scalar;
use crate::crd::schema::{Rule, Schema, SchemaPath, Step, Type};
use crate::server::cel::is_transition;

/// How many of a field's ordinary values are tried, beside those that a rule names.
const ORDINARY_VALUES: usize = 4;
/// How many fields are tried in an object whose fields are counted, or that a rule compares as a whole.
const COUNTED_FIELDS: usize = 6;
/// The largest list, map or string that an edit makes.
const LARGEST_SIZE: usize = 4_097;

pub struct Edit<'a> {
    route: Route<'a>,
    action: Action,
}

#[derive(PartialEq)]
enum Action {
    Set(Value),
    Remove,
    /// Puts a copy of a list's first item in front of it, where later edits change it.
    Repeat,
    Reverse,
}

/// The edits below one node, each once, in the order in which they were added.
pub struct Edits<'a> {
    pair: NodePair<'a>,
    /// The paths of the nodes below `pair` that hints have led through.
    passed: BTreeSet<SchemaPath>,
    pub list: Vec<Edit<'a>>,
}

impl<'a> Edits<'a> {
    pub fn new(pair: NodePair<'a>) -> Edits<'a> {
        Edits { pair, passed: BTreeSet::new(), list: Vec::new() }
    }

    /// For all that ties the parts of a value together in one schema.
    pub fn add_for_schema(&mut self, sampler: &mut Sampler<'a>, schema: &Schema) {
        self.add_for_rules(sampler, &[], &schema.validations);
        let mut hints = Vec::new();
        for branch in schema.branches() {
            branch_hints(branch, &SchemaPath::default(), &mut hints);
        }
        if schema.min_properties.is_some() || schema.max_properties.is_some() {
            hints.extend(field_hints(self.pair, &SchemaPath::default()));
        }
        if schema.min_items > Some(1) {
            hints.push(plain_hint(SchemaPath(vec![Step::Element])));
        }
        for hint in hints {
            self.add_for_hint(sampler, hint);
        }
    }

    /// For the rules of the node at `path`.
    pub fn add_for_rules(&mut self, sampler: &mut Sampler<'a>, path: &[Step], rules: &[Rule]) {
        let mut hints = hints(rules);
        for hint in &mut hints {
            hint.path.0.splice(..0, path.iter().cloned());
        }
        let paths: Vec<SchemaPath> = hints.iter().map(|hint| hint.path.clone()).collect();
        for hint in hints {
            self.add_for_hint(sampler, hint);
        }
        if !rules.iter().any(is_transition) {
            return;
        }
        // `self == oldSelf` names no field, and is broken by a change to any.
        let leads_further =
            |start: &SchemaPath| paths.iter().any(|other| other != start && other.0.starts_with(&start.0));
        for whole in paths.iter().filter(|whole| whole.0 == path || !leads_further(whole)) {
            let end = Route::new(self.pair, &whole.0).and_then(|route| route.end);
            for part in end.into_iter().flat_map(|end| field_hints(end, whole)) {
                self.add_for_hint(sampler, part);
            }
        }
    }

    /// For the old rules of the nodes that the edits so far reach into, which those edits may break.
    pub fn add_for_nodes_on_the_way(&mut self, sampler: &mut Sampler<'a>) {
        for path in std::mem::take(&mut self.passed) {
            if let Some(node) = self.pair.old.descend(&path.0) {
                self.add_for_rules(sampler, &path.0, &node.schema.validations);
            }
        }
    }

    /// Sets values that the old schema may well drop.
    pub fn add_unchecked(&mut self, path: &[Step], values: Vec<Value>) {
        let Some(route) = Route::new(self.pair, path) else { return };
        for value in values {
            self.add(&route, Action::Set(value));
        }
    }

    fn add_for_hint(&mut self, sampler: &mut Sampler<'a>, hint: Hint) {
        for length in 0..=hint.path.0.len() {
            // A resource that worked has no field that the old schema drops.
            let Some(route) = Route::new(self.pair, &hint.path.0[..length]) else { return };
            let Some(end) = route.end else { return };
            let is_last = length == hint.path.0.len();
            let mut values = if is_last { hint.values.clone() } else { Vec::new() };
            if is_last {
                values.extend(hint.patterns.iter().flat_map(|pattern| scalar::around_pattern(end.old.schema, pattern)));
                let sizes = hint.sizes.iter().filter(|size| **size <= LARGEST_SIZE);
                values.extend(sizes.flat_map(|size| sampler.of_size(end, *size)));
            }
            let is_compound = matches!(shape(end), Some(Type::Object | Type::Array));
            if is_last && !is_compound {
                values.extend(ordinary_values(sampler, end));
            }
            if length > 0 && !is_last {
                self.passed.insert(SchemaPath(hint.path.0[..length].to_vec()));
            }
            if length > 0 {
                values.retain(|value| is_compound || sampler.takes(end.old, value));
                values.extend(sampler.sample(end));
                self.add(&route, Action::Remove);
            }
            for value in values {
                self.add(&route, Action::Set(value));
            }
            if hint.path.0[length..] == [Step::Element] && shape(end) == Some(Type::Object) {
                self.add_keys(sampler, &hint);
            }
            if shape(end) == Some(Type::Array) {
                self.add(&route, Action::Repeat);
                if end.new.is_some_and(|new| new.schema.list_type != end.old.schema.list_type) {
                    self.add(&route, Action::Reverse);
                }
            }
        }
    }

    /// A loop over a map runs over its keys, so a hint for the map's values may be one for those.
    fn add_keys(&mut self, sampler: &mut Sampler<'a>, hint: &Hint) {
        let any_text = Schema::of(Type::String);
        let mut keys = hint.values.clone();
        keys.extend(hint.patterns.iter().flat_map(|pattern| scalar::around_pattern(&any_text, pattern)));
        keys.extend(hint.sizes.iter().filter(|size| **size <= LARGEST_SIZE).map(|size| "a".repeat(*size).into()));
        for key in keys.iter().filter_map(Value::as_str) {
            let mut path = hint.path.clone();
            path.pop();
            if let Some(route) = Route::new(self.pair, &path.join(Some(&key.into())).0)
                && let Some(value) = route.end.and_then(|end| sampler.sample(end))
            {
                self.add(&route, Action::Set(value));
            }
        }
    }

    fn add(&mut self, route: &Route<'a>, action: Action) {
        let has_route =
            |edit: &Edit| edit.route.steps.iter().map(|(_, step)| step).eq(route.steps.iter().map(|(_, step)| step));
        if !self.list.iter().any(|edit| edit.action == action && has_route(edit)) {
            self.list.push(Edit { route: route.clone(), action });
        }
    }
}

impl<'a> Edit<'a> {
    /// `None` if the edit has nothing to work on.
    pub fn applied(&self, sampler: &mut Sampler<'a>, value: &Value) -> Option<Value> {
        let present = value.pointer(&self.route.pointer());
        let replacement = match &self.action {
            Action::Set(replacement) => Some(replacement.clone()),
            Action::Remove => present.map(|_| None)?,
            Action::Reverse => Some(present?.as_array()?.iter().rev().cloned().collect()),
            Action::Repeat => {
                let list = self.route.end?;
                let mut items = present.and_then(Value::as_array).cloned().unwrap_or_default();
                let item = match items.first() {
                    None => sampler.sample(list.items())?,
                    Some(first) if list.old.schema.list_type.as_deref().is_none_or(|name| name == "atomic") => {
                        first.clone()
                    }
                    Some(first) => sampler.another_item(list, first, items.len())?,
                };
                items.insert(0, item);
                Some(items.into())
            }
        };
        let mut edited = value.clone();
        sampler.set(&mut edited, Pin { steps: &self.route.steps, value: replacement.as_ref() })?;
        Some(edited)
    }
}

fn ordinary_values<'a>(sampler: &mut Sampler<'a>, pair: NodePair<'a>) -> Vec<Value> {
    let mut values = scalar::ordinary(pair.old.schema);
    values.retain(|value| sampler.takes(pair.old, value));
    values.truncate(ORDINARY_VALUES);
    if let [only] = &values[..] {
        let other = sampler.variant(pair, only, 1);
        values.extend(other);
    }
    values
}

fn plain_hint(path: SchemaPath) -> Hint {
    Hint { path, ..Hint::default() }
}

/// The first fields of the object at `path`, and its element if it is a list or a map.
fn field_hints(pair: NodePair, path: &SchemaPath) -> Vec<Hint> {
    let children = pair.old.schema.children().map(|(name, _)| name).take(COUNTED_FIELDS);
    children.map(|name| plain_hint(path.join(name))).collect()
}

/// What a branch of a junctor looks at.
fn branch_hints(branch: &Schema, path: &SchemaPath, hints: &mut Vec<Hint>) {
    let mut values = scalar::ordinary(branch);
    values.extend(scalar::edges(&Schema::default(), branch));
    let bounds = [branch.min_items, branch.max_items, branch.min_properties, branch.max_properties];
    let bounds = bounds.into_iter().flatten().filter_map(|bound| usize::try_from(bound).ok());
    let sizes = bounds.flat_map(|bound| [bound.saturating_sub(1), bound, bound + 1]).collect();
    let is_about_parts = !branch.required.is_empty() || branch.children().next().is_some();
    hints.push(Hint { values: if is_about_parts { Vec::new() } else { values }, sizes, ..plain_hint(path.clone()) });
    hints.extend(branch.required.iter().map(|name| plain_hint(path.join(Some(name)))));
    for (name, child) in branch.children() {
        branch_hints(child, &path.join(name), hints);
    }
    for inner in branch.branches() {
        branch_hints(inner, path, hints);
    }
}
