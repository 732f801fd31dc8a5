//! Which lines of the overrides had an effect. A line may miss in one schema and hit in another, so
//! a miss is reported only at the end of the run.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::crd::schema::Schema;
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, nearest_type};
use crate::text::source::Span;

/// What a front end knows of a type's name.
pub enum Lookup {
    Found(Arc<Schema>),
    /// With the full names that it might be a slip for.
    Missing(Vec<Text>),
}

/// Lines are known by their offset in the file.
#[derive(Default)]
pub struct Usage {
    hits: FxHashSet<u32>,
    misses: BTreeMap<u32, Miss>,
}

struct Miss {
    /// The higher, the nearer the line came to a hit, and the more the diagnostic has to tell.
    closeness: usize,
    diagnostic: Diagnostic,
}

impl Usage {
    pub fn hit(&mut self, span: &Span) {
        self.hits.insert(span.start);
    }

    pub fn was_hit(&self, span: &Span) -> bool {
        self.hits.contains(&span.start)
    }

    pub fn miss(&mut self, span: &Span, diagnostic: impl FnOnce() -> Diagnostic) {
        self.near_miss(span, 0, diagnostic);
    }

    /// Of a line's misses, the first of the closest is reported.
    pub fn near_miss(&mut self, span: &Span, closeness: usize, diagnostic: impl FnOnce() -> Diagnostic) {
        if !self.was_hit(span) && self.misses.get(&span.start).is_none_or(|known| known.closeness < closeness) {
            self.misses.insert(span.start, Miss { closeness, diagnostic: diagnostic().at(span.clone()) });
        }
    }

    pub fn unknown_type(&mut self, name: &str, span: &Span, candidates: &[Text]) {
        let warning =
            || Diagnostic::of(code::OVERRIDE_UNKNOWN_TYPE, format!("unknown type {name}: this override has no effect"));
        match nearest_type(name, candidates.iter().map(Text::as_str)) {
            Some(guess) => self.near_miss(span, 1, || warning().help(format!("did you mean `{guess}`?"))),
            None => self.miss(span, || {
                warning().help(
                    "name a type by its import path, as in k8s.io/api/core/v1.PodSpec; a schema path starts with a dot",
                )
            }),
        }
    }

    /// A diagnostic for each line that never had a hit, in file order.
    pub fn misses(mut self) -> impl Iterator<Item = Diagnostic> {
        self.misses.retain(|start, _| !self.hits.contains(start));
        self.misses.into_values().map(|miss| miss.diagnostic)
    }
}
