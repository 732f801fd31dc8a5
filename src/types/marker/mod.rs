//! Markers such as `+kubebuilder:validation:Maximum=5`: one table, and one parser for Go comments,
//! the overrides and controller-gen's command line.

mod arguments;
mod crd_effects;
mod literal;
mod node;
mod number;
mod schema_effects;
mod table;
mod unknown;

use std::borrow::Cow;

use serde_json::Value;

pub use arguments::{Argument, Arguments, Kind, parse_arguments};
pub use literal::unquote;
pub use node::apply_to_node;
pub use table::DEFINITIONS;
pub use unknown::explain_unknown;

use crate::crd::Crd;
use crate::crd::schema::Schema;
use crate::text::data::Text;
use crate::text::diagnostic::{Diagnostic, Result};
use crate::text::source::Span;
use crate::types::compat::{Release, Switch, v};

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Package,
    Type,
    Field,
    /// The overrides, which take the markers of types and fields too.
    Override,
}

pub struct Definition {
    pub name: &'static str,
    pub targets: &'static [Target],
    pub arguments: Arguments,
    pub since: Release,
    pub effect: Effect,
    pub help: &'static str,
}

/// A failed effect returns what is wrong, as a phrase that follows the marker's name.
pub type Outcome = Result<(), String>;

#[derive(Clone, Copy)]
pub enum Effect {
    /// Sets keywords. Lower turns go first. With `on_items`, `validation:items:NAME` exists too.
    Schema { turn: u8, on_items: bool, apply: fn(&mut Schema, &Marker) -> Outcome },
    /// Changes the document around the schema.
    Crd(fn(crd_effects::Application) -> Outcome),
    /// Whether a field is required. The highest rank decides.
    Presence { required: bool, rank: u8 },
    /// Means something to the code that looks for it by name.
    Flag,
}

pub struct Marker {
    pub definition: &'static Definition,
    /// Null, the one argument, or an object of the named ones.
    pub value: Value,
    pub on_items: bool,
    pub release: Release,
    pub span: Span,
}

const VALIDATION: &str = "kubebuilder:validation:";
const ITEMS: &str = "kubebuilder:validation:items:";
const ITEMS_SINCE: Release = v(15, 0);

/// The name that a marker's text may stand for, longest first. `a:b=c` is either the marker `a:b`
/// with one argument, or the marker `a` with the argument `b`.
pub fn candidate_names(text: &str) -> impl Iterator<Item = &str> {
    let (head, shorter) = match text.split_once('=') {
        Some((head, _)) => (head, head.rsplit_once(':').map(|(shorter, _)| shorter)),
        None => (text, None),
    };
    std::iter::once(head).chain(shorter)
}

/// A row of the table that a marker's text names.
struct Found {
    definition: &'static Definition,
    on_items: bool,
    name_length: usize,
}

/// The row that `text` names, whatever the target or release. As `Registry.Lookup` in controller-tools' pkg/markers.
fn find(text: &str) -> Option<Found> {
    candidate_names(text).find_map(|name| {
        let item_name = name.strip_prefix(ITEMS);
        let definition = DEFINITIONS.iter().find(|definition| match item_name {
            None => definition.name == name,
            Some(short) => {
                matches!(definition.effect, Effect::Schema { on_items: true, .. })
                    && definition.name.strip_prefix(VALIDATION) == Some(short)
            }
        })?;
        Some(Found { definition, on_items: item_name.is_some(), name_length: name.len() })
    })
}

impl Found {
    fn since(&self) -> Release {
        if self.on_items { self.definition.since.max(ITEMS_SINCE) } else { self.definition.since }
    }

    fn allows(&self, target: Target, release: Release) -> bool {
        let targets = self.definition.targets;
        match target {
            Target::Override => targets != [Target::Package],
            _ => {
                targets.contains(&target)
                    && release.includes(self.since())
                    && table::reaches(self.definition, target, release)
            }
        }
    }
}

