//! Writes the custom resources of some manifests to the CRDs that define them.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::endpoint::Endpoint;
use super::fault::{Fault, Outcome, ValueFault, ValueFaults};
use super::field::EntryIndex;
use super::field::ValuePath;
use super::range;
use super::suite::Suite;
use crate::crd::{Crd, Kubernetes, KubernetesChoice};
use crate::files::large::LazyCrd;
use crate::files::manifest::Manifest;
use crate::text::code;
use crate::text::diagnostic::Diagnostic;
use crate::text::yaml::Node;

/// What came of the objects in some manifests that are not CRDs.
#[derive(Default)]
pub struct Resources {
    pub faults: Vec<Fault>,
    pub checked: usize,
    /// Those among the checked that replace a stored resource.
    pub updates: usize,
    /// Those of a kind that none of the CRDs defines.
    pub skipped: usize,
}

/// Tries to create each resource, or to update the one of its name if `stored` has it. Where two CRDs define one
/// kind, the later counts.
pub fn check_resources<'a>(
    crds: &'a [LazyCrd],
    manifests: impl IntoIterator<Item = &'a Manifest>,
    stored: Option<&[&'a Manifest]>,
    kubernetes: KubernetesChoice,
) -> Resources {
    let mut cluster = Cluster { kubernetes, crds: FxHashMap::default(), stored: stored.map(Store::of) };
    for crd in crds {
        cluster.crds.entry(crd.outline().group()).or_default().insert(crd.outline().kind(), crd);
    }
    // The objects are taken kind by kind, so that each CRD is needed only once.
    let mut by_kind: FxHashMap<[&str; 2], Vec<(usize, Object)>> = FxHashMap::default();
    for (position, object) in manifests.into_iter().flat_map(Object::all_in).enumerate() {
        by_kind.entry([object.group, object.kind]).or_default().push((position, object));
    }
    let mut results: Vec<(usize, Written)> =
        by_kind.par_iter().flat_map_iter(|([group, kind], objects)| cluster.write_all(group, kind, objects)).collect();
    results.sort_unstable_by_key(|(position, _)| *position);
    let mut resources = Resources::default();
    for (_, (operation, faults)) in results {
        match operation {
            Operation::Skipped => resources.skipped += 1,
            Operation::Create => resources.checked += 1,
            Operation::Update => {
                resources.checked += 1;
                resources.updates += 1;
            }
        }
        resources.faults.extend(faults);
    }
    resources
}

/// A document of a manifest, with the fields that say what it is. Those that it lacks are empty.
struct Object<'a> {
    manifest: &'a Manifest,
    node: &'a Node,
    group: &'a str,
    version: &'a str,
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
}

impl<'a> Object<'a> {
    fn all_in(manifest: &'a Manifest) -> impl Iterator<Item = Object<'a>> {
        manifest.resources().filter(|node| !Suite::is_suite(node)).map(move |node| {
            let api_version = node.get("apiVersion").and_then(Node::as_str).unwrap_or_default();
            let (group, version) = api_version.split_once('/').unwrap_or((api_version, ""));
            let kind = node.get("kind").and_then(Node::as_str).unwrap_or_default();
            let namespace = metadata_text(node, "namespace").unwrap_or_default();
            let name = metadata_text(node, "name").unwrap_or_default();
            Object { manifest, node, group, version, kind, namespace, name }
        })
    }

    /// `KIND/NAME`
    fn title(&self) -> String {
        match metadata_text(self.node, "name").or_else(|| metadata_text(self.node, "generateName")) {
            Some(name) => format!("{}/{name}", self.kind),
            None => self.kind.to_owned(),
        }
    }

    /// Names and places the faults of this object, in the order of its lines.
    fn describe(&self, crd: Option<&Crd>, found: ValueFaults, server: Kubernetes) -> Vec<Fault> {
        let mut messages: Vec<Vec<String>> = vec![Vec::new(); found.len()];
        for (fault, cause) in found.causes() {
            messages[fault].extend(cause.messages(server));
        }
        let mut faults = Vec::new();
        let title = self.title();
        let kind_key = self.node.entry("kind").map(|kind| kind.key_range());
        let mut index = EntryIndex::default();
        for (ValueFault { path, outcome, diagnostic }, server_messages) in found.into_iter().zip(messages) {
            let fate = match outcome {
                Outcome::Refused => "is refused at",
                Outcome::Pruned => "would be pruned of",
                Outcome::Warning => "is not checked at",
                Outcome::Note if diagnostic.code == Some(code::VALUE_RATCHETED) => "keeps an invalid value at",
                Outcome::Note => "is new at",
            };
            let range = path.locate(self.node, &mut index).or(kind_key.clone()).unwrap_or(self.node.range());
            let mut fault = Fault::of_whole(crd.map_or("", Crd::name), diagnostic.at(self.manifest.source.span(range)));
            fault.diagnostic.message = format!("{title} {fate} {path}: {}", fault.reason);
            if let Some(crd) = crd {
                fault.diagnostic = fault.diagnostic.about(crd.name(), path.with_any_index());
            }
            let version = Some(self.version.to_owned());
            faults.push(Fault {
                version,
                resource: Some(title.clone()),
                path: path.to_string(),
                outcome,
                server_messages,
                ..fault
            });
        }
        faults.sort_by_key(|fault| fault.diagnostic.span.as_ref().map(|span| span.start));
        faults
    }

    /// One fault that is ours to report, and the same on every server.
    fn remark(&self, crd: Option<&Crd>, path: &ValuePath, diagnostic: Diagnostic) -> Vec<Fault> {
        let mut found = ValueFaults::default();
        found.add(path, Outcome::of(&diagnostic), diagnostic);
        self.describe(crd, found, Kubernetes::NEWEST)
    }
}

fn metadata_text<'a>(object: &'a Node, key: &str) -> Option<&'a str> {
    object.get("metadata")?.get(key)?.as_str()
}

