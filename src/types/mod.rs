//! Types and their schemas, from Go source, from templates, or recognised in a finished CRD.

pub mod compat;
pub mod go;
pub mod lower;
pub mod marker;
pub mod model;
pub mod recognise;
pub mod template;
pub mod upstream;
