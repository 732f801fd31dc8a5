//! Markers that do not reach the schema: those that are spelled nearly right, and an enum that loses to its type's.

use super::{Property, Walk};
use crate::crd::schema::Schema;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::types::go::comment::comments;
use crate::types::go::package::Declaration;
use crate::types::go::syntax::{Comments, Piece};
use crate::types::marker::{self, DEFINITIONS, Effect, Marker, Target};

/// A comment that would be a marker but for a slip.
struct NearMiss {
    meant: Marker,
    /// As it should be written, without its `+`.
    corrected: String,
    slip: &'static str,
}

impl NearMiss {
    fn finding(&self) -> Diagnostic {
        let message = format!("this is not read as the marker `{}`, because {}", self.meant.definition.name, self.slip);
        let help = format!("write `// +{}`, or delete the line", self.corrected);
        Diagnostic::of(code::MARKER_NEAR_MISS, message).at(self.meant.span.clone()).help(help)
    }
}

/// A slip is reported only if the schema would differ without it. Many say what a tag says already.
impl Walk<'_> {
    pub(super) fn near_misses_on_field(&self, property: &Property) -> Vec<Diagnostic> {
        let Property { field, markers, schema, is_required, .. } = property;
        let matters = |miss: &&NearMiss| match miss.meant.definition.effect {
            Effect::Presence { required, .. } => required != *is_required && marker::presence(markers).is_none(),
            _ => would_change(schema, &miss.meant, markers),
        };
        let misses = self.near_misses(&field.scope.declaration, field.spec.comments, Target::Field);
        misses.iter().filter(matters).map(NearMiss::finding).collect()
    }

    pub(super) fn near_misses_on_type(&self, declaration: &Declaration, schema: &Schema) -> Vec<Diagnostic> {
        let comments = declaration.spec().comments;
        let misses = self.near_misses(declaration, comments, Target::Type);
        if misses.is_empty() {
            return Vec::new();
        }
        let markers = declaration.markers(comments, Target::Type, self.release, &mut Diagnostics::default());
        let is_resource = schema.origin.named.as_ref().is_some_and(|named| named.declared == Some(declaration.span()))
            && self.path.0.is_empty();
        let matters = |miss: &&NearMiss| match miss.meant.definition.effect {
            Effect::Crd(_) => is_resource && self.would_change_crd(&miss.meant),
            _ => would_change(schema, &miss.meant, &markers),
        };
        misses.iter().filter(matters).map(NearMiss::finding).collect()
    }

    fn would_change_crd(&self, meant: &Marker) -> bool {
        // As an edit by an override, a marker that says what is there already changes nothing.
        let mut changed = self.crd.to_edit();
        meant.apply_to_crd(&mut changed, self.version, Target::Override).is_ok()
            && changed.document() != self.crd.document()
    }

    fn near_misses(&self, owner: &Declaration, groups: Comments, target: Target) -> Vec<NearMiss> {
        let mut misses = Vec::new();
        for group in [groups.detached, groups.doc] {
            for comment in comments(owner.file.text(group)) {
                let start = group.start as usize + comment.offset;
                let span = || owner.file.span(Piece::new(start, start + comment.text.trim_end().len()));
                for (corrected, slip) in corrections(comment.text) {
                    if let Some(Ok(meant)) = marker::parse(&corrected, target, self.release, span) {
                        misses.push(NearMiss { meant, corrected, slip });
                    }
                }
            }
        }
        misses
    }
}

/// The markers that a whole comment may stand for, each with what is wrong with it.
fn corrections(comment: &str) -> Vec<(String, &'static str)> {
    if let Some(line) = comment.strip_prefix("//").map(str::trim) {
        return correct(line).or_else(|| correct_spelling(line)).into_iter().collect();
    }
    let lines = comment.trim_start_matches("/*").trim_end_matches("*/").lines();
    let markers = lines.filter_map(|line| line.trim_matches([' ', '\t', '*', '/', '\r']).strip_prefix('+'));
    markers.map(|marker| (marker.to_owned(), "it stands in a block comment")).collect()
}

