//! What is known of a node from outside its own schema, and can show that a new keyword refuses nothing.

use std::sync::LazyLock;

use super::constraint;
use crate::changes::diff::side::RecordedParts;
use crate::changes::prover::Known;
use crate::changes::prover::{Above, Premises, RuleCache};
use crate::crd::node::Node;
use crate::crd::schema::{Schema, Type};
use crate::text::data::Text;

/// What the server asks of every resource's name.
static NAME: LazyLock<Schema> = LazyLock::new(|| Schema {
    min_length: Some(1),
    max_length: Some(253),
    pattern: Some(r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$".into()),
    ..Schema::of(Type::String)
});

#[derive(Clone, Copy)]
pub struct Surroundings<'s, 'a> {
    /// From the root down.
    pub above: &'s [Above<'a>],
    pub recorded: RecordedParts,
    /// The `apiVersion` and `kind` of every resource, if one version is compared with itself.
    pub identity: Option<[&'a str; 2]>,
    pub old_rules: &'s RuleCache,
}

impl<'a> Surroundings<'_, 'a> {
    /// Why every value that `old` took passes this keyword of `new`, if that can be shown.
    pub fn justify(self, keyword: &str, old: Node<'a>, new: &Schema) -> Option<&'static str> {
        if self.built_in().is_some_and(|built_in| constraint::all_follow(Known::of(&built_in), new)) {
            return Some("which the server always made sure of");
        }
        Premises::new(old, old, self.above, self.old_rules)
            .imply_keyword(keyword, new)
            .then_some("which a CEL rule made sure of")
    }

    /// What the server itself holds the node to, if that is a resource's `apiVersion`, `kind` or name.
    fn built_in(self) -> Option<Schema> {
        let only = |value: &str| Schema { enumeration: vec![value.into()], ..Schema::of(Type::String) };
        let steps: Vec<Option<&str>> =
            self.above.iter().take(3).map(|above| above.step.field().map(Text::as_str)).collect();
        match (&steps[..], self.identity) {
            ([Some("metadata"), Some("name")], _) => Some(NAME.clone()),
            ([Some("apiVersion")], Some([api_version, _])) => Some(only(api_version)),
            ([Some("kind")], Some([_, kind])) => Some(only(kind)),
            _ => None,
        }
    }
}
