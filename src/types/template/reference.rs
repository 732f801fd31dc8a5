//! `$ref`, which a CRD may not have, and the JSON pointers in it.

use serde_json::Value;

use crate::crd::schema::Schema;
use crate::text::yaml::Node;

pub const KEY: &str = "$ref";

/// What a schema refers to, as it is written.
pub fn of(schema: &Schema) -> Option<&Value> {
    schema.other.iter().find(|(key, _)| key == KEY).map(|(_, reference)| reference)
}

/// Whether a branch of `allOf` has to be inlined. One that only checks values is legal in a CRD, and stays.
pub fn declares_structure(branch: &Schema) -> bool {
    let mut below = branch.children().map(|(_, child)| child).chain(&branch.all_of);
    branch.kind.is_some()
        || branch.int_or_string
        || branch.preserves_unknown_fields()
        || of(branch).is_some()
        || below.any(|inner| declares_structure(inner))
}

/// The keys of a pointer in a URL's fragment, which is RFC 6901 inside percent-encoding.
pub fn tokens(pointer: &str) -> Vec<String> {
    let unescape = |token: &str| {
        let decoded = percent_encoding::percent_decode_str(token).decode_utf8_lossy();
        decoded.replace("~1", "/").replace("~0", "~")
    };
    pointer.split('/').filter(|token| !token.is_empty()).map(unescape).collect()
}

/// The entry of a map, or the item of a list, that a token names.
pub fn child<'a>(parent: &'a Node, token: &str) -> Option<&'a Node> {
    parent.get(token).or_else(|| parent.items().get(token.parse::<usize>().ok()?))
}

pub fn node_at<'a>(document: &'a Node, pointer: &str) -> Option<&'a Node> {
    tokens(pointer).iter().try_fold(document, |parent, token| child(parent, token))
}