/// For a marker without a prefix, such as `+optional`. A slip in one with `kubebuilder:` gets a warning of its own.
fn correct_spelling(line: &str) -> Option<(String, &'static str)> {
    let text = line.strip_prefix('+')?;
    let name = text.split('=').next()?;
    let known = DEFINITIONS.iter().map(|definition| definition.name);
    if name.contains(':') || known.clone().any(|known| known == name) {
        return None;
    }
    let is_near = |known: &&str| strsim::osa_distance(&known.to_lowercase(), &name.to_lowercase()) <= known.len() / 4;
    let meant = known
        .filter(|known| !known.contains(':'))
        .filter(is_near)
        .min_by_key(|known| strsim::osa_distance(known, name))?;
    Some((format!("{meant}{}", &text[name.len()..]), "it is misspelt"))
}

/// The marker that the text of a comment stands for, and what is wrong with it. `None` for a sound marker or prose.
fn correct(line: &str) -> Option<(String, &'static str)> {
    let after_plus = line.strip_prefix('+');
    let text = after_plus.unwrap_or(line).trim_start();
    let name = marker::candidate_names(text).find_map(respelled)?;
    let corrected = format!("{name}{}", &text[name.len()..]);
    let slip = match after_plus {
        // A line such as `optional` or `default=5` is likelier to be prose.
        None if name.chars().all(|letter| letter.is_ascii_lowercase()) => return None,
        None => "it has no `+`",
        Some(after) if after != text => "a space follows its `+`",
        Some(_) if corrected != text => "letter case counts",
        Some(_) => return None,
    };
    Some((corrected, slip))
}

/// The name of a marker, in its right letter case.
fn respelled(name: &str) -> Option<String> {
    let known = DEFINITIONS.iter().map(|definition| definition.name);
    let for_items = known.clone().map(|known| known.replacen(":validation:", ":validation:items:", 1));
    known.map(str::to_owned).chain(for_items).find(|known| known.eq_ignore_ascii_case(name))
}

/// `sound` are the markers that stand beside the one that was `meant`.
fn would_change(schema: &Schema, meant: &Marker, sound: &[Marker]) -> bool {
    // Beside a sound marker of the same name, it is an old value that somebody switched off. Only rules add up.
    let is_superseded =
        sound.iter().any(|marker| marker.is(meant.definition.name) && marker.on_items == meant.on_items);
    if is_superseded && !meant.is("kubebuilder:validation:XValidation") {
        return false;
    }
    if matches!(meant.definition.effect, Effect::Flag) {
        return true;
    }
    let Some(before) = subject(schema, meant) else { return false };
    let mut after = before.clone();
    meant.apply(&mut after).is_ok() && after != *before
}

/// The schema that a marker speaks of.
fn subject<'a>(schema: &'a Schema, marker: &Marker) -> Option<&'a Schema> {
    if marker.on_items { schema.items.as_deref() } else { Some(schema) }
}

/// Where both a type and its field have an enum, newer releases of controller-gen keep only the type's.
pub fn discarded_enum(property: &Property) -> Option<Diagnostic> {
    let marker = property.markers.iter().rfind(|marker| marker.is("kubebuilder:validation:Enum"))?;
    let schema = subject(property.schema, marker)?;
    let listed = marker.value.as_array()?;
    let kept = &schema.enumeration;
    // An older release keeps both enums in an `allOf`, and the overrides have the last word.
    if kept.is_empty() || !schema.origin.edits.is_empty() {
        return None;
    }
    let consequence = match kept.iter().find(|value| !listed.contains(value)) {
        Some(stray) => format!("{stray} is accepted"),
        None => format!("{} is refused", listed.iter().find(|value| !kept.contains(value))?),
    };
    let message = format!("this enum is discarded for that of the field's type, so {consequence}");
    let declared = schema.origin.named.as_ref().and_then(|named| named.declared.clone());
    let finding = Diagnostic::of(code::ENUM_DISCARDED, message)
        .at(marker.span.clone())
        .related(declared, "this type has an enum")
        .help("give the field a type of its own, or narrow it with a CEL rule");
    Some(finding)
}
