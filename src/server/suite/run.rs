//! Plays the tests of a suite.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{Placed, Suite, Test};
use crate::crd::{Crd, Kubernetes, KubernetesChoice};
use crate::files::unified::unified;
use crate::server::endpoint::{Endpoint, Written};
use crate::server::fault::{Fault, Outcome};
use crate::server::range;
use crate::text::code;
use crate::text::data::ToData;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;
use crate::text::yaml;

/// The metadata that the server or the test run makes up, which `expected` need not have.
const MADE_UP: [&str; 8] =
    ["name", "generateName", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"];

/// Why a test fails. Its message completes "the test NAME".
type Failure = Box<Diagnostic>;

/// One CRD on one server.
struct Cluster<'a> {
    crd: &'a Crd,
    server: Kubernetes,
    /// By version. They keep the rules that they have compiled.
    endpoints: FxHashMap<&'a str, Endpoint<'a>>,
    /// What the writes of the present test could not check.
    warnings: Vec<Diagnostic>,
}

#[derive(Clone, Copy)]
enum Request<'a> {
    Create,
    /// Each with the stored resource.
    Update(&'a Value),
    UpdateStatus(&'a Value),
}

impl Suite {
    pub fn run(&self, crd: &Crd, kubernetes: KubernetesChoice) -> Vec<Fault> {
        let served = match self.with_own_version(Cow::Borrowed(crd)) {
            Ok(served) => served,
            Err(finding) => return vec![Fault::of_whole(crd.name(), *finding)],
        };
        let of_test = |clusters: &mut FxHashMap<_, _>, test: &Test| {
            let patched = test.patches.as_ref().map(|patches| self.patched(crd, patches)).transpose();
            range::across(kubernetes, |server| {
                let cluster: &mut Cluster = clusters.entry(server).or_insert_with(|| Cluster::new(&served, server));
                let failure = patched.clone().and_then(|patched| cluster.play(test, patched.as_ref())).err();
                let diagnostics = failure.map(|failure| *failure).into_iter().chain(cluster.warnings.drain(..));
                diagnostics.map(|diagnostic| fault_of(test, crd, diagnostic)).collect()
            })
        };
        self.tests.par_iter().map_init(FxHashMap::default, of_test).flatten_iter().collect()
    }

    fn patched(&self, crd: &Crd, patches: &Placed<json_patch::Patch>) -> Result<Crd, Failure> {
        let mut document = crd.to_value();
        if let Err(error) = json_patch::patch(&mut document, &patches.value) {
            return Err(failure(&patches.place, format!("cannot patch the CRD: {error}")));
        }
        self.with_own_version(Cow::Owned(Crd::from_value(&document))).map(Cow::into_owned)
    }

    fn with_own_version<'a>(&self, mut crd: Cow<'a, Crd>) -> Result<Cow<'a, Crd>, Failure> {
        let Some(wanted) = &self.version else { return Ok(crd) };
        let names: Vec<String> = crd.versions().map(|version| version.name.to_owned()).collect();
        let Some(position) = names.iter().position(|name| *name == wanted.value) else {
            let message = format!("{} has no version `{}`, so the suite was not run", crd.name(), wanted.value);
            let finding = Diagnostic::of(code::SUITE_NOT_RUN, message).at(self.span_of(wanted));
            return Err(finding.help(format!("it has {}", names.join(", "))).into());
        };
        if names.len() > 1 {
            for other in (0..names.len()).rev().filter(|index| *index != position) {
                crd.to_mut().remove_version(other);
            }
            crd.to_mut().set_storage_version(0);
        }
        Ok(crd)
    }
}

fn failure(place: &Span, message: impl Into<String>) -> Failure {
    Diagnostic::of(code::TEST_FAILED, message).at(place.clone()).into()
}

fn fault_of(test: &Test, crd: &Crd, mut diagnostic: Diagnostic) -> Fault {
    diagnostic.message = format!("the test `{}` {}", test.name, diagnostic.message);
    Fault { resource: Some(test.name.clone()), ..Fault::of_whole(crd.name(), diagnostic) }
}

