//! The functions on strings, as in cel-go's ext/strings.go. Positions count characters.

use super::convert;
use super::value::{Context, Evaluated, Stop, Val, error, wrong_types};
use crate::crd::Kubernetes;
use crate::server::cel::names::CONTROL_ESCAPES;
use crate::server::cel::template::{self, Piece};
use crate::server::formats::pattern;
use crate::server::switch::Switch;

/// A matcher for `find` is built afresh each time, which is about this much work.
const COMPILING: usize = 200;

const UNCOMMON_FORMAT: Stop = Stop::Undecided("uses `format` in a way that depends on the server's locale or on Go");

pub fn call<'a>(name: &str, args: &[Val<'a>], context: &mut Context<'a>) -> Option<Evaluated<Val<'a>>> {
    let (text, rest) = match (name, args) {
        (_, [Val::String(text), rest @ ..]) => (text.as_str(), rest),
        ("join", [Val::List(list)]) => return Some(join(&list.items, "", context)),
        ("join", [Val::List(list), Val::String(glue)]) => return Some(join(&list.items, glue, context)),
        _ => return None,
    };
    let length = || text.chars().count() as i64;
    let kubernetes = context.kubernetes;
    Some(match (name, rest) {
        ("contains", [Val::String(part)]) => Ok(Val::Bool(text.contains(part.as_str()))),
        ("startsWith", [Val::String(part)]) => Ok(Val::Bool(text.starts_with(part.as_str()))),
        ("endsWith", [Val::String(part)]) => Ok(Val::Bool(text.ends_with(part.as_str()))),
        ("lowerAscii", []) => Ok(Val::string(text.to_ascii_lowercase())),
        ("upperAscii", []) => Ok(Val::string(text.to_ascii_uppercase())),
        ("trim", []) => Ok(Val::string(text.trim())),
        ("strings.quote", []) => Ok(Val::string(quote(text))),
        ("charAt", &[Val::Int(at)]) => substring(text, at, at.saturating_add(1).min(length())),
        ("substring", &[Val::Int(start)]) => substring(text, start, length()),
        ("substring", &[Val::Int(start), Val::Int(end)]) => substring(text, start, end),
        ("indexOf", [Val::String(part)]) => search(text, part, 0, Direction::Forward, kubernetes),
        ("indexOf", [Val::String(part), Val::Int(from)]) => search(text, part, *from, Direction::Forward, kubernetes),
        ("lastIndexOf", [Val::String(part)]) if part.is_empty() => Ok(Val::Int(length())),
        ("lastIndexOf", [Val::String(_)]) if text.is_empty() && kubernetes.has(Switch::CelLastIndexInEmpty) => {
            Ok(Val::Int(-1))
        }
        ("lastIndexOf", [Val::String(part)]) => search(text, part, length() - 1, Direction::Backward, kubernetes),
        ("lastIndexOf", [Val::String(part), Val::Int(from)]) => {
            search(text, part, *from, Direction::Backward, kubernetes)
        }
        ("replace", [Val::String(old), Val::String(new), limit @ ..]) => {
            let count = text.matches(old.as_str()).take(most(limit)?).count();
            let charged = context.charge(count.saturating_mul(new.len()) / 10);
            charged.map(|()| Val::string(text.replacen(old.as_str(), new, count)))
        }
        ("split", [Val::String(separator), limit @ ..]) => Ok(split(text, separator, most(limit)?)),
        ("matches" | "find" | "findAll", [Val::String(regex), limit @ ..]) => {
            let most = most(limit)?;
            let charged = context.charge((1 + text.len() / 10).saturating_mul(regex.len() / 4));
            charged.and_then(|()| match_regex(name, text, regex, most, context))
        }
        ("format", [Val::List(values)]) => format(text, &values.items, context),
        _ => return None,
    })
}

/// An optional last argument that limits a count; a negative one does not.
fn most(limit: &[Val]) -> Option<usize> {
    match limit {
        [] => Some(usize::MAX),
        [Val::Int(limit)] => Some(usize::try_from(*limit).unwrap_or(usize::MAX)),
        _ => None,
    }
}

fn byte_offset(text: &str, position: i64) -> Option<usize> {
    text.char_indices().map(|(offset, _)| offset).chain([text.len()]).nth(usize::try_from(position).ok()?)
}

fn substring<'a>(text: &str, start: i64, end: i64) -> Evaluated<Val<'a>> {
    let part = byte_offset(text, start).zip(byte_offset(text, end)).and_then(|(start, end)| text.get(start..end));
    part.map_or_else(|| error("a position is outside its string"), |part| Ok(Val::string(part)))
}

enum Direction {
    Forward,
    Backward,
}

/// As `indexOfOffset` and `lastIndexOfOffset` in cel-go's ext/strings.go.
fn search<'a>(text: &str, part: &str, from: i64, direction: Direction, kubernetes: Kubernetes) -> Evaluated<Val<'a>> {
    if part.is_empty() && !kubernetes.has(Switch::CelBoundedEmptySearch) {
        return Ok(Val::Int(from));
    }
    if from < 0 {
        return error("a position is negative");
    }
    if part.is_empty() {
        return Ok(Val::Int(from.min(text.chars().count() as i64)));
    }
    let Some(start) = byte_offset(text, from).filter(|start| *start < text.len()) else {
        let is_allowed = kubernetes.has(Switch::CelSearchPastEnd);
        return if is_allowed { Ok(Val::Int(-1)) } else { error("a position is outside its string") };
    };
    let found = match direction {
        Direction::Forward => text[start..].find(part).map(|offset| start + offset),
        Direction::Backward => {
            memchr::memmem::rfind(&text.as_bytes()[..text.len().min(start + part.len())], part.as_bytes())
        }
    };
    Ok(found.map_or(Val::Int(-1), |offset| Val::count(text[..offset].chars().count())))
}

