//! The codes for CRDs that install but misbehave.

codes! {}
