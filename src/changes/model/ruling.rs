//! What a judge says of one difference, before it is known which CRD and version that is in.

use super::impact::Impact;
use super::rule::Rule;
use super::values::Values;
use crate::crd::Kubernetes;
use crate::crd::schema::{Schema, SchemaPath};
use crate::server::cel::is_transition;
use crate::server::switch::Switch;
use crate::text::data::Text;
use crate::text::source::Span;

/// The fields mean what they do in `Change`.
#[derive(Clone)]
pub struct Ruling {
    pub rule: Rule,
    pub cause: Rule,
    pub message: String,
    pub values: Values,
    pub path: Option<SchemaPath>,
    pub span: Option<Span>,
    /// `None` if the ruling's own rule and path say it.
    pub lead: Option<Lead>,
    /// The server lets an invalid value pass an update that leaves it alone. But it compares an object with a rule, or a
    /// list without keys, as a whole, so there an edit to any neighbour of the value is refused too.
    pub is_judged_whole: bool,
    /// The node alone allows less, but a rule further up or the server itself refused the rest already.
    pub rests_on_surroundings: bool,
    /// Of a field that is new.
    pub description: Option<Text>,
}

/// Where the search for a witness starts, and the rule that says what to try there. A field that is newly declared
/// may break through an enum deep within it, and a null through a `oneOf` far above it.
#[derive(Clone, Debug)]
pub struct Lead {
    pub rule: Rule,
    pub path: SchemaPath,
    /// From there to the node that changed, if that is another than the one that refuses.
    pub operand: SchemaPath,
}

impl Lead {
    pub fn new(rule: Rule, path: SchemaPath) -> Lead {
        Lead { rule, path, operand: SchemaPath::default() }
    }
}

impl Ruling {
    pub fn new(rule: Rule, message: impl Into<String>) -> Ruling {
        Ruling {
            rule,
            cause: rule,
            message: message.into(),
            values: Values::default(),
            path: None,
            span: None,
            lead: None,
            is_judged_whole: false,
            rests_on_surroundings: false,
            description: None,
        }
    }

    pub fn with_values(self, values: Values) -> Ruling {
        Ruling { values, ..self }
    }

    pub fn with_path(self, path: impl Into<Option<SchemaPath>>) -> Ruling {
        Ruling { path: path.into(), ..self }
    }

    pub fn with_lead(self, lead: Lead) -> Ruling {
        Ruling { lead: Some(lead), ..self }
    }

    pub fn lead(&self) -> Lead {
        self.lead.clone().unwrap_or_else(|| Lead::new(self.rule, self.path.clone().unwrap_or_default()))
    }

    /// What it usually does on this server. A witness can show otherwise.
    pub fn impact(&self, server: Kubernetes) -> Option<Impact> {
        if self.rule == Rule::CelTightened && self.adds_only_transition_rules() {
            return Some(Impact::EditsRefused);
        }
        let is_ratcheted = server.has(Switch::Ratcheting) && !self.is_judged_whole;
        match self.rule.impact() {
            Some(Impact::NewObjectsRefused) if !is_ratcheted => Some(Impact::UpdatesRefused),
            impact => impact,
        }
    }

    fn adds_only_transition_rules(&self) -> bool {
        let added = Schema::from_value(&self.values.new).map(|schema| schema.validations).unwrap_or_default();
        !added.is_empty() && added.iter().all(is_transition)
    }

    /// The same difference under a rule that stands for a whole group of them.
    pub fn standing_for(self, rule: Rule, message: String) -> Ruling {
        Ruling { rule, message, lead: Some(self.lead()), ..self }
    }

    /// The same difference, now that more is known of it.
    pub fn judged(self, rule: Rule, remark: &str) -> Ruling {
        Ruling { rule, cause: rule, message: format!("{}{remark}", self.message), ..self }
    }

    pub fn at(self, span: Option<Span>) -> Ruling {
        Ruling { span, ..self }
    }
}
