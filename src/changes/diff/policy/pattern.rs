//! The wildcards of a waiver, for names and for schema paths.

use std::fmt;

use crate::crd::schema::SchemaPath;
use crate::text::data::Text;

/// A pattern in which `*` stands for any text, and nothing else is special.
pub fn of_name(text: &str) -> glob::Pattern {
    let mut pattern = text.split('*').map(glob::Pattern::escape).collect::<Vec<_>>().join("*");
    // To a glob, two stars are for folders.
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    glob::Pattern::new(&pattern).expect("all but single stars is escaped")
}

/// A schema path in which `.*` stands for any one field, and `.**` for any number of steps.
#[derive(Clone)]
pub struct PathPattern(Vec<Step>);

#[derive(Clone, PartialEq)]
enum Step {
    /// A step of a `SchemaPath`.
    Exactly(Option<Text>),
    AnyField,
    AnySteps,
}

impl PathPattern {
    pub fn exactly(path: &SchemaPath) -> PathPattern {
        PathPattern(path.0.iter().cloned().map(Step::Exactly).collect())
    }

    /// What all of `paths` start with, `.**`, and what all of them end with.
    pub fn around(paths: &[&SchemaPath]) -> PathPattern {
        let Some(SchemaPath(first)) = paths.first() else { return PathPattern(vec![Step::AnySteps]) };
        let mut head = first.len();
        for SchemaPath(steps) in paths {
            head = first[..head].iter().zip(steps).take_while(|(ours, theirs)| ours == theirs).count();
        }
        let mut tail = first.len() - head;
        for SchemaPath(steps) in paths {
            let backwards = first.iter().rev().take(tail).zip(steps[head..].iter().rev());
            tail = backwards.take_while(|(ours, theirs)| ours == theirs).count();
        }
        let mut pattern = PathPattern::exactly(paths[0]);
        if paths.iter().any(|path| *path != paths[0]) {
            pattern.0.splice(head..first.len() - tail, [Step::AnySteps]);
        }
        pattern
    }

    /// `None` if the text is no such path. A star between quotes is part of a name.
    pub fn parse(text: &str) -> Option<PathPattern> {
        if text.is_empty() {
            return None;
        }
        let mut steps = Vec::new();
        let mut start = 0;
        for (at, _) in text.match_indices(".*") {
            let (wildcard, end) = if text[at..].starts_with(".**") {
                (Step::AnySteps, at + ".**".len())
            } else {
                (Step::AnyField, at + ".*".len())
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
        Some(PathPattern(steps))
    }

    /// The one path that it matches, if it has no wildcard.
    pub fn only_path(&self) -> Option<SchemaPath> {
        let exact = |step: &Step| if let Step::Exactly(name) = step { Some(name.clone()) } else { None };
        self.0.iter().map(exact).collect::<Option<_>>().map(SchemaPath)
    }

    /// A change that has no path is matched by `.**` alone.
    pub fn matches(&self, path: Option<&SchemaPath>) -> bool {
        let Some(SchemaPath(steps)) = path else { return self.0 == [Step::AnySteps] };
        // For each number of the path's first steps, whether the pattern so far matches just those.
        let mut reached = vec![false; steps.len() + 1];
        reached[0] = true;
        for wanted in &self.0 {
            let Some(fewest) = reached.iter().position(|is_reached| *is_reached) else { return false };
            if *wanted == Step::AnySteps {
                reached[fewest..].fill(true);
                continue;
            }
            for (at, step) in steps.iter().enumerate().rev() {
                let fits = if let Step::Exactly(name) = wanted { name == step } else { step.is_some() };
                reached[at + 1] = reached[at] && fits;
            }
            reached[0] = false;
        }
        reached[steps.len()]
    }
}

fn literal_steps(text: &str) -> Option<Vec<Step>> {
    if text.is_empty() { Some(Vec::new()) } else { Some(PathPattern::exactly(&SchemaPath::parse(text)?).0) }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return formatter.write_str(".");
        }
        for step in &self.0 {
            match step {
                Step::Exactly(name) => SchemaPath(vec![name.clone()]).fmt(formatter)?,
                Step::AnyField => formatter.write_str(".*")?,
                Step::AnySteps => formatter.write_str(".**")?,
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
            assert_eq!(pattern.matches(SchemaPath::parse(path).as_ref()), expected, "{written} on {path}");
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
