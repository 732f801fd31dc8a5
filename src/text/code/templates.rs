//! The codes for templates, JSON Schema and feature gates.

codes! {
    /// The `enum` of a string has a value such as `on` or `1.0`, which Kubernetes reads as a boolean or a number,
    /// so no string matches it. Put the value in quotes.
    UNQUOTED_ENUM_VALUE = "unquoted-enum-value", Warning;
}
