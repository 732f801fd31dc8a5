//! Whether the old rules imply a new keyword. The keyword is put as a rule, and that is proved like any new one.

use serde_json::{Number, Value};

use super::old_rules::CompiledRule;
use super::prover::{Pairing, Prover, Setting};
use super::term::Sort;
use crate::changes::diff::judge::Surroundings;
use crate::crd::schema::{self, Schema};
use crate::server::cel::escape;
use crate::server::node::Node;

/// A rule for an enum or for a count of fields has a part for each, and is not tried beyond so many.
const MOST_PARTS: usize = 64;

pub fn implies_keyword<'a>(keyword: &str, old: Node<'a>, new: &Schema, around: Surroundings<'_, 'a>) -> bool {
    holds(|| as_rule(keyword, old, new), old, around)
}

/// Whether every object that `old` took was sent with this field.
pub fn implies_presence<'a>(name: &str, old: Node<'a>, around: Surroundings<'_, 'a>) -> bool {
    // Rules see an old default, and the server drops a status after them.
    let is_plain = old.schema.properties.get(name).is_some_and(|field| field.default.is_none());
    is_plain && !old.is_root() && holds(|| Some(format!("has(self.{})", escape(name)?)), old, around)
}

fn holds<'a>(rule: impl FnOnce() -> Option<String>, old: Node<'a>, around: Surroundings<'_, 'a>) -> bool {
    let has_rules = |node: Node| !node.schema.validations.is_empty();
    // The server runs no rule on a null, which an enum refuses.
    if old.schema.nullable || !(has_rules(old) || around.above.iter().any(|above| has_rules(above.old))) {
        return false;
    }
    let Some(text) = rule() else { return false };
    let rule = schema::Rule { rule: text.into(), ..schema::Rule::default() };
    let Some(compiled) = CompiledRule::new(&rule, old) else { return false };
    let old_rules = around.old_rules.around(old, around.above);
    let setting = Setting { old, new: old, above: around.above, pairing: Pairing::Kept, has_float_integers: false };
    Prover::doubting(&rule, &compiled, setting).refute_with(&old_rules)
}

/// `None` where a rule would not mean just what the keyword does.
fn as_rule(keyword: &str, old: Node, new: &Schema) -> Option<String> {
    let at_least = |what: &str, least: Option<i64>| Some(format!("{what} >= {}", least?));
    let at_most = |what: &str, most: Option<i64>| Some(format!("{what} <= {}", most?));
    match (keyword, Sort::of_schema(old.schema)?) {
        ("minLength", Sort::String) => at_least("size(self)", new.min_length),
        ("maxLength", Sort::String) => at_most("size(self)", new.max_length),
        ("pattern", Sort::String) => Some(format!("self.matches({})", Value::from(new.pattern.as_deref()?))),
        ("minItems", Sort::List) => at_least("size(self)", new.min_items),
        ("maxItems", Sort::List) => at_most("size(self)", new.max_items),
        ("minProperties", _) => at_least(&count_of_fields(old)?, new.min_properties),
        ("maxProperties", _) => at_most(&count_of_fields(old)?, new.max_properties),
        ("minimum", sort) => Some(format!(
            "self {} {}",
            if new.exclusive_minimum { ">" } else { ">=" },
            literal(new.minimum.as_ref()?, sort)?
        )),
        ("maximum", sort) => Some(format!(
            "self {} {}",
            if new.exclusive_maximum { "<" } else { "<=" },
            literal(new.maximum.as_ref()?, sort)?
        )),
        ("enum", sort) if new.enumeration.len() <= MOST_PARTS => {
            let choice = |value: &Value| match value {
                Value::String(_) if sort == Sort::String => Some(format!("self == {value}")),
                Value::Bool(_) if sort == Sort::Bool => Some(format!("self == {value}")),
                Value::Number(number) if sort == Sort::Int => Some(format!("self == {}", literal(number, sort)?)),
                _ => None,
            };
            Some(new.enumeration.iter().map(choice).collect::<Option<Vec<_>>>()?.join(" || "))
        }
        _ => None,
    }
}

/// The server cuts the fraction off a bound before it compares an integer with it, even in a field of the type `number`.
fn literal(number: &Number, sort: Sort) -> Option<String> {
    match sort {
        Sort::Int => Some(number.as_i64()?.to_string()),
        Sort::Double => Some(format!("{}.0", number.as_i64()?)),
        _ => None,
    }
}

fn count_of_fields(object: Node) -> Option<String> {
    let fields = &object.schema.properties;
    // A rule sees neither an unknown field nor a null one, and the keyword counts both.
    let is_closed = object.other_fields().kept().is_none() && !object.is_resource();
    let sees_all = is_closed && fields.values().all(|field| !field.nullable);
    match Sort::of_schema(object.schema)? {
        Sort::Map => Some("size(self)".to_owned()),
        Sort::Object if sees_all && fields.len() <= MOST_PARTS => {
            let mut tests = Vec::new();
            for name in fields.keys() {
                tests.push(format!("has(self.{})", escape(name)?));
            }
            Some(format!("size([{}].filter(it, it))", tests.join(", ")))
        }
        _ => None,
    }
}
