//! What to tell the user about a comment that looks like a marker and has no effect.

use super::{DEFINITIONS, Found, ITEMS, Target, VALIDATION, candidate_names, find, table};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, nearest};
use crate::types::compat::Release;

/// Why `text` has no effect on `target`, or in a comment that belongs to nothing.
/// `None` if it is probably meant for another tool.
pub fn explain_unknown(text: &str, target: Option<Target>, release: Release) -> Option<Diagnostic> {
    let name = text.split(['=', ' ']).next().unwrap_or(text);
    // Other tools read Go comments too, but none reads the overrides.
    if target != Some(Target::Override) && !is_meant_for_us(name) {
        return None;
    }
    Some(match find(text) {
        None => unknown(text, name),
        Some(found) if target.is_some_and(|target| found.allows(target, Release::NEWEST)) => {
            let message = format!("controller-gen {release} ignores the marker `{}` here", found.definition.name);
            Diagnostic::of(code::MARKER_OF_LATER_RELEASE, message)
                .help("choose a later release, with --compat or in a project with `compat:`")
        }
        Some(found) => misplaced(&found),
    })
}

/// Whether a name starts with `kubebuilder:`, `crdforge:` or a slip for one, and belongs to a generator that reads this table.
fn is_meant_for_us(name: &str) -> bool {
    let Some((prefix, _)) = name.split_once(':') else { return false };
    ["kubebuilder", "crdforge"].iter().any(|ours| strsim::osa_distance(&prefix.to_lowercase(), ours) <= 2)
        && !table::OTHER_GENERATORS.iter().any(|other| name.starts_with(other))
}

fn unknown(text: &str, name: &str) -> Diagnostic {
    let is_known_but_for_its_end = names().any(|known| name == known || name.starts_with(&format!("{known}:")));
    let help = if is_known_but_for_its_end {
        "arguments follow `=`, with no space or other text after the marker's name".to_owned()
    } else if let Some(known) = candidate_names(text).find_map(guess) {
        format!("did you mean `{known}`?")
    } else {
        "`crdforge crd -w` lists the markers".to_owned()
    };
    Diagnostic::of(code::UNKNOWN_MARKER, format!("unknown marker `{name}` is ignored")).help(help)
}

fn names() -> impl Iterator<Item = &'static str> {
    DEFINITIONS.iter().map(|definition| definition.name)
}

/// The marker that `name` is a slip for: one with the same last part, or else one that is spelled nearly alike.
fn guess(name: &str) -> Option<String> {
    let last_part = |name: &str| name.rsplit(':').next().unwrap_or_default().to_lowercase();
    // Markers share long prefixes, so the last part decides how many slips are plausible.
    let most_slips = (last_part(name).len() / 3).clamp(1, 4);
    let with_same_ending = names().find(|known| last_part(known) == last_part(name));
    let spelled_alike = nearest(name, names()).filter(|known| strsim::osa_distance(known, name) <= most_slips);
    let known = with_same_ending.or(spelled_alike)?;

    let for_items = known.replacen(VALIDATION, ITEMS, 1);
    let means_items = name.to_lowercase().contains(":item") && find(&for_items).is_some();
    Some(if means_items { for_items } else { known.to_owned() })
}

fn misplaced(found: &Found) -> Diagnostic {
    let help = match found.definition.targets {
        [Target::Package] => "put it in a comment of its own, with a blank line below",
        [Target::Override] => "it belongs in the overrides file",
        [Target::Type] => "put it directly above a type",
        [Target::Field] | [Target::Field, Target::Package] => "put it directly above a field",
        _ => "put it directly above a type or field",
    };
    Diagnostic::of(code::MISPLACED_MARKER, format!("misplaced marker `{}` is ignored", found.definition.name))
        .help(help)
}
