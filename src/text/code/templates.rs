//! The codes for templates, JSON Schema and feature gates.

codes! {
    /// The `enum` of a string has a value such as `on` or `1.0`, which Kubernetes reads as a boolean or a number,
    /// so no string matches it. Put the value in quotes.
    UNQUOTED_ENUM_VALUE = "unquoted-enum-value", Warning;
    /// A CRD cannot say all that this JSON Schema says, so the API server will store some values that the schema
    /// refuses. Check them in the controller, or change the type as docs/formats.md suggests.
    JSON_SCHEMA_UNCHECKED = "json-schema-unchecked", Note;
    /// A keyword of a JSON Schema has no place in a CRD, and was left out. A CEL rule, added by the overrides, can
    /// often say the same.
    JSON_SCHEMA_DROPPED = "json-schema-dropped", Note;
    /// Every value of an enum is behind a gate that a target does not turn on. Put the whole field behind the gate.
    GATED_ENUM_EMPTY = "gated-enum-empty", Finding;
}
