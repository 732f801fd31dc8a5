//! An outline of the standard library's types that APIs use, for machines without Go. It has no comments.

use std::sync::Arc;

use super::package::Package;
use crate::text::source::Source;

/// A package, a type, what it is declared as, and the `Marshal` methods that it has.
const OUTLINE: &[(&str, &str, &str, &[&str])] = &[
    ("crypto", "Hash", "uint", &[]),
    ("crypto/tls", "ClientAuthType", "int", &[]),
    ("crypto/tls", "CurveID", "uint16", &[]),
    ("crypto/x509", "ExtKeyUsage", "int", &[]),
    ("crypto/x509", "KeyUsage", "int", &[]),
    ("database/sql", "IsolationLevel", "int", &[]),
    ("encoding", "TextMarshaler", "interface{}", &["Text"]),
    ("encoding/asn1", "ObjectIdentifier", "[]int", &[]),
    ("encoding/json", "Marshaler", "interface{}", &["JSON"]),
    ("encoding/json", "Number", "string", &[]),
    ("encoding/json", "RawMessage", "[]byte", &["JSON"]),
    ("io/fs", "FileMode", "uint32", &[]),
    ("log/slog", "Level", "int", &["JSON", "Text"]),
    ("math/big", "Float", "struct{ prec uint32 }", &["Text"]),
    ("math/big", "Int", "struct{ neg bool }", &["JSON", "Text"]),
    ("math/big", "Rat", "struct{ a Int }", &["Text"]),
    ("net", "HardwareAddr", "[]byte", &[]),
    ("net", "IP", "[]byte", &["Text"]),
    ("net", "IPMask", "[]byte", &[]),
    ("net", "IPNet", "struct{ IP IP; Mask IPMask }", &[]),
    ("net/http", "Header", "map[string][]string", &[]),
    ("net/http", "SameSite", "int", &[]),
    ("net/netip", "Addr", "struct{ addr int }", &["Text"]),
    ("net/netip", "AddrPort", "struct{ ip Addr }", &["Text"]),
    ("net/netip", "Prefix", "struct{ ip Addr }", &["Text"]),
    ("net/textproto", "MIMEHeader", "map[string][]string", &[]),
    ("net/url", "URL", "struct{ Scheme, Host, Path string }", &[]),
    ("net/url", "Values", "map[string][]string", &[]),
    ("os", "FileMode", "uint32", &[]),
    ("regexp", "Regexp", "struct{ expr string }", &["Text"]),
    ("syscall", "Signal", "int", &[]),
    ("time", "Duration", "int64", &[]),
    ("time", "Month", "int", &[]),
    ("time", "Time", "struct{ wall uint64 }", &["JSON", "Text"]),
    ("time", "Weekday", "int", &[]),
];

const OUTLINE_PREFIX: &str = "<built-in ";

pub fn outline(path: &str) -> Arc<Source> {
    let name = path
        .rsplit('/')
        .find(|part| *part != "v2")
        .unwrap_or(path)
        .replace(|found: char| !found.is_alphanumeric(), "_");
    let mut text = format!("package {name}\n");
    for (_, name, underlying, methods) in OUTLINE.iter().filter(|(package, ..)| *package == path) {
        text += &format!("type {name} {underlying}\n");
        text.extend(methods.iter().map(|method| format!("func ({name}) Marshal{method}() ([]byte, error)\n")));
    }
    Source::new(format!("{OUTLINE_PREFIX}{path}>"), text)
}

pub fn is_outline(package: &Package) -> bool {
    package.files.first().is_some_and(|file| file.source.name.starts_with(OUTLINE_PREFIX))
}
