//! The values to try at the place of a change, by the rule that reported it.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::edit::Edits;
use super::explore::{Distance, Exploration};
use super::route::NodePair;
use super::sample::{Sampler, shape};
use super::scalar;
use crate::changes::model::rule::Rule;
use crate::crd::schema::{self, Schema, Step, Type};
use crate::server::Judgement;
use crate::server::cel;
use crate::text::code;

/// The work, as `Exploration` counts it, that may go into breaking one rule or junctor.
const AIMING_WORK: usize = 32_000;
/// How many of the fields of an object are tried at their extremes.
const WIDEST: usize = 32;
/// How many of the rules at one node the search tries to break.
const MOST_AIMS: usize = 16;
/// From how many stored values an update that breaks a transition rule is sought.
const STORED_VALUES: usize = 8;

/// A value that the old schema takes, or the absence of one.
pub struct Candidate {
    pub value: Option<Value>,
    /// What replaces it in an update, or what a second manager applies.
    pub second: Option<Value>,
}

impl Candidate {
    pub fn of(value: Value) -> Candidate {
        Candidate { value: Some(value), second: None }
    }
}

/// `pair` is `None` for a field that the old schema drops. `operand` leads from it to the node that changed, if
/// that is another than the one that refuses.
pub fn candidates<'a>(
    sampler: &mut Sampler<'a>,
    rule: Rule,
    pair: Option<NodePair<'a>>,
    operand: &[Step],
) -> Vec<Candidate> {
    use Rule::*;
    let absent = Candidate { value: None, second: None };
    let pair = match (rule, pair) {
        (RequiredAdded | FieldAddedWithDefault, _) | (_, None) => return vec![absent],
        (DefaultAdded | DefaultChanged | DefaultRemoved, _) => return vec![absent, Candidate::of(Value::Null)],
        (NullableRemoved | NullableSkipsDefault, _) => return vec![Candidate::of(Value::Null)],
        (_, Some(pair)) => pair,
    };
    let values = match rule {
        CelTightened => return breaking_rules(sampler, pair, operand).into_iter().collect(),
        MadeAtomic => return shared_by_two(sampler, pair).into_iter().collect(),
        CelMayFail => at_the_extremes(sampler, pair),
        JunctorTightened | RefusedInContext => refused_as_a_whole(sampler, pair, rule, operand).into_iter().collect(),
        ScaleAdded => [assorted(sampler, pair), vec![Value::Null]].concat(),
        ListTypeTightened => repeats(sampler, pair),
        SizeTightened if is_compound(pair) => beyond_sizes(sampler, pair),
        _ => assorted(sampler, pair),
    };
    values.into_iter().map(Candidate::of).collect()
}

/// Values with an integer that is spelled as a float, or with a list that is as long as it may be. That is in the value
/// itself or in one of its fields.
fn at_the_extremes<'a>(sampler: &mut Sampler<'a>, pair: NodePair<'a>) -> Vec<Value> {
    let mut extremes_of = |pair: NodePair<'a>| match (shape(pair), pair.old.schema.max_items) {
        (Some(Type::Integer), _) => {
            Vec::from_iter(sampler.sample(pair).and_then(|whole| whole.as_f64()).map(Value::from))
        }
        (Some(Type::Array), Some(most)) => sampler.of_size(pair, most.try_into().unwrap_or(0)),
        _ => Vec::new(),
    };
    let mut values = extremes_of(pair);
    let names = pair.old.schema.properties.keys().take(WIDEST);
    let of_fields: Vec<_> = names.filter_map(|name| Some((name, extremes_of(pair.field(name)?).pop()?))).collect();
    for (name, extreme) in of_fields {
        let Some(mut object) = sampler.sample(pair) else { break };
        object[name.as_str()] = extreme;
        values.push(object);
    }
    values
}

fn is_compound(pair: NodePair) -> bool {
    matches!(shape(pair), Some(Type::Object | Type::Array))
}

/// Plain values first, and then those at the edges of the new schema.
fn assorted<'a>(sampler: &mut Sampler<'a>, pair: NodePair<'a>) -> Vec<Value> {
    let old = pair.old.schema;
    let mut values = Vec::new();
    if is_compound(pair) {
        // An empty object or list has nothing to lose.
        values.extend(filled(sampler, pair));
    }
    values.extend(sampler.sample(pair));
    values.extend(scalar::ordinary(old));
    values.extend(scalar::edges(old, pair.new.map_or(old, |new| new.schema)));
    if old.kind.is_none() || old.preserves_unknown_fields() {
        values.extend([json!({ "a": "a" }), json!([{ "a": "a" }]), json!({ "a": { "a": "a" } })]);
    }
    // An embedded resource's metadata keeps only the fields that Kubernetes knows.
    values.push(json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "a": "a" } }));
    values.retain(|value| sampler.takes(pair.old, value));
    // Only the first few are tried, and a choice that is gone may stand late in a long enum.
    if let Some(new) = pair.new.filter(|new| !old.enumeration.is_empty() && !new.schema.enumeration.is_empty()) {
        values.sort_by_cached_key(|value| new.schema.enumeration.contains(value));
    }
    values
}

