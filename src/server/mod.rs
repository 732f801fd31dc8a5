//! Would the API server take this CRD, and these resources? The answers are those of Kubernetes 1.34.

mod cel;
mod coerce;
mod conversion;
mod defaults;
mod document;
mod extensions;
mod fault;
mod field;
pub mod formats;
mod keywords;
mod metadata;
mod resource;
mod shape;
pub mod size;
mod structure;
mod topology;
mod value;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::crd::{Crd, SCHEMA_KEY};
use crate::files::manifest::Manifest;
use crate::text::diagnostic::{Diagnostic, Level};
use crate::text::yaml::Node;
pub use fault::{Fault, Outcome};

/// Everything but its size. A fault in a shared schema is reported at the first path that reaches it.
pub fn crd(crd: &Crd) -> Vec<Fault> {
    let in_document = |problem: field::Problem| {
        let diagnostic = problem.diagnostic.or_at(crd.span(&problem.path.pointer()));
        Fault::in_crd(crd.name(), None, problem.path.to_string(), diagnostic)
    };
    let mut faults: Vec<Fault> = document::check(crd).0.into_iter().map(in_document).collect();
    let mut walk = structure::Walk::default();
    for (index, version) in crd.versions().enumerate() {
        let Some(schema) = version.schema else { continue };
        let mut found = walk.version(schema, version.has_status_subresource());
        found.extend(cel::check_rules(schema));
        faults.extend(found.into_iter().map(|(path, diagnostic)| {
            let diagnostic = diagnostic.or_at(crd.span(&format!("/spec/versions/{index}/schema/{SCHEMA_KEY}")));
            Fault::in_crd(crd.name(), Some(version.name), path.to_string(), diagnostic)
        }));
    }
    faults
}

/// The faults of CRDs that are about to be written, size included. Each may come after the form in
/// which it was given; a fault that it had then is only a warning.
pub fn before_writing(crds: &[(Option<&Crd>, &Crd)], budget: &size::Budget) -> Vec<Diagnostic> {
    let all = |one: &Crd| -> Vec<Fault> {
        let of_size = size::limits(one, budget).into_iter().map(|diagnostic| Fault::of_whole(one.name(), diagnostic));
        crd(one).into_iter().chain(of_size).collect()
    };
    let judge = |(given, written): &(Option<&Crd>, &Crd)| {
        let faults = all(written);
        let given = given.filter(|_| faults.iter().any(|fault| fault.outcome != Outcome::Warning));
        let inherited: Vec<String> = given.map(all).unwrap_or_default().iter().map(Fault::identity).collect();
        faults.into_iter().map(move |fault| match inherited.contains(&fault.identity()) {
            true => fault.diagnostic.with_level(Level::Warning),
            false => fault.diagnostic,
        })
    };
    crds.par_iter().flat_map_iter(judge).collect()
}

/// What came of the objects in some manifests that are not CRDs.
#[derive(Default)]
pub struct Resources {
    pub faults: Vec<Fault>,
    pub checked: usize,
    /// Those of a kind that none of the CRDs defines.
    pub skipped: usize,
}

/// Tries to create each resource. Where two CRDs define one kind, the later counts.
pub fn resources<'a>(
    crds: impl IntoIterator<Item = &'a Crd>,
    manifests: impl IntoIterator<Item = &'a Manifest>,
) -> Resources {
    let mut groups = Groups::default();
    for crd in crds {
        groups.entry(crd.group()).or_default().insert(crd.kind(), crd);
    }
    let objects: Vec<_> =
        manifests.into_iter().flat_map(|file| file.resources().map(move |node| (file, node))).collect();
    let mut all = Resources::default();
    for (is_checked, faults) in objects.par_iter().map(|(file, node)| create(&groups, file, node)).collect::<Vec<_>>() {
        *(if is_checked { &mut all.checked } else { &mut all.skipped }) += 1;
        all.faults.extend(faults);
    }
    all
}

/// CRDs by group and kind.
type Groups<'a> = FxHashMap<&'a str, FxHashMap<&'a str, &'a Crd>>;

/// Whether there is a CRD for the object, and what is wrong with it.
fn create(groups: &Groups, manifest: &Manifest, node: &Node) -> (bool, Vec<Fault>) {
    let text = |node: &Node, key| node.get(key).and_then(Node::as_str).map(str::to_owned);
    let (api_version, kind) = (text(node, "apiVersion").unwrap_or_default(), text(node, "kind").unwrap_or_default());
    let (group, version) = api_version.split_once('/').unwrap_or((&api_version, ""));
    let Some(kinds) = groups.get(group).filter(|_| !group.is_empty()) else { return (false, Vec::new()) };
    let crd = kinds.get(kind.as_str());
    let problems = match crd {
        Some(crd) => resource::check(node.to_value(), crd, version),
        None => {
            let warning = Diagnostic::warning(format!("no CRD given defines this kind in {group}"));
            let mut problems = field::Problems::default();
            problems.add(
                &field::ValuePath::default().key("kind"),
                Outcome::Warning,
                warning.suggest(&kind, kinds.keys().copied()),
            );
            problems
        }
    };
    let name = node.get("metadata").and_then(|metadata| text(metadata, "name").or(text(metadata, "generateName")));
    let resource = name.map_or(kind.clone(), |name| format!("{kind}/{name}"));
    let fault = |field::Problem { path, outcome, diagnostic }| {
        let range = path.locate(node).or(node.entry("kind").map(|kind| kind.key_range())).unwrap_or(node.range());
        let fate = match outcome {
            Outcome::Refused => "is refused at",
            Outcome::Pruned => "would be pruned of",
            Outcome::Warning => "is not checked at",
        };
        let message = format!("{resource} {fate} {path}: {}", diagnostic.message);
        Fault {
            crd: crd.map_or("", |crd| crd.name()).to_owned(),
            version: Some(version.to_owned()),
            resource: Some(resource.clone()),
            path: path.to_string(),
            outcome,
            diagnostic: Diagnostic { message, ..diagnostic }.at(manifest.source.span(range)),
        }
    };
    let mut faults: Vec<Fault> = problems.0.into_iter().map(fault).collect();
    faults.sort_by_key(|fault| fault.diagnostic.span.as_ref().map(|span| span.start));
    (crd.is_some(), faults)
}
