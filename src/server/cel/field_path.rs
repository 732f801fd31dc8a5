//! A rule's `fieldPath`: steps such as `.name` and `['a.b']`, from the schema that has the rule.

use super::fault::{Compiled, quoted, refuse, refuse_with};
use super::mistakes::blame_override;
use crate::crd::schema::Schema;
use crate::text::diagnostic::Diagnostic;

pub fn check(path: &str, schema: &Schema) -> Compiled<()> {
    if path.contains(['\n', '\r']) {
        return refuse("it has a line break");
    }
    let mut rest = path;
    // `None` below `additionalProperties: true`.
    let mut holder = Some(schema);
    while !rest.is_empty() {
        let Some(name) = step(&mut rest) else {
            return refuse_with(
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
                let finding = Diagnostic::finding(format!("there is no field {}", quoted(&name))).suggest(&name, known);
                return Err(Box::new(blame_override(finding, holder, &name)));
            }
        };
    }
    Ok(())
}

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
        name.push(match (character == '\\').then(|| characters.next()).flatten() {
            None => character,
            Some(sign @ ('\'' | '\\')) => sign,
            Some(letter) => char::from(7 + "abtnvfr".find(letter)? as u8),
        });
    }
    Some(name)
}
