//! The bounds on input. Each is far above real use, and docs/limits.md lists them.

use crate::text::diagnostic::Diagnostic;

pub struct Limit {
    pub name: &'static str,
    pub max: usize,
    unit: &'static str,
}

pub const FILE_SIZE: Limit = Limit { name: "file size", max: 256 << 20, unit: "bytes" };
pub const REVISION_SIZE: Limit = Limit { name: "revision size", max: 1_000_000, unit: "entries" };
pub const YAML_DEPTH: Limit = Limit { name: "YAML nesting depth", max: 250, unit: "levels" };
pub const ALIAS_EXPANSION: Limit = Limit { name: "alias expansion", max: 1_000_000, unit: "nodes" };
pub const TYPE_DEPTH: Limit = Limit { name: "type nesting depth", max: 100, unit: "levels" };
pub const GENERIC_INSTANCES: Limit = Limit { name: "generic instances", max: 10_000, unit: "types" };
pub const MARKER_DEPTH: Limit = Limit { name: "marker nesting depth", max: 32, unit: "levels" };
pub const CEL_DEPTH: Limit = Limit { name: "CEL nesting depth", max: 250, unit: "levels" };
pub const CEL_WORK: Limit = Limit { name: "CEL type checking", max: 1_000_000, unit: "steps" };
pub const CEL_RUN_WORK: Limit = Limit { name: "CEL work", max: 100_000_000, unit: "steps" };
pub const SCHEMA_SIZE: Limit = Limit { name: "expanded schema size", max: 500_000, unit: "nodes" };
pub const DEFAULT_EXPANSION: Limit = Limit { name: "default expansion", max: 500_000, unit: "values" };

impl Limit {
    pub fn exceeded(&self) -> Diagnostic {
        Diagnostic::error(format!("over the {} limit of {} {}", self.name, self.max, self.unit))
            .help("make the input smaller or flatter; the limits are listed in docs/limits.md")
    }
}
