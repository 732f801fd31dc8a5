//! The plural that controller-gen gives a kind. It names the resource, so it must match even where
//! it is bad English.

mod words;

use words::{
    ACRONYMS, Changes, ENDINGS, MENDED_ENDINGS, MENDED_WORDS, NOUNS, OLD_ENDINGS, OLD_WORDS, OLDEST_ENDINGS,
    UNMENDED_ENDINGS, WORDS,
};

use crate::types::compat::{Release, Switch};

/// As `Ident.Pluralize` in gobuffalo/flect, at the version that `release` was built with, in lower case.
pub fn plural(kind: &str, release: Release) -> String {
    let written = last_word(kind);
    if written.is_empty() {
        return String::new();
    }
    let word = if is_acronym(written) { written.to_uppercase() } else { written.to_owned() };
    let lower = word.to_lowercase();
    let is_revised = release.has(Switch::RevisedPlurals);
    // The revised dictionary lists this whole name as a plural.
    if is_revised && kind == "IDs" {
        return kind.to_lowercase();
    }

    let dictionary = Dictionary::of(release);
    let whole_word = entries(dictionary.words).find(|entry| entry.text == lower);
    if whole_word.is_some_and(|entry| entry.cut.is_empty() && entry.add.is_empty()) {
        return kind.to_lowercase();
    }
    // Since the revision, an ending must match in case too.
    let subject = if is_revised { &word } else { &lower };
    let plural = match whole_word.or_else(|| dictionary.longest_ending(subject)) {
        Some(Inflection { cut, add, .. }) => {
            // A word that is not written as it is looked up is kept and repeated: IPs gives ipsipses.
            let before_word = kind.strip_suffix(&word).unwrap_or(kind);
            let stem = lower.strip_suffix(cut).unwrap_or(&lower);
            format!("{before_word}{stem}{add}")
        }
        None if lower.ends_with('s') => kind.to_owned(),
        None => format!("{kind}s"),
    };
    plural.to_lowercase()
}

/// The tables that one release inflects by.
struct Dictionary {
    words: &'static [Changes],
    endings: &'static [Changes],
}

impl Dictionary {
    fn of(release: Release) -> Dictionary {
        if release.has(Switch::RevisedPlurals) {
            Dictionary { words: &[NOUNS, WORDS], endings: &[NOUNS, ENDINGS] }
        } else if release.has(Switch::MendedPlurals) {
            Dictionary { words: &[OLD_WORDS, MENDED_WORDS], endings: &[OLD_ENDINGS, MENDED_ENDINGS] }
        } else if release.has(Switch::RegularFeet) {
            Dictionary { words: &[OLD_WORDS], endings: &[OLD_ENDINGS, UNMENDED_ENDINGS] }
        } else {
            Dictionary { words: &[OLD_WORDS], endings: &[OLD_ENDINGS, UNMENDED_ENDINGS, OLDEST_ENDINGS] }
        }
    }

    fn longest_ending(&self, word: &str) -> Option<Inflection> {
        entries(self.endings).filter(|entry| word.ends_with(entry.text)).max_by_key(|entry| entry.text.len())
    }
}

/// A word or ending, with what its plural cuts from the end and then adds.
#[derive(Clone, Copy)]
struct Inflection {
    text: &'static str,
    cut: &'static str,
    add: &'static str,
}

fn entries(tables: &[Changes]) -> impl Iterator<Item = Inflection> {
    let rows = tables.iter().copied().flatten();
    rows.flat_map(|&(cut, add, texts)| texts.split(' ').map(move |text| Inflection { text, cut, add }))
}

fn is_acronym(word: &str) -> bool {
    ACRONYMS.split(' ').any(|acronym| acronym.eq_ignore_ascii_case(word))
}

/// A word starts after `_`, at the first capital of a run, or at a capital after an acronym.
fn last_word(kind: &str) -> &str {
    if is_acronym(kind) {
        return kind;
    }
    let name = kind.trim_end_matches('_');
    let mut start = 0;
    let mut in_capitals = false;
    for (at, letter) in name.char_indices() {
        if letter == '_' {
            start = at + 1;
        } else if letter.is_uppercase() && (!in_capitals || is_acronym(&name[start..at])) {
            start = at;
        }
        in_capitals = letter.is_uppercase();
    }
    &name[start..]
}
