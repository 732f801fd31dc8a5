//! Whether a description is upstream's, through rewording, reflowing and shortening.

use crate::crd::schema::Schema;

/// A likeness from which two descriptions are taken for one.
pub const SIMILAR: usize = 60;
/// A likeness that two authors do not reach by chance.
pub const SAME: usize = 80;

/// From 0 to 100, by the words that the two openings share. `None` unless both are described.
pub fn likeness(ours: &Schema, theirs: &Schema) -> Option<usize> {
    let (ours, mut theirs) = (opening(ours)?, opening(theirs)?);
    let common_start = ours.iter().zip(&theirs).take_while(|(our, their)| our.eq_ignore_ascii_case(their)).count();
    let total = ours.len() + theirs.len();
    let take = |word: &&&str| {
        theirs.iter().position(|other| other.eq_ignore_ascii_case(word)).map(|at| theirs.remove(at)).is_some()
    };
    let by_words = 200 * ours.iter().filter(take).count() / total;
    let by_start = match common_start {
        0..4 => 0,
        4..8 => SIMILAR,
        _ => SAME,
    };
    Some(by_words.max(by_start))
}

pub fn reaches(likeness_needed: usize, ours: &Schema, theirs: &Schema) -> bool {
    likeness(ours, theirs).is_some_and(|likeness| likeness >= likeness_needed)
}

pub fn is_reworded(ours: &Schema, theirs: &Schema) -> bool {
    reaches(SIMILAR, ours, theirs)
}

fn opening(schema: &Schema) -> Option<Vec<&str>> {
    let words = schema.description.as_ref()?.split(|found: char| !found.is_ascii_alphanumeric());
    Some(words.filter(|word| !word.is_empty()).take(20).collect::<Vec<_>>()).filter(|words| !words.is_empty())
}
