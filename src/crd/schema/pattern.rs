//! Schema paths with wildcards, as overrides and waivers write them: `.*` is any one field, and `.**` any number of steps.
//!
//! A pattern is matched one step at a time, so that a walk can stop where nothing below can match. With `**`, one path
//! can stand at several positions of a pattern at once. After `.spec.a`, the pattern `.spec.**.a` has both been matched
//! whole and may still be within its `**`.

use std::fmt;

use super::path::{SchemaPath, Step};
use crate::text::data::Text;

/// `Progress` has a bit for each position, and there is one more position than steps.
const MOST_STEPS: usize = u128::BITS as usize - 1;

#[derive(Clone)]
pub struct PathPattern(Vec<PatternStep>);

#[derive(Clone, PartialEq)]
pub enum PatternStep {
    Exactly(Step),
    AnyField,
    AnySteps,
}

/// The set of positions in a pattern that a path has reached, one bit each. At position `n`, the first `n`
/// steps have matched.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Progress(u128);

impl Progress {
    /// True if nothing below this path can match.
    pub fn is_dead(self) -> bool {
        self.0 == 0
    }

    /// How many steps of the pattern have matched, at the furthest position.
    pub fn reach(self) -> usize {
        self.0.checked_ilog2().unwrap_or(0) as usize
    }

    fn has(self, position: usize) -> bool {
        self.0 & (1 << position) != 0
    }

    fn add(&mut self, position: usize) {
        self.0 |= 1 << position;
    }
}

impl PathPattern {
    /// `.**`
    pub fn everywhere() -> PathPattern {
        PathPattern(vec![PatternStep::AnySteps])
    }

    /// Of a path that is too long for a pattern, `.**` stands for the rest.
    pub fn exactly(path: &SchemaPath) -> PathPattern {
        PathPattern::cut_to_length(literal(&path.0))
    }

    fn cut_to_length(mut steps: Vec<PatternStep>) -> PathPattern {
        if steps.len() > MOST_STEPS {
            steps.splice(MOST_STEPS - 1.., [PatternStep::AnySteps]);
        }
        PathPattern(steps)
    }

    /// What all of `paths` start with, `.**`, and what all of them end with.
    pub fn around(paths: &[&SchemaPath]) -> PathPattern {
        let Some(SchemaPath(first)) = paths.first() else { return PathPattern::everywhere() };
        let mut head = first.len();
        for SchemaPath(steps) in paths {
            head = first[..head].iter().zip(steps).take_while(|(ours, theirs)| ours == theirs).count();
        }
        let mut tail = first.len() - head;
        for SchemaPath(steps) in paths {
            let backwards = first.iter().rev().take(tail).zip(steps[head..].iter().rev());
            tail = backwards.take_while(|(ours, theirs)| ours == theirs).count();
        }

        let mut steps = literal(first);
        if paths.iter().any(|path| *path != paths[0]) {
            steps.splice(head..first.len() - tail, [PatternStep::AnySteps]);
        }
        PathPattern::cut_to_length(steps)
    }

    /// `None` if the text is no such path, or is too long. A star between quotes is part of a name.
    pub fn parse(text: &str) -> Option<PathPattern> {
        if text.is_empty() {
            return None;
        }
        let mut steps = Vec::new();
        let mut start = 0;
        for (at, _) in text.match_indices(".*") {
            let (wildcard, end) = if text[at..].starts_with(".**") {
                (PatternStep::AnySteps, at + ".**".len())
            } else {
                (PatternStep::AnyField, at + ".*".len())
            };
            let is_whole_step = text[end..].is_empty() || text[end..].starts_with(['.', '[']);
            // Within quotes, what comes before the star is no whole path.
            if is_whole_step && let Some(before) = literal_steps(&text[start..at]) {
                steps.extend(before);
                steps.push(wildcard);
                start = end;
            }
        }
        steps.extend(literal_steps(&text[start..])?);
        (steps.len() <= MOST_STEPS).then_some(PathPattern(steps))
    }

    pub fn steps(&self) -> &[PatternStep] {
        &self.0
    }

    /// Its first `length` steps.
    pub fn start_of(&self, length: usize) -> PathPattern {
        PathPattern(self.0[..length].to_vec())
    }

