//! The codes for Go source, its modules and its markers.

codes! {}
