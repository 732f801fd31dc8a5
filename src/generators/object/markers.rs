//! Which types get methods, according to their markers.

use std::sync::Arc;

use serde_json::Value;

use crate::generators::go_code::{OwnMarkers, definition};
use crate::text::diagnostic::Diagnostics;
use crate::text::source::Source;
use crate::types::compat::Release;
use crate::types::go::{Declaration, Package};
use crate::types::marker::{Kind, Target};

const GENERATE: &str = "kubebuilder:object:generate";
const ROOT: &str = "kubebuilder:object:root";
const LEGACY_GENERATE: &str = "k8s:deepcopy-gen";
const LEGACY_ROOT: &str = "k8s:deepcopy-gen:interfaces";

const RUNTIME_OBJECT: &str = "k8s.io/apimachinery/pkg/runtime.Object";

#[rustfmt::skip]
pub static MARKERS: OwnMarkers = OwnMarkers { generator: "object", prefix: "kubebuilder:object:", definitions: &[
    definition(GENERATE, &[Target::Package, Target::Type], Kind::Bool,
        "Turns the deepcopy methods on or off. A type's marker beats its package's."),
    definition(ROOT, &[Target::Type], Kind::Bool,
        "Gives a type the deepcopy methods and DeepCopyObject, which makes it a runtime.Object."),
    definition(LEGACY_GENERATE, &[Target::Package, Target::Type], Kind::Str,
        "The older form of kubebuilder:object:generate: `package` on a package, `true` or `false` on a type."),
    definition(LEGACY_ROOT, &[Target::Type], Kind::Str,
        "With k8s.io/apimachinery/pkg/runtime.Object, the older form of kubebuilder:object:root."),
]};

/// A type whose markers, or whose package's, ask for deepcopy methods.
pub struct Request {
    pub declaration: Declaration,
    /// It is to have `DeepCopyObject` too.
    pub is_root: bool,
}

/// In the order of the source. As `enabledOnPackage`, `enabledOnType` and `genObjectInterface` in controller-tools'
/// pkg/deepcopy/gen.go.
pub fn requests(
    package: &Arc<Package>,
    includes: impl Fn(&Source) -> bool,
    release: Release,
    diagnostics: &mut Diagnostics,
) -> Vec<Request> {
    let package_lines = package.free_marker_lines().filter(|line| includes(&line.span.source));
    let on_package = MARKERS.read(package_lines, Target::Package, release, diagnostics);
    let is_on_for_all = match on_package.first(GENERATE) {
        Some(value) => *value == true,
        None => on_package.first(LEGACY_GENERATE).and_then(Value::as_str).is_some_and(is_whole_package),
    };
    // Generated files have no markers, so they matter only when the whole package is asked for.
    let declarations: Vec<Declaration> =
        if is_on_for_all { package.all_declarations() } else { package.declarations().collect() };

    let mut requests = Vec::new();
    for declaration in declarations.into_iter().filter(|declaration| includes(declaration.source())) {
        let on_type = MARKERS.read(declaration.marker_lines(), Target::Type, release, diagnostics);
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
