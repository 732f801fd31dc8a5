//! A rule's `fieldPath`: steps such as `.name` and `['a.b']`, from the schema that has the rule.
//!
//! It is read as by `ValidFieldPath` in k8s.io/apiextensions-apiserver's pkg/apiserver/schema/cel/validation.go.

use super::mistakes::blame_override;
use super::names;
use super::refusal::{Compiled, quoted, refuse, refuse_with};
use crate::crd::schema::Schema;
use crate::text::code;
use crate::text::diagnostic::Diagnostic;

pub fn check(path: &str, schema: &Schema) -> Compiled<()> {
    if path.contains(['\n', '\r']) {
        return refuse(code::CEL_INVALID_FIELD_PATH, "it has a line break");
    }
    let mut rest = path;
    // There is no schema below `additionalProperties: true`.
    let mut holder = Some(schema);
    while !rest.is_empty() {
        let Some(name) = step(&mut rest) else {
            return refuse_with(
                code::CEL_INVALID_FIELD_PATH,
                "it is not a path",
                "write `.name` or `['name']` for each step; lists cannot be entered",
            );
        };
        holder = match holder {
            Some(object) if object.properties.contains_key(name.as_str()) => Some(&object.properties[name.as_str()]),
            Some(map) if map.properties.is_empty() && map.additional_properties.is_some() => {
                map.values().map(|values| &**values)
            }
            _ => {
                let known = holder.iter().flat_map(|object| object.properties.keys()).map(|known| known.as_str());
                let finding =
                    Diagnostic::of(code::CEL_INVALID_FIELD_PATH, format!("there is no field {}", quoted(&name)))
                        .suggest(&name, known);
                return Err(Box::new(blame_override(finding, holder, &name)));
            }
        };
    }
    Ok(())
}

/// The names of its steps.
pub fn names(mut path: &str) -> Vec<String> {
    std::iter::from_fn(|| step(&mut path)).collect()
}

/// Takes one step off the path, and gives the name in it.
fn step(rest: &mut &str) -> Option<String> {
    match token(rest)? {
        "." => token(rest).map(str::to_owned),
        "[" => {
            let name = unquote(token(rest)?.strip_prefix('\'')?.strip_suffix('\'')?)?;
            (token(rest)? == "]").then_some(name)
        }
        _ => None,
    }
}

/// A sign, a quoted string, or what comes before the next sign.
fn token<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let bytes = rest.as_bytes();
    let length = match bytes.first()? {
        b'\'' => bytes.windows(2).position(|pair| pair[0] != b'\\' && pair[1] == b'\'').map(|before| before + 2),
        _ => rest.find(['.', '[', ']']).map(|sign| sign.max(1)),
    };
    let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
    *rest = after;
    Some(token)
}

fn unquote(text: &str) -> Option<String> {
    let mut characters = text.chars();
    let mut name = String::new();
    while let Some(character) = characters.next() {
        let escaped = if character == '\\' { characters.next() } else { None };
        name.push(match escaped {
            None => character,
            Some(sign @ ('\'' | '\\')) => sign,
            Some(letter) => names::control_character(letter)?,
        });
    }
    Some(name)
}
