//! What the generators of Go code have in common. They write it as gofmt would, so that Go need not be installed.

mod doc_comment;
mod existing;
mod header;
mod lines;
mod markers;

pub use doc_comment::doc_comment;
pub use existing::in_place_of;
pub use header::{MARK, deepcopy_preamble, header_of, is_generated, is_marked, marking_program, preamble};
pub use lines::Lines;
pub use markers::{OwnMarkers, definition};

#[rustfmt::skip]
pub const KEYWORDS: [&str; 25] = [
    "break", "case", "chan", "const", "continue", "default", "defer", "else", "fallthrough", "for", "func", "go",
    "goto", "if", "import", "interface", "map", "package", "range", "return", "select", "struct", "switch", "type",
    "var",
];
