//! JSON pointers as they stand in a `$ref`.

/// One token of a pointer in a URL's fragment: RFC 6901 inside percent-encoding.
pub fn unescape(token: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(token).decode_utf8_lossy();
    decoded.replace("~1", "/").replace("~0", "~")
}
