//! Reserved words, and how a rule spells a property's name.

use std::borrow::Cow;

const ESCAPES: [(&str, &str); 4] = [("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__")];

pub fn is_reserved(word: &str) -> bool {
    matches!(word, "true" | "false" | "null" | "in" | "as" | "break" | "const" | "continue" | "else" | "for" | "if")
        || matches!(word, "function" | "import" | "let" | "loop" | "package" | "namespace" | "return" | "var")
        || matches!(word, "void" | "while")
}

/// The messages that every CEL environment knows.
pub fn is_protobuf_type(name: &str) -> bool {
    const KNOWN: &str = "Any BoolValue BytesValue DoubleValue Duration Empty FloatValue Int32Value Int64Value \
        ListValue NullValue NullValue.NULL_VALUE StringValue Struct Timestamp UInt32Value UInt64Value Value";
    name.strip_prefix("google.protobuf.").is_some_and(|name| KNOWN.split(' ').any(|known| known == name))
}

/// `None` if no rule can name the property.
pub fn escape(property: &str) -> Option<Cow<'_, str>> {
    let is_spellable = property.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-/".contains(&byte));
    if !is_spellable || property.bytes().next()?.is_ascii_digit() {
        return None;
    }
    if is_reserved(property) {
        return Some(format!("__{property}__").into());
    }
    let replace = |name: Cow<'static, str>, (plain, escaped): (&str, &str)| name.replace(plain, escaped).into();
    if ESCAPES.iter().any(|(plain, _)| property.contains(plain)) {
        return Some(ESCAPES.into_iter().fold(property.to_owned().into(), replace));
    }
    Some(property.into())
}

/// The property that a rule means by a field. A reserved word may stand for itself.
pub fn unescape(field: &str) -> Option<Cow<'_, str>> {
    if !field.as_bytes().windows(2).any(|pair| pair == b"__") {
        return Some(field.into());
    }
    if let Some(word) =
        field.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).filter(|word| is_reserved(word))
    {
        return Some(word.into());
    }
    let mut property = String::new();
    let mut rest = field;
    while let Some(next) = rest.chars().next() {
        let known = ESCAPES.iter().find(|(_, escaped)| rest.starts_with(escaped));
        let (plain, escaped) = known.copied().unwrap_or((&rest[..next.len_utf8()], &rest[..next.len_utf8()]));
        property.push_str(plain);
        rest = &rest[escaped.len()..];
    }
    (escape(&property)? == field).then_some(property.into())
}
