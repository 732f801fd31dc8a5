//! Would the API server take this CRD, and these resources?

pub mod cel;
pub mod format;
mod name;
pub mod pattern;
mod url;
