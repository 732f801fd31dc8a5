//! Random CEL rules that fit a schema's types, in pairs of which one often follows from the other.

use fastrand::Rng;
use serde_json::{Value, json};

/// Ways to join the conditions `P`, `Q` and `R`.
const JOINS: &[&str] = &[
    "P",
    "P",
    "Q",
    "!P",
    "P || Q",
    "Q || P || R",
    "P && Q",
    "P && (Q || R)",
    "!P || Q",
    "!(P && Q)",
    "P != Q",
    "P ? Q : true",
    "P ? Q : R",
    "(P ? 1 : 0) + (Q ? 1 : 0) <= 1",
    "[P, Q].filter(x, x == true).size() == 1",
    "[P, Q, R].exists_one(x, x)",
];

// In a test, `$` is the value, `@` its stored counterpart, `#` a small number, and `~` a short string. `<<name>>` is a
// condition on the value's item or field, which goes by that name.
const STRING_TESTS: &[&str] = &[
    "$ == ~",
    "$ != ~",
    "$ < ~",
    "size($) <= #",
    "$.size() > #",
    "$ in [~, 'b']",
    "$.startsWith(~)",
    "$.endsWith(~)",
    "$.contains(~)",
    "$.matches('^[a-z]+')",
    "$.lowerAscii() == ~",
    "duration($) > duration('100s')",
    "$ == @",
];
const INTEGER_TESTS: &[&str] = &[
    "$ < #",
    "$ >= #",
    "$ == #",
    "$ != #",
    "$ + 1 > #",
    "$ % 2 == 0",
    "2 / $ >= #",
    "$ in [1, #]",
    "$ >= @",
    "$ == @",
];
const NUMBER_TESTS: &[&str] = &["$ < #", "$ >= #", "$ > #.5", "$ == #.0", "$ * 2.0 <= #.0", "int($) == #", "$ >= @"];
const INT_OR_STRING_TESTS: &[&str] =
    &["type($) == int", "$ == #", "$ != ~", "$ > #", "type($) == string ? $ != ~ : $ > #", "$ == @"];
const LIST_TESTS: &[&str] = &[
    "size($) <= #",
    "size($) > #",
    "$.all(v, <<v>>)",
    "$.all(v, <<v>>)",
    "$.exists(v, <<v>>)",
    "$.exists_one(v, <<v>>)",
    "$.filter(v, <<v>>).size() <= #",
    "$.all(v, $.exists_one(w, v == w))",
    "<<$[0]>>",
    "size($) == 0 || <<$[0]>>",
    "@.all(v, v in $)",
    "$ == @",
];
const MAP_TESTS: &[&str] = &[
    "size($) <= #",
    "~ in $",
    "has($.a)",
    "$.all(k, k != ~)",
    "$.all(k, <<$[k]>>)",
    "$.exists(k, <<$[k]>>)",
    "<<$['a']>>",
    "!('a' in $) || <<$['a']>>",
    "$ == @",
];
/// `FIELD` is the name of a field.
const OBJECT_TESTS: &[&str] = &[
    "has($.FIELD)",
    "has($.FIELD)",
    "$.?FIELD.hasValue()",
    "<<$.FIELD>>",
    "!has($.FIELD) || <<$.FIELD>>",
    "!has($.FIELD) || <<$.FIELD>>",
    "has($.FIELD) && <<$.FIELD>>",
    "has($.FIELD) == has(@.FIELD)",
    "$.?FIELD == @.?FIELD",
    "$ == @",
];

/// Gives two schemas rules that are made of the same few conditions. Not every one compiles.
pub fn add_rules(rng: &mut Rng, old: &mut Value, new: &mut Value) {
    let conditions = ["P", "Q", "R"].map(|name| (name, format!("({})", condition(rng, "self", new))));
    let is_old_self_optional = rng.usize(0..6) == 0;
    let rule = |rng: &mut Rng| {
        let mut rule = (*rng.choice(JOINS).unwrap()).to_owned();
        for (name, condition) in &conditions {
            rule = rule.replace(name, condition);
        }
        if is_old_self_optional && rule.contains("oldSelf") {
            let rule = rule.replace("oldSelf", "oldSelf.value()");
            let on_create = rng.choice(["true", &conditions[0].1.replace("oldSelf", "self")]).unwrap().to_owned();
            return json!({ "rule": format!("oldSelf.hasValue() ? ({rule}) : {on_create}"), "optionalOldSelf": true });
        }
        json!({ "rule": rule })
    };
    let old_rules: Vec<Value> = (0..rng.usize(0..3)).map(|_| rule(rng)).collect();
    // A rule that stays is judged by what changed beneath it.
    let keeps_rules = old != new && !old_rules.is_empty() && rng.bool();
    new["x-kubernetes-validations"] = if keeps_rules { old_rules.clone().into() } else { json!([rule(rng)]) };
    old["x-kubernetes-validations"] = old_rules.into();
}

/// A condition on `subject`, which has this schema.
fn condition(rng: &mut Rng, subject: &str, schema: &Value) -> String {
    let field = schema["properties"].as_object().and_then(|fields| rng.choice(fields));
    let (tests, child) = match (schema["type"].as_str(), field) {
        (Some("string"), _) => (STRING_TESTS, &Value::Null),
        (Some("integer"), _) => (INTEGER_TESTS, &Value::Null),
        (Some("number"), _) => (NUMBER_TESTS, &Value::Null),
        (Some("array"), _) => (LIST_TESTS, &schema["items"]),
        (Some("object"), Some((_, field))) => (OBJECT_TESTS, field),
        (Some("object"), None) => (MAP_TESTS, &schema["additionalProperties"]),
        _ => (INT_OR_STRING_TESTS, &Value::Null),
    };
    let test = (rng.choice(tests).unwrap())
        .replace("FIELD", field.map_or("", |(name, _)| name))
        .replace('$', subject)
        .replace('@', &subject.replace("self", "oldSelf"))
        .replace('#', &rng.usize(0..3).to_string())
        .replace('~', rng.choice(["''", "'a'", "'b'", "'ab'"]).unwrap());
    let Some((before, rest)) = test.split_once("<<") else { return test };
    let (name, after) = rest.split_once(">>").unwrap();
    format!("{before}({}){after}", condition(rng, name, child))
}