/// A list or an object with something in it.
fn filled<'a>(sampler: &mut Sampler<'a>, pair: NodePair<'a>) -> Option<Value> {
    let sample = sampler.sample(pair)?;
    if sample != json!([]) && sample != json!({}) {
        return Some(sample);
    }
    let draft = sampler.of_size(pair, 1).pop()?;
    sampler.mend(pair, draft, None)
}

fn beyond_sizes<'a>(sampler: &mut Sampler<'a>, pair: NodePair<'a>) -> Vec<Value> {
    let Some(new) = pair.new.map(|new| new.schema) else { return Vec::new() };
    let too_few = new.min_items.or(new.min_properties).into_iter().flat_map(|least| [0, least.saturating_sub(1)]);
    let too_many = new.max_items.or(new.max_properties).map(|most| most.saturating_add(1));
    let mut values = Vec::new();
    for size in too_few.chain(too_many).filter_map(|size| usize::try_from(size).ok()) {
        for draft in sampler.of_size(pair, size) {
            values.extend(sampler.mend(pair, draft, None).filter(|value| sampler.takes(pair.old, value)));
        }
        // One is enough, and the large ones are slow to judge.
        if values.last().is_some_and(|value| is_outside(value, new)) {
            break;
        }
    }
    values
}

/// Whether a list has too few or too many items. An object may gain fields from its defaults, so it is never certain.
fn is_outside(value: &Value, schema: &Schema) -> bool {
    let allowed = schema.min_items.unwrap_or(0)..=schema.max_items.unwrap_or(i64::MAX);
    value.as_array().is_some_and(|items| !allowed.contains(&(items.len() as i64)))
}

/// Lists with two items that are the same, or differ only in a key that the list used to have.
fn repeats<'a>(sampler: &mut Sampler<'a>, list: NodePair<'a>) -> Vec<Value> {
    let size = list.old.schema.min_items.unwrap_or(0).max(2) as usize;
    let Some(Value::Array(items)) = sampler.list(list, size) else { return Vec::new() };
    let mut repeated = vec![items[0].clone()];
    for key in &list.old.schema.list_map_keys {
        repeated.extend(sampler.with_other_field(list.items(), &items[0], key, size));
    }
    repeated.extend(sampler.variant(list.items(), &items[0], size));
    // The keys of a map may be optional in a set.
    let mut lists = Vec::new();
    for pair in repeated {
        let mut items = items.clone();
        items[1] = pair;
        lists.extend(sampler.mend(list, items.into(), None));
    }
    lists
}

/// A value for one manager, and a part of it for another. They share it peacefully unless it is atomic.
fn shared_by_two<'a>(sampler: &mut Sampler<'a>, pair: NodePair<'a>) -> Option<Candidate> {
    let whole = [2, 1].into_iter().find_map(|size| {
        let draft = sampler.of_size(pair, size).pop()?;
        sampler.mend(pair, draft, None).filter(|value| *value != json!([]) && *value != json!({}))
    })?;
    let mut part = whole.clone();
    match &mut part {
        Value::Array(items) => drop(items.pop()),
        Value::Object(fields) => drop(fields.shift_remove(&fields.keys().next_back()?.clone())),
        _ => return None,
    }
    Some(Candidate { value: Some(whole), second: Some(part) })
}

/// A value that a junctor, a count or an enum of the new schema refuses.
fn refused_as_a_whole<'a>(
    sampler: &mut Sampler<'a>,
    pair: NodePair<'a>,
    rule: Rule,
    operand: &[Step],
) -> Option<Value> {
    let new = pair.new?;
    let junctors = [code::VALUE_ANY_OF, code::VALUE_ONE_OF, code::VALUE_NEGATED];
    let is_sought = |judgement: &Judgement| {
        // A branch of `allOf` refuses under the code of its own keyword.
        let is_any_code = rule == Rule::RefusedInContext || !new.schema.all_of.is_empty();
        judgement
            .faults
            .refusals()
            .any(|fault| is_any_code || junctors.iter().any(|code| fault.diagnostic.code == Some(*code)))
    };
    let mut edits = Edits::new(pair);
    if !operand.is_empty() {
        edits.add_unchecked(operand, vec![Value::Null, "a".into(), 1.into()]);
        // A count is exceeded only in an object that was full.
        if let Some(most) = new.schema.max_properties.and_then(|most| usize::try_from(most).ok()) {
            edits.add_unchecked(
                &[],
                [most, most + 1].into_iter().flat_map(|size| sampler.of_size(pair, size)).collect(),
            );
        }
    }
    if !is_compound(pair) || pair.old.schema.kind.is_none() {
        edits.add_unchecked(&[], assorted(sampler, pair));
    }
    edits.add_for_schema(sampler, new.schema);
    edits.add_for_schema(sampler, pair.old.schema);
    let start = sampler.sample(pair)?;
    let exploration = Exploration { edits: &edits.list, aiming: edits.list.len(), pin: None, work: AIMING_WORK };
    exploration.run(sampler, start, |sampler, value| Distance {
        objections: sampler.judge.write(pair.old, value.clone(), None).objections(),
        misses_aim: !is_sought(&sampler.judge.write(new, value.clone(), None)),
    })
}

