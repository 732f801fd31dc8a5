//! The codes for CEL rules.

codes! {}
