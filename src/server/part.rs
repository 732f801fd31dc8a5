//! One value against one node of a schema, without the resource around it. A search that tries thousands of values
//! uses this, and only its last step needs an `Endpoint`.

use serde_json::Value;

use super::cel::Evaluator;
use super::coerce::{self, Position};
use super::correlate::Pair;
use super::extensions;
use super::fault::{Outcome, ValueFaults};
use super::field::Field;
use super::value::{Subject, Validator};
use crate::crd::Kubernetes;
use crate::crd::node::Node;
use crate::text::code;

pub struct PartJudge<'a> {
    validator: Validator,
    evaluator: Evaluator<'a>,
}

pub struct Judgement {
    /// What every keyword but the CEL rules has against the value.
    pub faults: ValueFaults,
    /// Unlike the server, this runs the rules beside other faults, so that a search can tell when it is getting closer.
    pub broken_rules: ValueFaults,
}

impl<'a> PartJudge<'a> {
    pub fn new(server: Kubernetes) -> PartJudge<'a> {
        PartJudge { validator: Validator { server, subject: Subject::Resource }, evaluator: Evaluator::new(server) }
    }

    /// With `stored`, the transition rules run too.
    pub fn write(&mut self, node: Node<'a>, mut value: Value, stored: Option<&Value>) -> Judgement {
        let schema = node.schema;
        let position = if node.is_root() { Position::Root } else { Position::Nested };
        let mut faults = ValueFaults::default();
        let mut broken_rules = ValueFaults::default();
        settle(&mut value, node, &mut faults);
        let stored = stored.cloned().map(|mut stored| {
            settle(&mut stored, node, &mut ValueFaults::default());
            stored
        });

        let field = Field::root(&value);
        self.validator.check(&field, schema, None, &mut faults);
        extensions::check_embedded(&field, schema, Position::Nested, &mut faults);
        extensions::check_list_types(&field, schema, &mut faults);
        if !faults.iter().any(|fault| fault.diagnostic.code == Some(code::VALUE_WRONG_TYPE)) {
            let pair = stored.as_ref().map(|stored| Pair::root(&value, stored, schema));
            self.evaluator.start_document();
            extensions::check_rules(
                &field,
                schema,
                position,
                pair,
                self.validator,
                &mut self.evaluator,
                &mut broken_rules,
            );
        }
        Judgement { faults, broken_rules }
    }
}

/// Prunes a value and fills in its defaults.
fn settle(value: &mut Value, node: Node, faults: &mut ValueFaults) {
    coerce::prune_node(value, node, faults);
    coerce::drop_nulls(value, node.schema);
    if let Err(error) = coerce::fill_defaults(value, node.schema) {
        faults.add(&Default::default(), Outcome::Warning, error);
    }
}

impl Judgement {
    /// The refusals, and the checks that could not be decided.
    pub fn objections(&self) -> usize {
        let all = self.faults.iter().chain(self.broken_rules.iter());
        all.filter(|fault| matches!(fault.outcome, Outcome::Refused | Outcome::Warning)).count()
    }
}
