//! The codes for controller-gen's generators.

codes! {}