impl<'a> Cluster<'a> {
    fn new(crd: &'a Crd, server: Kubernetes) -> Cluster<'a> {
        Cluster { crd, server, endpoints: FxHashMap::default(), warnings: Vec::new() }
    }

    /// `patched` is the CRD under which the initial resource is stored, if that is another.
    fn play(&mut self, test: &Test, patched: Option<&Crd>) -> Result<(), Failure> {
        let Some(updated) = &test.updated else {
            let created = self.send(Request::Create, &test.initial, test.expected_error.as_ref(), test)?;
            return created.map_or(Ok(()), |stored| compare(stored, test));
        };

        let stored = match patched {
            Some(crd) => Cluster::new(crd, self.server).store_initial(test)?,
            None => self.store_initial(test)?,
        };
        let Some(mut stored) = self.send(Request::Update(&stored), updated, test.expected_error.as_ref(), test)? else {
            return Ok(());
        };
        if self.writes_status_apart(&updated.value) {
            match self.send(Request::UpdateStatus(&stored), updated, test.expected_status_error.as_ref(), test)? {
                Some(with_status) => stored = with_status,
                None => return Ok(()),
            }
        } else if let Some(expected) = &test.expected_status_error {
            let finding =
                failure(&expected.place, "expects an error of the status subresource, but writes nothing there");
            return Err(finding.help("give `updated` a status, and the CRD that subresource").into());
        }
        compare(stored, test)
    }

    fn store_initial(&mut self, test: &Test) -> Result<Value, Failure> {
        let mut stored = self.send(Request::Create, &test.initial, None, test)?.unwrap_or_default();
        if self.writes_status_apart(&test.initial.value) {
            stored = self.send(Request::UpdateStatus(&stored), &test.initial, None, test)?.unwrap_or_default();
        }
        Ok(stored)
    }

    fn writes_status_apart(&self, resource: &Value) -> bool {
        let mut versions = self.crd.versions().filter(|version| self.is_in(version.name, resource));
        !resource["status"].is_null() && versions.any(|version| version.has_status_subresource())
    }

    fn is_in(&self, version: &str, resource: &Value) -> bool {
        resource["apiVersion"].as_str().and_then(|it| it.split_once('/')) == Some((self.crd.group(), version))
    }

    /// The resource as it is then stored, or `None` if the server refuses it as the test expects.
    fn send(
        &mut self,
        request: Request,
        resource: &Placed<Value>,
        expected_error: Option<&Placed<String>>,
        test: &Test,
    ) -> Result<Option<Value>, Failure> {
        let written = self.write(request, resource)?;
        for fault in written.faults.iter().filter(|fault| fault.outcome == Outcome::Warning) {
            let message = format!("is not checked at {}: {}", fault.path, fault.diagnostic.message);
            self.warnings.push(Diagnostic { message, ..fault.diagnostic.clone() }.at(resource.place.clone()));
        }

        match (written.error(self.crd, self.server), expected_error) {
            (Some(error), Some(expected)) if error.contains(&expected.value) => Ok(None),
            (Some(error), Some(expected)) => {
                let mut help = vec![format!("expected: {}", expected.value), format!("  answer: {error}")];
                help.extend(self.other_wording(request, resource, &expected.value));
                Err(failure(&expected.place, "gets another error than it expects").help_lines(help).into())
            }
            (Some(error), None) => {
                let first =
                    written.faults.refusals().next().map(|it| format!("{}: {}", it.path, it.diagnostic.message));
                let finding = failure(&resource.place, format!("is refused at {}", first.unwrap_or_default()));
                Err(finding.help(format!("the server answers: {error}")).into())
            }
            (None, Some(expected)) => {
                let help = ["it stores:".to_owned()]
                    .into_iter()
                    .chain(as_yaml(written.object).lines().map(str::to_owned).collect::<Vec<_>>());
                Err(failure(&expected.place, "expects an error, but the server takes the resource")
                    .help_lines(help)
                    .into())
            }
            (None, None) => {
                // A test that says nothing of the stored resource expects it whole.
                let says_nothing =
                    test.expected.is_none() && test.expected_error.is_none() && test.expected_status_error.is_none();
                let mut pruned = written.faults.iter().filter(|fault| fault.outcome == Outcome::Pruned);
                match pruned.find(|fault| says_nothing && fault.diagnostic.code != Some(code::STATUS_NOT_WRITTEN)) {
                    Some(fault) => {
                        let finding = failure(
                            &resource.place,
                            format!("would be pruned of {}: {}", fault.path, fault.diagnostic.message),
                        );
                        Err(finding.help("if that is meant, say under `expected` what is stored").into())
                    }
                    None => Ok(Some(written.object)),
                }
            }
        }
    }

    fn write(&mut self, request: Request, resource: &Placed<Value>) -> Result<Written, Failure> {
        let version = self.crd.versions().find(|version| self.is_in(version.name, &resource.value));
        let (Some(version), true) = (version, resource.value["kind"] == self.crd.kind()) else {
            let (kind, group, version) =
                (self.crd.kind(), self.crd.group(), self.crd.versions().next().map_or("", |it| it.name));
            let finding = failure(&resource.place, format!("has a resource that is not of {}", self.crd.name()));
            return Err(finding
                .help(format!("write `kind: {kind}`, and an apiVersion such as {group}/{version}"))
                .into());
        };

        let mut object = resource.value.clone();
        if object["metadata"].is_null() {
            object["metadata"] = Value::Object(Default::default());
        }
        if let Some(metadata) = object["metadata"].as_object_mut() {
            match request {
                Request::Create if metadata.contains_key("name") => {}
                Request::Create => drop(metadata.entry("generateName").or_insert("test-".into())),
                Request::Update(stored) | Request::UpdateStatus(stored) => {
                    let names = ["name", "generateName"].into_iter();
                    metadata
                        .extend(names.filter_map(|key| Some((key.to_owned(), stored["metadata"].get(key)?.clone()))));
                }
            }
        }
        let endpoint =
            self.endpoints.entry(version.name).or_insert_with(|| Endpoint::new(self.crd, version.name, self.server));
        Ok(match request {
            Request::Create => endpoint.create(object),
            Request::Update(stored) => endpoint.update(stored.clone(), object),
            Request::UpdateStatus(stored) => endpoint.update_status(stored.clone(), object),
        })
    }

    /// Says which other servers give the expected text, if any do.
    fn other_wording(&self, request: Request, resource: &Placed<Value>, expected: &str) -> Option<String> {
        let gives_it = |server: &Kubernetes| {
            let written = Cluster::new(self.crd, *server).write(request, resource).ok();
            written.and_then(|it| it.error(self.crd, *server)).is_some_and(|error| error.contains(expected))
        };
        let servers: Vec<Kubernetes> = Kubernetes::all().filter(gives_it).collect();
        (!servers.is_empty()).then(|| {
            format!(
                "those are the words of Kubernetes {}; choose that version, or expect a part that all have",
                Kubernetes::list(&servers)
            )
        })
    }
}

fn compare(stored: Value, test: &Test) -> Result<(), Failure> {
    let Some(expected) = &test.expected else { return Ok(()) };
    let (wanted, stored) = (as_yaml(expected.value.clone()), as_yaml(stored));
    if wanted == stored {
        return Ok(());
    }
    let diff = unified("expected", "stored", &wanted, &stored);
    Err(failure(&expected.place, "stores another resource than it expects")
        .help_lines(diff.lines().map(str::to_owned))
        .into())
}

/// With sorted keys, and without the metadata that is made up.
fn as_yaml(mut resource: Value) -> String {
    if let Some(metadata) = resource["metadata"].as_object_mut() {
        metadata.retain(|key, _| !MADE_UP.contains(&key.as_str()));
    }
    if let Value::Object(fields) = &mut resource {
        fields.retain(|key, field| key != "metadata" || field.as_object().is_some_and(|metadata| !metadata.is_empty()));
    }
    let mut text = String::new();
    yaml::to_yaml(&mut text, resource.to_data(), yaml::Style::V2);
    text
}