/// The resources that a cluster already has, by group, kind and name.
struct Store<'a>(FxHashMap<[&'a str; 3], Vec<Object<'a>>>);

enum Lookup<'s, 'a> {
    Found(&'s Object<'a>),
    Absent,
    /// The resource names no namespace, and there is one of its name in each of these.
    Ambiguous(Vec<&'a str>),
}

impl<'a> Store<'a> {
    fn of(manifests: &[&'a Manifest]) -> Store<'a> {
        let mut by_name: FxHashMap<_, Vec<Object>> = FxHashMap::default();
        for object in manifests.iter().copied().flat_map(Object::all_in).filter(|object| !object.name.is_empty()) {
            by_name.entry([object.group, object.kind, object.name]).or_default().push(object);
        }
        Store(by_name)
    }

    /// A manifest often leaves its namespace to the client, so a missing namespace matches any, though an equal one
    /// comes first. Of two stored resources that are the same, the later counts.
    fn find<'s>(&'s self, object: &Object<'a>, crd: &Crd) -> Lookup<'s, 'a> {
        let namesakes = self.0.get(&[object.group, object.kind, object.name]).map_or(&[][..], Vec::as_slice);
        let in_namespace = |namespace: &str| namesakes.iter().rfind(|stored| stored.namespace == namespace);
        let found = if !crd.is_namespaced() {
            namesakes.last()
        } else if let Some(exact) = in_namespace(object.namespace).or_else(|| in_namespace("")) {
            Some(exact)
        } else if object.namespace.is_empty() {
            let mut namespaces: Vec<&str> = namesakes.iter().map(|stored| stored.namespace).collect();
            namespaces.sort_unstable();
            namespaces.dedup();
            if namespaces.len() > 1 {
                return Lookup::Ambiguous(namespaces);
            }
            namesakes.last()
        } else {
            None
        };
        found.map_or(Lookup::Absent, Lookup::Found)
    }
}

struct Cluster<'a> {
    kubernetes: KubernetesChoice,
    /// By group, and then by kind.
    crds: FxHashMap<&'a str, FxHashMap<&'a str, &'a LazyCrd>>,
    stored: Option<Store<'a>>,
}

/// Those of one CRD that one thread has used, by version and server. They keep the rules that they have compiled.
type Endpoints<'c> = FxHashMap<(&'c str, Kubernetes), Endpoint<'c>>;

type Written = (Operation, Vec<Fault>);

/// What was tried with an object.
enum Operation {
    Skipped,
    Create,
    Update,
}

impl<'a> Cluster<'a> {
    /// `objects` are all of this group and kind. Each has a position, which its result gets too.
    fn write_all(&self, group: &str, kind: &str, objects: &[(usize, Object<'a>)]) -> Vec<(usize, Written)> {
        let kinds = if group.is_empty() { None } else { self.crds.get(group) };
        let Some(kinds) = kinds else {
            return objects.iter().map(|(position, _)| (*position, (Operation::Skipped, Vec::new()))).collect();
        };
        let Some(crd) = kinds.get(kind).map(|crd| crd.whole()) else {
            let warning =
                Diagnostic::of(code::RESOURCE_KIND_UNKNOWN, format!("no CRD given defines this kind in {group}"));
            let warning = warning.suggest(kind, kinds.keys().copied());
            let remark = |object: &Object| object.remark(None, &ValuePath::default().key("kind"), warning.clone());
            return objects
                .iter()
                .map(|(position, object)| (*position, (Operation::Skipped, remark(object))))
                .collect();
        };
        let written = objects.par_iter().map_init(Endpoints::default, |endpoints, (position, object)| {
            (*position, self.write(object, &crd, endpoints))
        });
        written.collect()
    }

    fn write<'c>(&self, object: &'c Object<'a>, crd: &'c Crd, endpoints: &mut Endpoints<'c>) -> Written {
        let name = ValuePath::default().key("metadata").key("name");
        match self.stored.as_ref().map(|store| store.find(object, crd)) {
            None => (Operation::Create, self.judge(object, crd, None, endpoints)),
            Some(Lookup::Found(stored)) => (Operation::Update, self.judge(object, crd, Some(stored), endpoints)),
            Some(Lookup::Absent) => {
                let message = "no stored resource has this name, so it is judged as a create";
                let mut faults = object.remark(Some(crd), &name, Diagnostic::of(code::STORED_RESOURCE_ABSENT, message));
                faults.extend(self.judge(object, crd, None, endpoints));
                (Operation::Create, faults)
            }
            Some(Lookup::Ambiguous(namespaces)) => {
                let message = format!("a resource of this name is stored in each of {}", namespaces.join(", "));
                let warning = Diagnostic::of(code::STORED_RESOURCE_AMBIGUOUS, message).help("give it a namespace");
                (Operation::Update, object.remark(Some(crd), &name, warning))
            }
        }
    }

    fn judge<'c>(
        &self,
        object: &'c Object<'a>,
        crd: &'c Crd,
        stored: Option<&Object>,
        endpoints: &mut Endpoints<'c>,
    ) -> Vec<Fault> {
        range::across(self.kubernetes, |server| {
            let key = (object.version, server);
            let endpoint = endpoints.entry(key).or_insert_with(|| Endpoint::new(crd, object.version, server));
            let written = match stored {
                Some(stored) => endpoint.update(stored.node.to_value(), object.node.to_value()),
                None => endpoint.create(object.node.to_value()),
            };
            object.describe(Some(crd), written.faults, server)
        })
    }
}
