//! Schema paths with wildcards, matched one step at a time.
//!
//! With `**`, one path can stand at several positions of a pattern at once. After `.spec.a`, the pattern
//! `.spec.**.a` has both been matched whole and may still be within its `**`.

use crate::crd::schema::SchemaPath;
use crate::text::data::Text;

const ANY_FIELD: &str = "*";
const ANY_DEPTH: &str = "**";

pub struct Pattern(SchemaPath);

/// The set of positions in a pattern that a path has reached, one bit each. At position `n`, the first `n`
/// steps have matched.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Progress(u128);

impl Progress {
    /// Whether nothing below this path can match.
    pub fn is_dead(self) -> bool {
        self.0 == 0
    }

    fn has(self, position: usize) -> bool {
        self.0 & (1 << position) != 0
    }

    fn add(&mut self, position: usize) {
        self.0 |= 1 << position;
    }
}

impl Pattern {
    /// `None` if the text is no path, or has more steps than `Progress` has bits for.
    pub fn parse(text: &str) -> Option<Pattern> {
        SchemaPath::parse(text).filter(|path| path.0.len() < u128::BITS as usize).map(Pattern)
    }

    pub fn everywhere() -> Pattern {
        Pattern(SchemaPath(vec![Some(ANY_DEPTH.into())]))
    }

    pub fn steps(&self) -> &SchemaPath {
        &self.0
    }

    pub fn has_wildcards(&self) -> bool {
        self.steps().0.iter().any(|step| matches!(step.as_deref(), Some(ANY_FIELD | ANY_DEPTH)))
    }

    pub fn matches_root(&self) -> bool {
        self.is_complete(self.start())
    }

    pub fn start(&self) -> Progress {
        let mut progress = Progress::default();
        progress.add(0);
        self.past_any_depth(progress)
    }

    pub fn is_complete(&self, progress: Progress) -> bool {
        progress.has(self.steps().0.len())
    }

    /// How many steps of the pattern have matched, at the furthest position.
    pub fn reach(&self, progress: Progress) -> usize {
        progress.0.checked_ilog2().unwrap_or(0) as usize
    }

    /// Goes down to a property, or with `None` to the items or values.
    pub fn step(&self, progress: Progress, name: Option<&Text>) -> Progress {
        let mut next = Progress::default();
        for (position, step) in self.steps().0.iter().enumerate() {
            if !progress.has(position) {
                continue;
            }
            match step.as_deref() {
                Some(ANY_DEPTH) => next.add(position),
                Some(ANY_FIELD) if name.is_some() => next.add(position + 1),
                _ if step.as_ref() == name => next.add(position + 1),
                _ => {}
            }
        }
        self.past_any_depth(next)
    }

    /// `**` may match nothing, so a path that stands before one also stands after it.
    fn past_any_depth(&self, mut progress: Progress) -> Progress {
        for (position, step) in self.steps().0.iter().enumerate() {
            if progress.has(position) && step.as_deref() == Some(ANY_DEPTH) {
                progress.add(position + 1);
            }
        }
        progress
    }
}
