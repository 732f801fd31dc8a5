//! The plural that controller-gen gives a kind.

pub fn plural(kind: &str) -> String {
    let word = kind.to_lowercase();
    match word.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["ss", "us", "x", "ch", "sh"].iter().any(|ending| word.ends_with(ending)) => word + "es",
        _ if word.ends_with('s') => word,
        _ => word + "s",
    }
}
