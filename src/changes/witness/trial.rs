//! Sends a whole resource to the old CRD and to the new, and says whether that shows the change that is sought.

use serde_json::{Value, json};

use super::route::Route;
use super::sample::count_values;
use crate::changes::model::impact::Impact;
use crate::changes::model::rule::Rule;
use crate::changes::model::witness::{Effect, Procedure, Witness};
use crate::crd::{Crd, Kubernetes};
use crate::server::{Endpoint, Outcome, ValueFault, Written};
use crate::text::code;

/// How many values one version may store over all its trials. Every resource gains all the defaults on its way, so
/// thousands of changed defaults would otherwise take quadratic time.
const WORK: usize = 250_000;
/// An object that declares more fields than this is wide. A write looks at each of them, sent or not.
const WIDE: usize = 200;
/// So many fields of a wide object count as one stored value.
const FIELDS_PER_VALUE: usize = 4;

/// One version under both CRDs.
pub struct Trial<'a> {
    old: Endpoint<'a>,
    new: Endpoint<'a>,
    new_crd: &'a Crd,
    /// The `apiVersion` and `kind` of the resources.
    pub type_meta: Value,
    /// Whether the old version has the status subresource.
    has_status: bool,
    server: Kubernetes,
    work_left: usize,
}

/// The difference to look for.
#[derive(Clone, Copy)]
pub struct Sought<'s, 'a> {
    pub rule: Rule,
    pub route: &'s Route<'a>,
}

/// What one resource met with.
struct Writes {
    before: Written,
    after: Written,
    writes_status: bool,
}

