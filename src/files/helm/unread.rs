//! The objects of a template that is not read as YAML.

use std::ops::Range;

/// What can be told of an object in a template that is not read.
pub struct UnreadObject<'a> {
    pub kind: &'a str,
    api_version: &'a str,
    /// The line of its kind.
    pub range: Range<usize>,
}

impl UnreadObject<'_> {
    pub fn may_be_of_group(&self, group: &str) -> bool {
        let is_unknown = self.api_version.is_empty() || self.api_version.starts_with("{{");
        is_unknown || self.api_version.split('/').next() == Some(group)
    }
}

/// The objects whose `kind` stands at the start of a line.
pub fn unread_objects(template: &str) -> Vec<UnreadObject<'_>> {
    let mut objects = Vec::new();
    let mut start = 0;
    for document in template.split("\n---") {
        let api_version = document.lines().find_map(|line| value_of("apiVersion:", line)).unwrap_or_default();
        for line in document.split_inclusive('\n') {
            if let Some(kind) = value_of("kind:", line) {
                objects.push(UnreadObject { kind, api_version, range: start..start + line.trim_end().len() });
            }
            start += line.len();
        }
        start += "\n---".len();
    }
    objects
}

/// The first word after `key`, if the line starts with that.
fn value_of<'a>(key: &str, line: &'a str) -> Option<&'a str> {
    Some(line.strip_prefix(key)?.split_whitespace().next()?.trim_matches(['"', '\'']))
}
