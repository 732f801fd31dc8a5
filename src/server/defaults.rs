//! A default must be a value that its own schema would take unchanged. As ValidateDefaults in apiextensions-apiserver.

use serde_json::{Value, json};

use super::cel::Evaluator;
use super::coerce::Position;
use super::fault::{Outcome, SchemaFaults, ValueFault, ValueFaults};
use super::field::Field;
use super::value::{Subject, Validator};
use super::{coerce, extensions, metadata};
use crate::crd::Kubernetes;
use crate::crd::schema::Schema;
use crate::text::code::{self, Code};
use crate::text::data::Text;

pub fn check(default: &Value, schema: &Schema, position: Position, server: Kubernetes, faults: &mut SchemaFaults) {
    let mut default = default.clone();
    let mut found = ValueFaults::default();
    coerce::settle_metadata(&mut default, schema, position, &mut found);
    // Unlike any other unknown field of a default, one in metadata is dropped in silence.
    found.keep_only_refusals();
    coerce::prune(&mut default, schema, position, &mut found);
    extensions::check_embedded(&Field::root(&default), schema, position, &mut found);
    check_value(&default, schema, position, server, &mut found);
    report(found, faults);
}

/// A default within `apiVersion`, `kind` or `metadata`, at `steps` from its resource, must suit a resource too.
pub fn check_implicit(
    default: &Value,
    schema: &Schema,
    steps: &[Option<&Text>],
    server: Kubernetes,
    faults: &mut SchemaFaults,
) {
    let mut wrapped = default.clone();
    for step in steps.iter().rev() {
        wrapped = match step {
            Some(name) => json!({ name.as_str(): wrapped }),
            None => json!([wrapped]),
        };
    }
    let mut resource = json!({"apiVersion": "v1", "kind": "Any"});
    json_patch::merge(&mut resource, &wrapped);
    let mut found = ValueFaults::default();
    coerce::settle_metadata(&mut resource, &Schema::default(), Position::Root, &mut found);
    metadata::check_embedded(&Field::root(&resource), &mut found);
    found.keep_only_refusals();
    check_value(default, schema, Position::Nested, server, &mut found);
    report(found, faults);
}

fn check_value(default: &Value, schema: &Schema, position: Position, server: Kubernetes, found: &mut ValueFaults) {
    let field = Field::root(default);
    let validator = Validator { server, subject: Subject::Default };
    validator.check(&field, schema, None, found);
    if !found.refuses() {
        extensions::check_rules(&field, schema, position, None, validator, &mut Evaluator::new(server), found);
    }
}

/// Rewords the faults of a default's value as faults of its schema.
fn report(found: ValueFaults, faults: &mut SchemaFaults) {
    for ValueFault { path, outcome, mut diagnostic } in found {
        let subject = format!("{path} {}", diagnostic.code.map_or("", Code::name));
        let at = if path.is_root() { String::new() } else { format!(" at {path}") };
        let reason = &diagnostic.message;
        (diagnostic.code, diagnostic.message) = match outcome {
            Outcome::Pruned => (Some(code::DEFAULT_PRUNED), format!("the default sets {path}, but {reason}")),
            Outcome::Refused => (Some(code::DEFAULT_REFUSED), format!("the default is refused{at}: {reason}")),
            Outcome::Warning | Outcome::Note => (diagnostic.code, format!("in the default{at}: {reason}")),
        };
        faults.report_about(&subject, diagnostic);
    }
}
