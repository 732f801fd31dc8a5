//! Types and their schemas, from Go source, from templates, or recognised in a finished CRD.
//!
//! `go`, `template` and the built-in `upstream` types each fill the `model`: named types that refer to each other and may
//! form cycles. `lower` spells the model out as schemas, and leaves each type's name on its nodes. `recognise` goes the other
//! way, and puts those names on a schema that was read from a file. The overrides see only the names, so they cannot tell
//! the sources apart.
//!
//! Wherever controller-gen's releases differ, the code asks for a `Switch` of `compat`, and never compares versions.

pub mod compat;
pub mod go;
pub mod lower;
pub mod marker;
pub mod model;
pub mod recognise;
pub mod template;
pub mod upstream;
