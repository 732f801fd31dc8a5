//! The codes for reading YAML, manifests and revisions.

codes! {}