/// Whether `text`, without its `+`, is a marker for this target.
pub fn is_known(text: &str, target: Target, release: Release) -> bool {
    find(text).is_some_and(|found| found.allows(target, release))
}

/// `None` if `text`, without its `+`, is no marker for this target.
pub fn parse(text: &str, target: Target, release: Release, span: impl FnOnce() -> Span) -> Option<Result<Marker>> {
    let Found { definition, on_items, name_length } = find(text).filter(|found| found.allows(target, release))?;
    let span = span();
    // The overrides are ours alone, so they take the most lenient grammar.
    let grammar = if target == Target::Override { Release::NEWEST } else { release };
    let arguments = argument_text(definition, &text[name_length..], grammar);
    Some(match parse_arguments(&arguments, &definition.arguments, grammar) {
        Ok(value) => Ok(Marker { definition, value, on_items, release, span }),
        Err(problem) => {
            let Definition { name, arguments, .. } = definition;
            let help = format!("write +{name}{arguments}, and quote text that holds punctuation");
            Err(Diagnostic::error(format!("malformed marker `{name}`: {problem}")).at(span).help(help))
        }
    })
}

/// What follows a marker's name, less what `Switch::BoundsReadWhole` allows beyond the common grammar.
fn argument_text<'a>(definition: &Definition, mut text: &'a str, release: Release) -> Cow<'a, str> {
    if !release.has(Switch::BoundsReadWhole) || !table::READ_WHOLE.contains(&definition.name) {
        return text.into();
    }
    if definition.name.starts_with("k8s:")
        && let Some((before_comment, _)) = text.split_once('#')
    {
        text = before_comment;
    }
    text.replacen("=+", "=", 1).into()
}

impl Marker {
    pub fn is(&self, name: &str) -> bool {
        self.definition.name == name
    }

    pub fn text(&self) -> Text {
        self.value.as_str().unwrap_or_default().into()
    }

    /// Applies a marker that sets keywords; any other does nothing.
    pub fn apply(&self, schema: &mut Schema) -> Result<()> {
        let Effect::Schema { apply, .. } = self.definition.effect else { return Ok(()) };
        apply(schema, self).map_err(|problem| self.fault(&problem))
    }

    /// Applies a marker that changes a whole CRD; any other does nothing. `target` is where it stands.
    pub fn apply_to_crd(&self, crd: &mut Crd, version: usize, target: Target) -> Result<()> {
        let Effect::Crd(apply) = self.definition.effect else { return Ok(()) };
        let application = crd_effects::Application { crd, version, arguments: &self.value, target };
        apply(application).map_err(|problem| self.fault(&problem))?;
        crd.place_references(version, &self.span);
        Ok(())
    }

    /// The error for a marker that cannot apply. `problem` is a phrase that follows the marker's name.
    pub fn fault(&self, problem: &str) -> Diagnostic {
        Diagnostic::error(format!("`{}` {problem}", self.definition.name))
            .at(self.span.clone())
            .help(format!("correct or remove the marker. {}", self.definition.help))
    }
}

/// Puts markers in the order in which they take effect. As `applyMarkers` in controller-tools' pkg/crd/schema.go.
pub fn sort(markers: &mut [Marker]) {
    markers.sort_by_key(|marker| match marker.definition.effect {
        Effect::Schema { turn, .. } => (marker.on_items, turn),
        _ => (false, 0),
    });
}

/// The marker that decides whether a field is required, and its verdict.
pub fn presence(markers: &[Marker]) -> Option<(&Marker, bool)> {
    let ranked = markers.iter().filter_map(|marker| match marker.definition.effect {
        Effect::Presence { required, rank } => Some((rank, marker, required)),
        _ => None,
    });
    ranked.max_by_key(|(rank, ..)| *rank).map(|(_, marker, required)| (marker, required))
}
