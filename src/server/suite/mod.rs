//! Test suites: what the server must store and refuse, when resources of one CRD are created and updated.
//!
//! The format is that of openshift/api. This file reads it, and `run` plays the tests on the model of the server.

mod run;

use std::sync::Arc;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use super::fault::Fault;
use crate::crd::KubernetesChoice;
use crate::files::large::LazyCrd;
use crate::files::manifest::Manifest;
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::{Source, Span};
use crate::text::yaml::{self, Keys, Node, Spanned};

/// Suites often start with an `apiVersion`, which only makes an editor take them for Kubernetes files.
const KEYS: [&str; 6] = ["name", "crdName", "featureGates", "version", "tests", "apiVersion"];

pub struct Suite {
    source: Arc<Source>,
    pub crd_name: Spanned<String>,
    /// One that starts with `-` must be off.
    pub feature_gates: Vec<Spanned<String>>,
    /// The only version that the CRD has while the tests run.
    version: Option<Spanned<String>>,
    tests: Vec<Test>,
}

struct Test {
    name: String,
    /// For the CRD, while `initial` is created.
    patches: Option<Placed<json_patch::Patch>>,
    initial: Placed<Value>,
    updated: Option<Placed<Value>>,
    expected: Option<Placed<Value>>,
    expected_error: Option<Placed<String>>,
    expected_status_error: Option<Placed<String>>,
}

struct Placed<T> {
    value: T,
    place: Span,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WrittenSuite {
    crd_name: Spanned<String>,
    feature_gates: Option<Vec<Spanned<String>>>,
    version: Option<Spanned<String>>,
    tests: WrittenTests,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct WrittenTests {
    on_create: Option<Vec<Spanned<WrittenTest>>>,
    on_update: Option<Vec<Spanned<WrittenTest>>>,
}

/// Each resource is YAML in a string, or else a mapping.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct WrittenTest {
    name: Option<String>,
    #[serde(rename = "initialCRDPatches")]
    initial_crd_patches: Option<Spanned<Value>>,
    initial: Spanned<Value>,
    updated: Option<Spanned<Value>>,
    expected: Option<Spanned<Value>>,
    expected_error: Option<Spanned<String>>,
    expected_status_error: Option<Spanned<String>>,
}

impl Suite {
    pub fn is_suite(node: &Node) -> bool {
        let has_tests =
            || node.get("tests").is_some_and(|tests| tests.get("onCreate").or(tests.get("onUpdate")).is_some());
        node.get("kind").is_none() && ((node.get("crdName").is_some() && node.get("tests").is_some()) || has_tests())
    }

    /// One that cannot be read is reported and left out.
    pub fn all_in<'a>(manifests: impl IntoIterator<Item = &'a Manifest>, diagnostics: &mut Diagnostics) -> Vec<Suite> {
        let mut found = Vec::new();
        for manifest in manifests {
            found
                .extend(manifest.resources().filter(|node| Suite::is_suite(node)).map(|node| (node, &manifest.source)));
        }
        crate::files::input::each_in_parallel(found, diagnostics, |(node, source), warnings| {
            Suite::read(node, source, warnings)
        })
    }

    fn read(node: &Node, source: &Arc<Source>, warnings: &mut Diagnostics) -> Result<Suite> {
        for entry in node.entries().iter().filter(|entry| !KEYS.contains(&entry.key.as_str())) {
            let warning = Diagnostic::of(code::SUITE_KEY_UNKNOWN, format!("a suite has no key `{}`", entry.key));
            let warning =
                warning.at(source.span(entry.key_range())).help("`onCreate` and `onUpdate` stand below `tests`");
            warnings.report(warning.suggest(&entry.key, KEYS));
        }
        let WrittenSuite { crd_name, feature_gates, version, tests: written } = yaml::deserialize(node, source)?;

        let mut tests = Vec::new();
        for (list, is_update) in [(written.on_create, false), (written.on_update, true)] {
            for test in list.unwrap_or_default() {
                tests.push(Test::read(&test, is_update, source)?);
            }
        }
        Ok(Suite {
            source: Arc::clone(source),
            crd_name,
            feature_gates: feature_gates.unwrap_or_default(),
            version,
            tests,
        })
    }