fn split<'a>(text: &str, separator: &str, most: usize) -> Val<'a> {
    if !separator.is_empty() {
        return Val::list(text.splitn(most, separator).map(Val::string).collect());
    }
    let cuts: Vec<usize> = text.char_indices().map(|(offset, _)| offset).take(most).chain([text.len()]).collect();
    Val::list(cuts.windows(2).map(|cut| Val::string(&text[cut[0]..cut[1]])).collect())
}

fn join<'a>(items: &[Val], glue: &str, context: &mut Context) -> Evaluated<Val<'a>> {
    let parts = items.iter().map(|item| match item {
        Val::String(text) => context.charge(1 + (text.len() + glue.len()) / 10).map(|()| text.as_str()),
        other => wrong_types("join", std::slice::from_ref(other)),
    });
    Ok(Val::string(parts.collect::<Evaluated<Vec<_>>>()?.join(glue)))
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        if let Some((letter, _)) = CONTROL_ESCAPES.iter().find(|(_, control)| *control == character) {
            quoted.extend(['\\', *letter]);
        } else if matches!(character, '\\' | '"') {
            quoted.extend(['\\', character]);
        } else {
            quoted.push(character);
        }
    }
    quoted + "\""
}

fn match_regex<'a>(name: &str, text: &str, regex: &str, most: usize, context: &mut Context) -> Evaluated<Val<'a>> {
    let unusable = |_| match pattern::translate(regex) {
        Ok(_) => Stop::Undecided("has too large a regular expression"),
        Err(why) => Stop::Error(format!("a regular expression is not valid: {why}").into()),
    };
    if name == "matches" {
        return pattern::matches(regex, text).map(Val::Bool).map_err(unusable);
    }
    context.charge(COMPILING)?;
    let matcher = pattern::compile(regex).map_err(unusable)?;
    let mut found = matcher.find_iter(text).take(most).map(|found| Val::string(found.as_str()));
    Ok(if name == "find" { found.next().unwrap_or(Val::string("")) } else { Val::list(found.collect()) })
}

fn format<'a>(text: &str, values: &[Val], context: &mut Context) -> Evaluated<Val<'a>> {
    let mut values = values.iter();
    let mut formatted = String::new();
    for piece in template::parse(text).map_err(|why| Stop::Error(why.into()))? {
        match piece {
            Piece::Text(text) => formatted.push_str(text),
            Piece::Value { verb, precision } => {
                let Some(value) = values.next() else { return error("`format` has too few values") };
                context.charge(1 + value.weight())?;
                formatted += &format_value(verb, precision, value, context)?;
            }
        }
    }
    Ok(Val::string(formatted))
}

fn format_value(verb: char, precision: Option<usize>, value: &Val, context: &mut Context) -> Evaluated<String> {
    let in_radix = |sign: &str, digits: u64| match verb {
        'b' => format!("{sign}{digits:b}"),
        'o' => format!("{sign}{digits:o}"),
        'x' => format!("{sign}{digits:x}"),
        'X' => format!("{sign}{digits:X}"),
        _ => format!("{sign}{digits}"),
    };
    let in_hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{:0>2}", in_radix("", (*byte).into()))).collect();
    Ok(match (verb, value) {
        ('d' | 'b' | 'o' | 'x' | 'X', Val::Int(int)) => in_radix(if *int < 0 { "-" } else { "" }, int.unsigned_abs()),
        ('d' | 'b' | 'o' | 'x' | 'X', Val::Uint(uint)) => in_radix("", *uint),
        ('b', Val::Bool(value)) => in_radix("", (*value).into()),
        ('x' | 'X', Val::String(text)) => in_hex(text.as_bytes()),
        ('x' | 'X', Val::Bytes(bytes)) => in_hex(bytes),
        // From a thousand on, the server's locale groups the digits.
        ('f', Val::Double(double)) if double.abs() < 999.0 && precision < Some(16) => {
            format!("{double:.*}", precision.unwrap_or(6))
        }
        ('f' | 'e', Val::Double(_) | Val::String(_)) | ('s', Val::Map(..) | Val::Object(..)) => {
            return Err(UNCOMMON_FORMAT);
        }
        ('s', Val::Null) => "null".to_owned(),
        ('s', Val::Type(name)) => (*name).to_owned(),
        ('s', Val::List(list)) => {
            let items = list.items.iter().map(|item| {
                context.charge(1 + item.weight())?;
                match item {
                    Val::String(text) if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) => Ok(quote(text)),
                    Val::Int(_) | Val::Uint(_) | Val::Bool(_) | Val::List(_) => format_value(verb, None, item, context),
                    _ => Err(UNCOMMON_FORMAT),
                }
            });
            format!("[{}]", items.collect::<Evaluated<Vec<_>>>()?.join(", "))
        }
        _ => {
            let text =
                if verb == 's' && !matches!(value, Val::Ip(_) | Val::Cidr(..)) { convert::text(value) } else { None };
            return text.unwrap_or_else(|| wrong_types(&format!("%{verb}"), std::slice::from_ref(value)));
        }
    })
}