/// A value, or an update from one value to another, that the old rules allow and the new ones do not.
fn breaking_rules<'a>(sampler: &mut Sampler<'a>, pair: NodePair<'a>, operand: &[Step]) -> Option<Candidate> {
    let old = pair.old.schema;
    let new = pair.new?.schema;
    let had: FxHashSet<_> = old.validations.iter().map(|had| (&had.rule, had.optional_old_self)).collect();
    let is_new = |rule: &&schema::Rule| !had.contains(&(&rule.rule, rule.optional_old_self));
    // A rule that is not new may still read something that has changed.
    let (added, kept): (Vec<&schema::Rule>, Vec<&schema::Rule>) = new.validations.iter().partition(is_new);
    let suspects = if added.is_empty() || !operand.is_empty() { [added, kept].concat() } else { added };
    for rule in suspects.into_iter().take(MOST_AIMS) {
        let found = breaking_rule(sampler, Aim { pair, rule, below: &[], operand });
        if found.is_some() {
            return found;
        }
    }
    // Other keys pair other items for the transition rules within them.
    if old.list_map_keys == new.list_map_keys {
        return None;
    }
    let items = new.items.as_deref()?;
    items
        .validations
        .iter()
        .find_map(|rule| breaking_rule(sampler, Aim { pair, rule, below: &[Step::Element], operand }))
}

/// One rule to break.
#[derive(Clone, Copy)]
struct Aim<'r, 'a> {
    pair: NodePair<'a>,
    rule: &'r schema::Rule,
    /// The path from `pair` to the node that has the rule.
    below: &'r [Step],
    operand: &'r [Step],
}

fn breaking_rule<'a>(sampler: &mut Sampler<'a>, aim: Aim<'_, 'a>) -> Option<Candidate> {
    let Aim { pair, rule, below, operand } = aim;
    let new = pair.new?;
    let mut edits = Edits::new(pair);
    edits.add_for_rules(sampler, below, std::slice::from_ref(rule));
    if !is_compound(pair) {
        edits.add_unchecked(&[], assorted(sampler, pair));
    }
    if !operand.is_empty() {
        edits.add_unchecked(operand, vec![Value::Null]);
    }
    let aiming = edits.list.len();
    edits.add_for_nodes_on_the_way(sampler);
    edits.add_for_schema(sampler, pair.old.schema);

    let start = sampler.sample(pair)?;
    let search = |sampler: &mut Sampler<'a>, start: Value, stored: Option<&Value>, work: usize| {
        Exploration { edits: &edits.list, aiming, pin: None, work }.run(sampler, start, |sampler, value| {
            let broken = sampler.judge.write(new, value.clone(), stored).broken_rules;
            Distance {
                objections: sampler.judge.write(pair.old, value.clone(), stored).objections(),
                misses_aim: !broken.refusals().any(|fault| fault.path.is_root() == below.is_empty()),
            }
        })
    };
    let is_transition = cel::is_transition(rule);
    if (!is_transition || rule.optional_old_self == Some(true))
        && let Some(value) = search(sampler, start.clone(), None, AIMING_WORK)
    {
        return Some(Candidate::of(value));
    }
    if !is_transition {
        return None;
    }
    let mut stored_values = vec![start.clone()];
    for edit in &edits.list[..aiming] {
        let stored = edit.applied(sampler, &start).and_then(|value| sampler.mend(pair, value, None));
        stored_values.extend(stored.filter(|value| !stored_values.contains(value) && sampler.takes(pair.old, value)));
    }
    stored_values.into_iter().take(STORED_VALUES).find_map(|stored| {
        let update = search(sampler, stored.clone(), Some(&stored), AIMING_WORK / STORED_VALUES)?;
        Some(Candidate { value: Some(stored), second: Some(update) })
    })
}