    pub fn count(&self) -> usize {
        self.tests.len()
    }

    pub fn span_of(&self, text: &Spanned<String>) -> Span {
        text.span(&self.source)
    }

    /// `known` are the names of the CRDs that there are.
    pub fn without_crd<'a>(&self, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        let message = format!("there is no CRD {} here, so the suite was not run", self.crd_name.value);
        let finding = Diagnostic::of(code::SUITE_NOT_RUN, message).at(self.span_of(&self.crd_name));
        finding.help("`crdName` is PLURAL.GROUP of one of the CRDs that are checked").suggest(&self.crd_name, known)
    }
}

/// Runs each suite on the last of the CRDs that has its name.
pub fn run_all(suites: &[Suite], crds: &[LazyCrd], kubernetes: KubernetesChoice) -> Vec<Fault> {
    let by_name: rustc_hash::FxHashMap<&str, _> = crds.iter().map(|crd| (crd.outline().name(), crd)).collect();
    let run = |suite: &Suite| match by_name.get(suite.crd_name.as_str()) {
        Some(crd) => suite.run(&crd.whole(), kubernetes),
        None => vec![Fault::of_whole("", suite.without_crd(by_name.keys().copied()))],
    };
    suites.par_iter().flat_map_iter(run).collect()
}

impl Test {
    fn read(test: &Spanned<WrittenTest>, is_update: bool, source: &Arc<Source>) -> Result<Test> {
        let is_about_an_update =
            test.updated.is_some() || test.expected_status_error.is_some() || test.initial_crd_patches.is_some();
        if is_update && test.updated.is_none() {
            let error = Diagnostic::error("a test under `onUpdate` needs `updated`").at(test.span(source));
            return Err(error.help("add the resource that replaces `initial`, or move the test to `onCreate`"));
        }
        if !is_update && is_about_an_update {
            let error = Diagnostic::error("`updated`, `expectedStatusError` and `initialCRDPatches` are for an update");
            return Err(error.at(test.span(source)).help("move the test to `onUpdate`"));
        }

        let text = |written: &Option<Spanned<String>>| {
            let written = written.as_ref().filter(|text| !text.is_empty())?;
            Some(Placed { value: written.value.clone(), place: written.span(source) })
        };
        let optional = |written: &Option<Spanned<Value>>| written.as_ref().map(|it| resource(it, source)).transpose();
        Ok(Test {
            name: test.name.clone().unwrap_or_else(|| format!("on line {}", test.span(source).line())),
            patches: test.initial_crd_patches.as_ref().map(|it| patches(it, source)).transpose()?,
            initial: resource(&test.initial, source)?,
            updated: optional(&test.updated)?,
            expected: optional(&test.expected)?,
            expected_error: text(&test.expected_error),
            expected_status_error: text(&test.expected_status_error),
        })
    }
}

fn patches(written: &Spanned<Value>, source: &Arc<Source>) -> Result<Placed<json_patch::Patch>> {
    let place = written.span(source);
    match serde_json::from_value(written.value.clone()) {
        Ok(value) => Ok(Placed { value, place }),
        Err(error) => Err(Diagnostic::error(format!("this is no JSON patch: {error}"))
            .at(place)
            .help("write a list of operations, such as {op: remove, path: /spec/versions/0/subresources}")),
    }
}

fn resource(written: &Spanned<Value>, source: &Arc<Source>) -> Result<Placed<Value>> {
    let place = written.span(source);
    let parse =
        |text: &str| yaml::read(&Source::new(&source.name, text), Keys::Kubernetes, &mut Diagnostics::default());
    let value = match &written.value {
        // An error is made again with the lines above the string, so that it has its line in the file.
        Value::String(text) => match &parse(text).or_else(|_| parse(&("\n".repeat(place.line() - 1) + text)))?[..] {
            [only] => only.to_value(),
            _ => Value::Null,
        },
        other => other.clone(),
    };
    if !value["apiVersion"].is_string() || !value["kind"].is_string() {
        let error = Diagnostic::error("this is not one resource").at(place);
        return Err(error.help("it needs `apiVersion` and `kind`; `metadata` may be left out"));
    }
    Ok(Placed { value, place })
}
