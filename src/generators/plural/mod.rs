//! The plural that controller-gen gives a kind. It names the resource, so it must match even where
//! it is bad English.

mod words;

use words::{ACRONYMS, Changes, ENDINGS, NOUNS, OLD_ENDINGS, OLD_WORDS, OLDEST_ENDINGS, WORDS};

use crate::types::compat::{Release, Switch};

pub fn plural(kind: &str, release: Release) -> String {
    let written = last_word(kind);
    let word = if is_acronym(written) { written.to_uppercase() } else { written.to_owned() };
    let lower = word.to_lowercase();
    let is_revised = release.has(Switch::RevisedPlurals);
    let (words, endings, subject): (&[Changes], &[Changes], &str) = match release.has(Switch::RegularFeet) {
        _ if is_revised => (&[NOUNS, WORDS], &[NOUNS, ENDINGS], &word),
        true => (&[OLD_WORDS], &[OLD_ENDINGS], &lower),
        false => (&[OLD_WORDS], &[OLD_ENDINGS, OLDEST_ENDINGS], &lower),
    };
    let whole = entries(words).find(|entry| entry.text == lower);
    let ending = || entries(endings).filter(|entry| subject.ends_with(entry.text)).max_by_key(|entry| entry.text.len());
    let plural = match whole.or_else(ending) {
        _ if word.is_empty() => String::new(),
        _ if is_revised && kind == "IDs" => kind.to_owned(),
        Some(Entry { cut: "", add: "", .. }) if whole.is_some() => kind.to_owned(),
        // A word that is not written as it is looked up is kept and repeated: IPs gives ipsipses.
        Some(Entry { cut, add, .. }) => {
            format!("{}{}{add}", kind.strip_suffix(&word).unwrap_or(kind), lower.strip_suffix(cut).unwrap_or(&lower))
        }
        None if lower.ends_with('s') => kind.to_owned(),
        None => format!("{kind}s"),
    };
    plural.to_lowercase()
}

#[derive(Clone, Copy)]
struct Entry {
    text: &'static str,
    cut: &'static str,
    add: &'static str,
}

fn entries(tables: &[Changes]) -> impl Iterator<Item = Entry> {
    let rows = tables.iter().copied().flatten();
    rows.flat_map(|&(cut, add, texts)| texts.split(' ').map(move |text| Entry { text, cut, add }))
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
    let (mut start, mut in_capitals) = (0, false);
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
