//! Whether a description is upstream's, through rewording, reflowing and shortening.

use crate::crd::schema::Schema;

/// A likeness from which two descriptions are taken for one.
pub const SIMILAR: usize = 60;
/// A likeness that two authors do not reach by chance.
pub const SAME: usize = 80;

/// How many words of a description are compared. Later ones are often cut, or added to.
const OPENING: usize = 20;

/// Two descriptions that start with this many of the same words are `SIMILAR`, however they go on.
const SIMILAR_START: usize = 4;
/// With this many, they are the `SAME`.
const SAME_START: usize = 8;

/// From 0 to 100, by the words that the two openings share. `None` unless both are described.
pub fn likeness(ours: &Schema, theirs: &Schema) -> Option<usize> {
    let ours = opening(ours)?;
    let theirs = opening(theirs)?;
    let by_words = 100 * (2 * shared_words(&ours, &theirs)) / (ours.len() + theirs.len());
    // A text that was cut short shares few of the words, but it starts with the same ones.
    let common_start = ours.iter().zip(&theirs).take_while(|(our, their)| our.eq_ignore_ascii_case(their)).count();
    let by_start = match common_start {
        0..SIMILAR_START => 0,
        SIMILAR_START..SAME_START => SIMILAR,
        _ => SAME,
    };
    Some(by_words.max(by_start))
}

/// A word that is repeated counts as often as both have it.
fn shared_words(ours: &[&str], theirs: &[&str]) -> usize {
    let mut unmatched = theirs.to_vec();
    for word in ours {
        if let Some(position) = unmatched.iter().position(|other| other.eq_ignore_ascii_case(word)) {
            unmatched.swap_remove(position);
        }
    }
    theirs.len() - unmatched.len()
}

pub fn reaches(likeness_needed: usize, ours: &Schema, theirs: &Schema) -> bool {
    likeness(ours, theirs).is_some_and(|likeness| likeness >= likeness_needed)
}

pub fn is_reworded(ours: &Schema, theirs: &Schema) -> bool {
    reaches(SIMILAR, ours, theirs)
}

fn opening(schema: &Schema) -> Option<Vec<&str>> {
    let words = schema.description.as_ref()?.split(|found: char| !found.is_ascii_alphanumeric());
    let opening: Vec<&str> = words.filter(|word| !word.is_empty()).take(OPENING).collect();
    (!opening.is_empty()).then_some(opening)
}
