//! The kinds of string that the API server parses, each with the quirks of Go's parser for it.

pub mod name;
mod name_wording;
pub mod pattern;
mod string;
pub mod url;

pub use string::{FORMATS, Format, find, is_date_time, worded_duration};
