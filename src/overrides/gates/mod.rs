//! Feature gates: parts of an API that only some of a project's targets have.
//!
//! Markers, templates and comment tags only note on a schema's origin what stands behind which gate. `notes` gathers
//! the last two before the overrides can change a description, and `hide` acts on all of them after the overrides.

mod hide;
mod notes;

use regex::Regex;

use crate::crd::schema::{Gated, Schema};
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::Span;

pub(super) use hide::Hider;
pub(super) use notes::NoteTaker;

/// The gates of a project, as one target sets them.
#[derive(Clone, Default)]
pub struct Channel {
    pub known: Vec<Text>,
    pub on: Vec<Text>,
    /// In the order in which they are looked for.
    pub tags: Vec<Tag>,
}

/// Text in a description that stands for a gate, or that no CRD should show.
#[derive(Clone)]
pub struct Tag {
    pub pattern: Regex,
    pub gate: Option<Text>,
    pub meaning: Meaning,
    pub span: Span,
}

/// The texts may use the pattern's groups, as `$1`.
#[derive(Clone)]
pub enum Meaning {
    /// The field is behind the gate.
    Field,
    /// This marker applies to the field.
    Marker(String),
    /// This text takes the tag's place.
    Text(String),
}

impl Channel {
    /// Whether a condition holds: `NAME` if that gate is on, and `!NAME` if it is off.
    pub fn is_open(&self, condition: &str) -> bool {
        let is_on = |name: &str| self.on.iter().any(|gate| gate == name);
        condition.strip_prefix('!').map_or_else(|| is_on(condition), |name| !is_on(name))
    }

    pub fn check_name(&self, condition: &str, span: Option<Span>) -> Result<()> {
        let name = condition.strip_prefix('!').unwrap_or(condition);
        if self.known.iter().any(|known| known == name) {
            return Ok(());
        }
        let error = Diagnostic::error(format!("there is no gate `{name}`")).at(span);
        Err(error
            .help("list it under `gates.names` in the project file")
            .suggest(name, self.known.iter().map(Text::as_str)))
    }

    /// The note by which a whole field or version is not in this channel, if there is one.
    pub fn hider_of<'s>(&self, schema: &'s Schema) -> Option<&'s Gated> {
        let own = schema.origin.whole_gates().find(|gated| !self.is_open(&gated.gate));
        // A list or a map cannot do without its element.
        own.or_else(|| self.hider_of(schema.element()?))
    }
}