impl<'a> Trial<'a> {
    pub fn new(old: &'a Crd, new: &'a Crd, version: &'a str, server: Kubernetes) -> Trial<'a> {
        Trial {
            old: Endpoint::new(old, version, server),
            new: Endpoint::new(new, version, server),
            new_crd: new,
            type_meta: json!({ "apiVersion": format!("{}/{version}", old.group()), "kind": old.kind() }),
            has_status: old.versions().any(|had| had.name == version && had.has_status_subresource()),
            server,
            work_left: WORK,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.work_left == 0
    }

    /// Counts the wide objects on a route as work, so that thousands of changes in one of them take linear time.
    pub fn pay_for(&mut self, route: &Route) {
        for (pair, _) in &route.steps {
            let width = pair.nodes().map(|node| node.schema.properties.len()).max().unwrap_or(0);
            if width > WIDE {
                self.work_left = self.work_left.saturating_sub(width / FIELDS_PER_VALUE);
            }
        }
    }

    /// Creates a resource under each CRD.
    pub fn create(&mut self, resource: Value, sought: Sought) -> Option<Witness> {
        let writes = self.write(&resource, None, sought.rule)?;
        let pointer = sought.route.pointer();
        let was = writes.before.object.pointer(&pointer);
        let is = writes.after.object.pointer(&pointer);
        let refusal = sought.refusal(&writes.after);
        let is_altered = was != is && sought.can_alter();
        if refusal.is_none() && !is_altered {
            return None;
        }
        let as_read = self.new.read(writes.before.object.clone());
        let impact = if sought.can_alter() && loses(was, as_read.pointer(&pointer)) && is_sent(&resource, &pointer) {
            Impact::DataLost
        } else if refusal.is_some() {
            let stored = &writes.before.object;
            let is_stuck = sought.refusal(&self.new.update(stored.clone(), stored.clone())).is_some();
            if is_stuck || sought.rule == Rule::RequiredAdded {
                Impact::UpdatesRefused
            } else {
                Impact::NewObjectsRefused
            }
        } else if loses(resource.pointer(&pointer), is) {
            Impact::DataLost
        } else {
            Impact::DefaultsDiffer
        };
        // Another change may refuse every resource that has this one's place, and then that is what a server shows.
        let (effect, detail) = match refusal.or_else(|| writes.after.faults.refusals().next()) {
            Some(fault) => (Effect::Refused, described(fault)),
            None if impact == Impact::DataLost => (Effect::Pruned, altered(sought.route, was, is)),
            None => (Effect::Defaulted, altered(sought.route, was, is)),
        };
        let witness = self.witness(resource, Procedure::Create, effect, detail);
        Some(Witness { writes_status: writes.writes_status, impact: Some(impact), ..witness })
    }

    /// Stores a resource under the old CRD, and replaces it under each.
    pub fn update(&mut self, resource: Value, second: Value, sought: Sought) -> Option<Witness> {
        let stored = self.write(&resource, None, sought.rule)?.before.object;
        let writes = self.write(&second, Some(stored), sought.rule)?;
        let detail = described(sought.refusal(&writes.after)?);
        Some(Witness {
            second: Some(second),
            writes_status: writes.writes_status,
            impact: Some(Impact::EditsRefused),
            ..self.witness(resource, Procedure::Update, Effect::Refused, detail)
        })
    }

    /// `second` has a part of what `resource` has. Merged, the two give `resource`, so only that must be valid.
    /// An atomic value is not merged, and a manager may not change one that another owns.
    pub fn apply(&mut self, resource: Value, second: Value, sought: Sought) -> Option<Witness> {
        let writes = self.write(&resource, None, sought.rule)?;
        writes.before.object.pointer(&sought.route.pointer())?;
        let detail = match writes.after.faults.refusals().next() {
            Some(fault) => described(fault),
            None => format!("{}: the second manager conflicts with the first", sought.route.shown()),
        };
        let witness = self.witness(resource, Procedure::Apply, Effect::Refused, detail);
        Some(Witness { second: Some(second), writes_status: writes.writes_status, ..witness })
    }

    /// Stores a resource, and has a client of another version read it and write it back.
    pub fn rewrite(&mut self, resource: Value, version: &str, sought: Sought) -> Option<Witness> {
        let writes = self.write(&resource, None, sought.rule)?;
        let pointer = sought.route.pointer();
        let stored = writes.before.object;
        let mut other = Endpoint::new(self.new_crd, version, self.server);
        let as_read = other.read(stored.clone());
        let rewritten = other.update(stored.clone(), as_read);
        let after = self.new.read(rewritten.object);
        let (was, is) = (stored.pointer(&pointer), after.pointer(&pointer));
        if rewritten.faults.refuses() || !loses(was, is) {
            return None;
        }
        let witness = self.witness(resource, Procedure::Rewrite, Effect::Pruned, altered(sought.route, was, is));
        Some(Witness { writes_status: writes.writes_status, ..witness })
    }

    /// Any resource that the old CRD takes shows that its version, or the subresource for its status, is gone.
    pub fn unserved(&mut self, resource: Value, rule: Rule) -> Option<Witness> {
        let writes_status = self.write(&resource, None, rule)?.writes_status;
        let what = if rule == Rule::SubresourceRemoved { "/status" } else { "this version" };
        let detail = format!("the server no longer serves {what}");
        Some(Witness { writes_status, ..self.witness(resource, Procedure::Create, Effect::Refused, detail) })
    }

    /// `None` unless the old CRD takes the resource beyond doubt.
    fn write(&mut self, resource: &Value, stored: Option<Value>, rule: Rule) -> Option<Writes> {
        // The server turns such a request away before it looks at the schema.
        if resource["apiVersion"] != self.type_meta["apiVersion"] || resource["kind"] != self.type_meta["kind"] {
            return None;
        }
        let status_before = stored.as_ref().and_then(|stored| stored.get("status"));
        let writes_status =
            self.has_status && resource.get("status").is_some_and(|status| Some(status) != status_before);
        let stored = match stored {
            None if writes_status => Some(taken(self.old.create(resource.clone()), rule)?.object),
            stored => stored,
        };
        let send = |endpoint: &mut Endpoint| match stored.clone() {
            None => endpoint.create(resource.clone()),
            Some(stored) if writes_status => endpoint.update_status(stored, resource.clone()),
            Some(stored) => endpoint.update(stored, resource.clone()),
        };
        let before = taken(send(&mut self.old), rule)?;
        self.work_left = self.work_left.saturating_sub(count_values(&before.object));
        Some(Writes { before, after: send(&mut self.new), writes_status })
    }

    fn witness(&self, resource: Value, procedure: Procedure, effect: Effect, detail: String) -> Witness {
        Witness {
            resource,
            procedure,
            second: None,
            writes_status: false,
            effect,
            detail,
            server: self.server,
            impact: None,
        }
    }
}

fn taken(written: Written, rule: Rule) -> Option<Written> {
    let spoils = |fault: &ValueFault| match fault.outcome {
        Outcome::Refused | Outcome::Warning => true,
        // A field that the schema did not know never worked, unless the change is that it now counts.
        Outcome::Pruned => fault.diagnostic.code == Some(code::FIELD_PRUNED) && rule != Rule::RefusedInContext,
        Outcome::Note => false,
    };
    if written.faults.iter().any(spoils) { None } else { Some(written) }
}

impl Sought<'_, '_> {
    /// The refusal that comes from this change, and not from another that the resource happens to meet.
    fn refusal<'w>(&self, written: &'w Written) -> Option<&'w ValueFault> {
        let pointer = self.route.pointer();
        let mut refusals = written.faults.refusals();
        let is_within = |fault: &ValueFault| {
            fault.path.pointer().strip_prefix(&pointer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        match self.rule {
            // `candidate` has seen the node itself refuse. The server may stop at another fault before it gets there.
            Rule::CelTightened | Rule::CelMayFail | Rule::JunctorTightened | Rule::RefusedInContext => {
                written.faults.refusals().find(|fault| is_within(fault)).or_else(|| refusals.next())
            }
            Rule::EmbeddedResourceAdded
            | Rule::ListTypeTightened
            | Rule::UnknownFieldsRestricted
            | Rule::FieldRemoved => refusals.find(|fault| is_within(fault) && self.has_code(fault)),
            _ => refusals.find(|fault| fault.path.pointer() == pointer && self.has_code(fault)),
        }
    }

    fn has_code(&self, fault: &ValueFault) -> bool {
        let codes = self.rule.refuses_with();
        codes.is_empty() || codes.iter().any(|code| fault.diagnostic.code == Some(*code))
    }

    /// Whether a value that is read back differently can be this change's doing.
    fn can_alter(&self) -> bool {
        use Rule::*;
        self.rule.alters_data()
            || matches!(self.rule, FieldAddedWithDefault | NullableSkipsDefault | StatusAdded | EmbeddedResourceAdded)
    }
}

fn is_sent(resource: &Value, pointer: &str) -> bool {
    resource.pointer(pointer).is_some()
}

/// Whether a part of `was` is missing from `is`.
fn loses(was: Option<&Value>, is: Option<&Value>) -> bool {
    match (was, is) {
        (Some(Value::Object(fields)), Some(is)) => fields.iter().any(|(key, field)| loses(Some(field), is.get(key))),
        (Some(Value::Array(items)), Some(is)) => {
            items.iter().enumerate().any(|(index, item)| loses(Some(item), is.get(index)))
        }
        (was, is) => was.is_some() && is.is_none(),
    }
}

fn described(fault: &ValueFault) -> String {
    format!("{}: {}", fault.path, fault.diagnostic.message)
}

fn altered(route: &Route, was: Option<&Value>, is: Option<&Value>) -> String {
    let shown = |value: Option<&Value>| value.map_or("absent".to_owned(), Value::to_string);
    format!("{}: read back as {}, where it was {}", route.shown(), shown(is), shown(was))
}
