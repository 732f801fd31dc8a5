//! The codes for the overrides.

codes! {}