    /// The one path that it matches, if it has no wildcard.
    pub fn only_path(&self) -> Option<SchemaPath> {
        let mut path = SchemaPath::default();
        for step in &self.0 {
            let PatternStep::Exactly(step) = step else { return None };
            path.0.push(step.clone());
        }
        Some(path)
    }

    pub fn is_everywhere(&self) -> bool {
        self.0 == [PatternStep::AnySteps]
    }

    pub fn matches(&self, path: &SchemaPath) -> bool {
        self.is_complete(path.0.iter().fold(self.start(), |progress, step| self.step(progress, step.field())))
    }

    /// The progress at the root.
    pub fn start(&self) -> Progress {
        self.past_any_steps(Progress(1))
    }

    pub fn is_complete(&self, progress: Progress) -> bool {
        progress.has(self.0.len())
    }

    /// Goes down to a property, or with `None` to the items or values.
    pub fn step(&self, progress: Progress, name: Option<&Text>) -> Progress {
        let mut next = Progress::default();
        for (position, step) in self.0.iter().enumerate().filter(|(position, _)| progress.has(*position)) {
            match step {
                PatternStep::AnySteps => next.add(position),
                PatternStep::AnyField if name.is_some() => next.add(position + 1),
                PatternStep::Exactly(step) if step.field() == name => next.add(position + 1),
                _ => {}
            }
        }
        self.past_any_steps(next)
    }

    /// The one step by which a match can go on, unless a wildcard offers several or the match is complete.
    pub fn only_next_step(&self, progress: Progress) -> Option<&Step> {
        match self.0.get(progress.reach()) {
            Some(PatternStep::Exactly(step)) if progress.0.is_power_of_two() => Some(step),
            _ => None,
        }
    }

    /// `**` may match nothing, so a path that stands before one also stands after it.
    fn past_any_steps(&self, mut progress: Progress) -> Progress {
        for (position, step) in self.0.iter().enumerate() {
            if progress.has(position) && *step == PatternStep::AnySteps {
                progress.add(position + 1);
            }
        }
        progress
    }
}

fn literal(path: &[Step]) -> Vec<PatternStep> {
    path.iter().cloned().map(PatternStep::Exactly).collect()
}

fn literal_steps(text: &str) -> Option<Vec<PatternStep>> {
    if text.is_empty() { Some(Vec::new()) } else { Some(literal(&SchemaPath::parse(text)?.0)) }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return formatter.write_str(".");
        }
        for step in &self.0 {
            match step {
                PatternStep::Exactly(step) => step.fmt(formatter)?,
                PatternStep::AnyField => formatter.write_str(".*")?,
                PatternStep::AnySteps => formatter.write_str(".**")?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_match_whole_steps() {
        let table = [
            (".spec.*", ".spec.a", true),
            (".spec.*", ".spec", false),
            (".spec.*", ".spec[*]", false),
            (".spec.*", ".spec.a.b", false),
            (".spec.**", ".spec", true),
            (".spec.**", ".specs.a", false),
            (".**.name", ".spec.ports[*].name", true),
            (".**.name", ".spec.name.first", false),
            (".**[*].*", ".spec.ports[*].name", true),
            (".**.a.**.a", ".a", false),
            (".**.a.**.a", ".a.a", true),
            (r#".spec."*""#, ".spec.a", false),
            (r#"."a.*.b".*"#, r#"."a.*.b".c"#, true),
            (".", ".", true),
            (".", ".spec", false),
        ];
        for (written, path, expected) in table {
            let pattern = PathPattern::parse(written).unwrap();
            assert_eq!(pattern.to_string(), written);
            assert_eq!(pattern.matches(&SchemaPath::parse(path).unwrap()), expected, "{written} on {path}");
        }
    }

    #[test]
    fn a_pattern_around_paths_keeps_what_they_share() {
        let table = [
            ([".spec.a.name", ".spec.b[*].name"], ".spec.**.name"),
            ([".a.a", ".a"], ".a.**"),
            ([".a", ".a.a"], ".a.**"),
            ([".spec.a", ".spec.a"], ".spec.a"),
            ([".spec.a", ".status.b"], ".**"),
        ];
        for (paths, expected) in table {
            let paths = paths.map(|path| SchemaPath::parse(path).unwrap());
            assert_eq!(PathPattern::around(&paths.each_ref()).to_string(), expected);
        }
    }
}
