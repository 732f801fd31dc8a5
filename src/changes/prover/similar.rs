//! Finds the rules that are most like a text, without looking at them all.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::text::data::Text;

/// The positions of the rules that have each word.
pub struct Index(FxHashMap<Text, Vec<usize>>);

/// The names, numbers and pieces of strings in a rule.
pub fn words(rule: &str) -> FxHashSet<&str> {
    rule.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

impl Index {
    pub fn of<'a>(rules: impl Iterator<Item = &'a str>) -> Index {
        let mut positions: FxHashMap<Text, Vec<usize>> = FxHashMap::default();
        for (position, rule) in rules.enumerate() {
            for word in words(rule) {
                positions.entry(word.into()).or_default().push(position);
            }
        }
        Index(positions)
    }

    /// At most `count` positions, those of the rules that share the text's rarest words first.
    pub fn most_like(&self, text: &str, count: usize) -> Vec<usize> {
        let mut lists: Vec<&Vec<usize>> = words(text).into_iter().filter_map(|word| self.0.get(word)).collect();
        lists.sort_by_key(|list| (list.len(), list[0]));
        let mut seen = FxHashSet::default();
        lists.into_iter().flatten().copied().filter(|position| seen.insert(*position)).take(count).collect()
    }
}
