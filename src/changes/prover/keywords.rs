//! Puts a keyword as a CEL rule, so that it can be proved like one.

use serde_json::{Number, Value};

use super::sort::Sort;
use crate::crd::node::Node;
use crate::crd::schema::Schema;
use crate::server::cel::escape;

/// A rule for an enum or for a count of fields has a part for each, and is not tried beyond so many.
const MOST_PARTS: usize = 64;

/// `None` where a rule would not mean just what the keyword does.
pub fn as_rule(keyword: &str, old: Node, new: &Schema) -> Option<String> {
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
