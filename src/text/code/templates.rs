//! The codes for templates, JSON Schema and feature gates.

codes! {}
