//! Schema paths with wildcards, matched one step at a time.

use crate::crd::schema::SchemaPath;
use crate::text::data::Text;

pub struct Pattern(SchemaPath);

/// The set of positions in the pattern that a path has reached, one bit each.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Progress(u128);

impl Progress {
    pub fn is_dead(self) -> bool {
        self.0 == 0
    }
}

impl Pattern {
    pub fn parse(text: &str) -> Option<Pattern> {
        SchemaPath::parse(text).filter(|path| path.0.len() < u128::BITS as usize).map(Pattern)
    }

    pub fn steps(&self) -> &SchemaPath {
        &self.0
    }

    pub fn has_wildcards(&self) -> bool {
        self.0.0.iter().any(|step| matches!(step.as_deref(), Some("*" | "**")))
    }

    pub fn start(&self) -> Progress {
        self.settle(1)
    }

    pub fn is_complete(&self, progress: Progress) -> bool {
        progress.0 >> self.0.0.len() != 0
    }

    /// How many steps of the pattern have matched.
    pub fn reach(&self, progress: Progress) -> usize {
        progress.0.checked_ilog2().unwrap_or(0) as usize
    }

    /// Goes down to a property, or with `None` to the items or values.
    pub fn step(&self, progress: Progress, name: Option<&Text>) -> Progress {
        let reached = self.0.0.iter().enumerate().filter(|(at, _)| progress.0 & (1 << at) != 0);
        self.settle(reached.fold(0, |next, (at, step)| match step.as_deref() {
            Some("**") => next | 1 << at,
            Some("*") if name.is_some() => next | 2 << at,
            _ if step.as_ref() == name => next | 2 << at,
            _ => next,
        }))
    }

    /// `**` may match nothing.
    fn settle(&self, bits: u128) -> Progress {
        let deep = self.0.0.iter().enumerate().filter(|(_, step)| step.as_deref() == Some("**"));
        Progress(deep.fold(bits, |bits, (at, _)| bits | (bits & 1 << at) << 1))
    }
}
