//! Reserved words, and how a rule spells a property's name, as `Escape` and `Unescape` in k8s.io/apiserver's
//! pkg/cel/escaping.go.

use std::borrow::Cow;

const ESCAPES: [(&str, &str); 4] = [("__", "__underscores__"), (".", "__dot__"), ("-", "__dash__"), ("/", "__slash__")];

/// The letters that follow a backslash for a control character, in CEL's strings as in Go's.
pub const CONTROL_ESCAPES: [(char, char); 7] =
    [('a', '\x07'), ('b', '\x08'), ('t', '\t'), ('n', '\n'), ('v', '\x0B'), ('f', '\x0C'), ('r', '\r')];

#[rustfmt::skip]
const RESERVED: [&str; 21] = [
    "true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "if", "function", "import",
    "let", "loop", "package", "namespace", "return", "var", "void", "while",
];

pub fn is_reserved(word: &str) -> bool {
    RESERVED.contains(&word)
}

/// Whether a name could stand without backticks, reserved words aside. Only such a name can be a field of an object.
pub fn is_word(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The character that a backslash and this letter stand for.
pub fn control_character(letter: char) -> Option<char> {
    CONTROL_ESCAPES.iter().find(|(known, _)| *known == letter).map(|(_, character)| *character)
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
    let mut field = Cow::Borrowed(property);
    for (plain, escaped) in ESCAPES {
        if field.contains(plain) {
            field = field.replace(plain, escaped).into();
        }
    }
    Some(field)
}

/// The property that a rule means by a field. A reserved word may stand for itself.
pub fn unescape(field: &str) -> Option<Cow<'_, str>> {
    if !field.contains("__") {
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
        match ESCAPES.iter().find(|(_, escaped)| rest.starts_with(escaped)) {
            Some((plain, escaped)) => {
                property.push_str(plain);
                rest = &rest[escaped.len()..];
            }
            None => {
                property.push(next);
                rest = &rest[next.len_utf8()..];
            }
        }
    }
    // A property has only one spelling, so `a__b` names nothing.
    (escape(&property)? == field).then_some(property.into())
}
