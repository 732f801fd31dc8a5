//! Which types get methods, according to their markers.
//!
//! These markers are not in the main table. As in controller-gen, only `object` reads them, and only in the packages
//! that it writes for, so a malformed one in a dependency cannot fail a CRD.

use serde_json::Value;

use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::types::compat::Release;
use crate::types::go::{Declaration, MarkerLine, Root};
use crate::types::marker::{Arguments, Definition, Effect, Kind, Target, candidate_names, parse_arguments};

const GENERATE: &str = "kubebuilder:object:generate";
const ROOT: &str = "kubebuilder:object:root";
const LEGACY_GENERATE: &str = "k8s:deepcopy-gen";
const LEGACY_ROOT: &str = "k8s:deepcopy-gen:interfaces";

const RUNTIME_OBJECT: &str = "k8s.io/apimachinery/pkg/runtime.Object";

#[rustfmt::skip]
pub static MARKERS: &[Definition] = &[
    row(GENERATE, &[Target::Package, Target::Type], Kind::Bool,
        "Turns the deepcopy methods on or off. A type's marker beats its package's."),
    row(ROOT, &[Target::Type], Kind::Bool,
        "Gives a type the deepcopy methods and DeepCopyObject, which makes it a runtime.Object."),
    row(LEGACY_GENERATE, &[Target::Package, Target::Type], Kind::Str,
        "The older form of kubebuilder:object:generate: `package` on a package, `true` or `false` on a type."),
    row(LEGACY_ROOT, &[Target::Type], Kind::Str,
        "With k8s.io/apimachinery/pkg/runtime.Object, the older form of kubebuilder:object:root."),
];

const fn row(name: &'static str, targets: &'static [Target], kind: Kind, help: &'static str) -> Definition {
    Definition { name, targets, arguments: Arguments::One(kind), since: Release::OLDEST, effect: Effect::Flag, help }
}

/// A type whose markers, or whose package's, ask for deepcopy methods.
pub struct Request {
    pub declaration: Declaration,
    /// It is to have `DeepCopyObject` too.
    pub is_root: bool,
}

/// In the order of the source. As `enabledOnPackage`, `enabledOnType` and `genObjectInterface` in controller-tools'
/// pkg/deepcopy/gen.go.
pub fn requests(root: &Root, release: Release, diagnostics: &mut Diagnostics) -> Vec<Request> {
    let package_lines = root.package.free_marker_lines().filter(|line| root.includes(&line.span.source));
    let on_package = Found::in_lines(package_lines, Target::Package, release, diagnostics);
    let is_on_for_all = match on_package.first(GENERATE) {
        Some(value) => *value == true,
        None => on_package.first(LEGACY_GENERATE).and_then(Value::as_str).is_some_and(is_whole_package),
    };
    // Generated files have no markers, so they matter only when the whole package is asked for.
    let declarations: Vec<Declaration> =
        if is_on_for_all { root.package.all_declarations() } else { root.package.declarations().collect() };

    let mut requests = Vec::new();
    for declaration in declarations.into_iter().filter(|declaration| root.includes(declaration.source())) {
        let on_type = Found::in_lines(declaration.marker_lines(), Target::Type, release, diagnostics);
        let is_root = match on_type.first(ROOT) {
            Some(value) => *value == true,
            None => on_type.all(LEGACY_ROOT).any(|interface| *interface == RUNTIME_OBJECT),
        };
        let is_on = match (on_type.first(GENERATE), on_type.first(LEGACY_GENERATE)) {
            (Some(value), _) => *value == true,
            (None, Some(legacy)) => *legacy == "true",
            (None, None) => is_on_for_all || is_root,
        };
        if is_on {
            requests.push(Request { declaration, is_root });
        }
    }
    requests
}

/// `package`, or `package,register`.
fn is_whole_package(legacy_value: &str) -> bool {
    legacy_value.split(',').next() == Some("package")
}

/// Why a marker that looks like one of these has no effect. It is only a note, since controller-gen says nothing.
fn explain_unknown(text: &str) -> Option<Diagnostic> {
    let name = text.split('=').next().filter(|name| name.starts_with("kubebuilder:object:"))?;
    let note = if candidate_names(text).any(|candidate| candidate == ROOT) {
        Diagnostic::of(code::IGNORED_OBJECT_MARKER, format!("misplaced marker `{ROOT}` is ignored"))
            .help("put it directly above a type")
    } else {
        Diagnostic::of(code::IGNORED_OBJECT_MARKER, format!("unknown marker `{name}` is ignored"))
            .help("`crdforge object -w` lists the markers")
            .suggest(name, [GENERATE, ROOT])
    };
    Some(note)
}

/// The markers of one package or type, each with its name and value.
struct Found(Vec<(&'static str, Value)>);

impl Found {
    fn in_lines<'a>(
        lines: impl Iterator<Item = MarkerLine<'a>>,
        target: Target,
        release: Release,
        diagnostics: &mut Diagnostics,
    ) -> Found {
        let mut found = Vec::new();
        for MarkerLine { text, span } in lines {
            let named = |name| MARKERS.iter().find(|marker| marker.name == name && marker.targets.contains(&target));
            let Some(marker) = candidate_names(text).find_map(named) else {
                diagnostics.report_all(explain_unknown(text).map(|note| note.at(span)));
                continue;
            };
            let value = match text.split_once('=') {
                // Its value follows no grammar, and is taken as it stands.
                Some((_, raw)) if marker.name == LEGACY_GENERATE && !raw.is_empty() => Ok(raw.into()),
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

    fn all(&self, name: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |(found, _)| *found == name).map(|(_, value)| value)
    }

    fn first(&self, name: &str) -> Option<&Value> {
        self.all(name).next()
    }
}
