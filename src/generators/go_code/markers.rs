//! Reads the markers that only one generator of Go code knows.
//!
//! They are not in the main table. As in controller-gen, only their generator reads them, and only in the packages
//! that it writes for, so a malformed one in a dependency cannot fail a CRD.

use serde_json::Value;

use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::types::compat::Release;
use crate::types::go::MarkerLine;
use crate::types::marker::{Arguments, Definition, Effect, Kind, Target, candidate_names, parse_arguments};

/// The markers of one generator.
pub struct OwnMarkers {
    pub generator: &'static str,
    /// A marker that starts with this and is not known is a slip.
    pub prefix: &'static str,
    pub definitions: &'static [Definition],
}

/// The markers of one package or type, each with its name and value.
pub struct Found(Vec<(&'static str, Value)>);

pub const fn definition(name: &'static str, targets: &'static [Target], kind: Kind, help: &'static str) -> Definition {
    Definition { name, targets, arguments: Arguments::One(kind), since: Release::OLDEST, effect: Effect::Flag, help }
}

impl OwnMarkers {
    pub fn read<'a>(
        &self,
        lines: impl Iterator<Item = MarkerLine<'a>>,
        target: Target,
        release: Release,
        diagnostics: &mut Diagnostics,
    ) -> Found {
        let mut found = Vec::new();
        for MarkerLine { text, span } in lines {
            let Some(marker) = candidate_names(text).find_map(|name| self.named(name, Some(target))) else {
                diagnostics.report_all(self.explain_unknown(text).map(|note| note.at(span)));
                continue;
            };
            let value = match text.split_once('=') {
                // Its value follows no grammar, and is taken as it stands.
                Some(("k8s:deepcopy-gen", raw)) if !raw.is_empty() => Ok(raw.into()),
                _ => parse_arguments(&text[marker.name.len()..], &marker.arguments, release),
            };
            match value {
                Ok(value) => found.push((marker.name, value)),
                Err(problem) => {
                    let error = Diagnostic::error(format!("malformed marker `{}`: {problem}", marker.name));
                    diagnostics.report(error.at(span).help(format!("write +{}{}", marker.name, marker.arguments)));
                }
            }
        }
        Found(found)
    }

    fn named(&self, name: &str, target: Option<Target>) -> Option<&'static Definition> {
        self.definitions.iter().find(|it| it.name == name && target.is_none_or(|target| it.targets.contains(&target)))
    }

    /// Why a marker that looks like one of these has no effect. It is only a note, since controller-gen says nothing.
    fn explain_unknown(&self, text: &str) -> Option<Diagnostic> {
        let name = text.split('=').next().filter(|name| name.starts_with(self.prefix))?;
        let Some(known) = candidate_names(text).find_map(|name| self.named(name, None)) else {
            let note = Diagnostic::of(code::IGNORED_OBJECT_MARKER, format!("unknown marker `{name}` is ignored"));
            let names = self.definitions.iter().map(|definition| definition.name);
            return Some(note.help(format!("`crdforge {} -w` lists the markers", self.generator)).suggest(name, names));
        };
        let help = match known.targets {
            [Target::Package] => "put it above the package clause",
            _ => "put it directly above a type",
        };
        let note = Diagnostic::of(code::IGNORED_OBJECT_MARKER, format!("misplaced marker `{}` is ignored", known.name));
        Some(note.help(help))
    }
}

impl Found {
    pub fn all(&self, name: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |(found, _)| *found == name).map(|(_, value)| value)
    }

    pub fn first(&self, name: &str) -> Option<&Value> {
        self.all(name).next()
    }
}
