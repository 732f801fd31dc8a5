//! The codes for projects and their outputs.

codes! {}
