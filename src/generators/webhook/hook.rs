//! One webhook, from the arguments of its marker.

use serde_json::{Value, json};

use super::{Phase, patch};
use crate::generators::document::{strings, text};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::types::compat::{Release, Switch};

const OPERATIONS: &[&str] = &["CREATE", "UPDATE", "DELETE", "CONNECT", "*"];
const FAILURE_POLICIES: &[&str] = &["Fail", "Ignore"];
const MATCH_POLICIES: &[&str] = &["Exact", "Equivalent"];
const REINVOCATION_POLICIES: &[&str] = &["Never", "IfNeeded"];
const SIDE_EFFECTS: &[&str] = &["None", "NoneOnDryRun", "Some"];

/// What controller-gen refuses is an error. What it drops, or leaves to the API server, is a warning.
pub fn build(marker: &Value, phase: Phase, release: Release, diagnostics: &mut Diagnostics) -> Value {
    let failure_policy = text(&marker["failurePolicy"]).unwrap_or_default();
    let mut hook = json!({
        "name": marker["name"],
        "admissionReviewVersions": list(strings(&marker["admissionReviewVersions"])),
        "clientConfig": client(marker, release, diagnostics),
        "failurePolicy": kept("failurePolicy", failure_policy, FAILURE_POLICIES, diagnostics),
        "rules": [rule(marker, diagnostics)],
    });
    if let Some(given) = text(&marker["matchPolicy"]) {
        match spelled(given, MATCH_POLICIES) {
            Some(policy) => hook["matchPolicy"] = policy.into(),
            None => diagnostics
                .report(Diagnostic::error(format!("unknown matchPolicy `{given}`")).help(one_of(MATCH_POLICIES))),
        }
    }
    if let Some(given) = text(&marker["reinvocationPolicy"]) {
        let ignored = Diagnostic::of(code::WEBHOOK_SETTING_IGNORED, format!("reinvocationPolicy={given} is ignored"));
        match spelled(given, REINVOCATION_POLICIES) {
            _ if phase == Phase::Validating => {
                diagnostics.report(ignored.help("remove it: only a mutating webhook has one"))
            }
            Some(policy) => hook["reinvocationPolicy"] = policy.into(),
            None => diagnostics.report(ignored.help(one_of(REINVOCATION_POLICIES))),
        }
    }
    if let Some(effects) = text(&marker["sideEffects"]).and_then(|given| spelled(given, SIDE_EFFECTS)) {
        hook["sideEffects"] = effects.into();
    }
    if let Some(seconds) = marker["timeoutSeconds"].as_i64().filter(|seconds| *seconds != 0) {
        hook["timeoutSeconds"] = seconds.into();
    }
    if let Some(patch) = text(&marker["patch"]) {
        patch::apply(&mut hook, patch, phase, release, diagnostics);
    }
    hook
}

/// What admissionregistration.k8s.io/v1 demands and v1beta1 does not.
pub fn check_v1(hook: &Value, diagnostics: &mut Diagnostics) {
    if matches!(hook["sideEffects"].as_str(), None | Some("Some" | "Unknown")) {
        diagnostics.report(
            Diagnostic::error("a webhook must be free of side effects")
                .help("write sideEffects=None or sideEffects=NoneOnDryRun"),
        );
    }
    if let Some(seconds) = hook["timeoutSeconds"].as_i64().filter(|seconds| !(1..=30).contains(seconds)) {
        diagnostics.report(Diagnostic::error(format!("timeoutSeconds={seconds} is out of range")).help("use 1 to 30"));
    }
    if strings(&hook["admissionReviewVersions"]).next().is_none() {
        diagnostics.report(
            Diagnostic::error("a webhook needs `admissionReviewVersions`").help("add admissionReviewVersions=v1"),
        );
    }
}

fn rule(marker: &Value, diagnostics: &mut Diagnostics) -> Value {
    let lists = [
        ("apiGroups", list(strings(&marker["groups"]).map(|group| if group == "core" { "" } else { group }))),
        ("apiVersions", list(strings(&marker["versions"]))),
        ("resources", list(strings(&marker["resources"]))),
        ("operations", list(strings(&marker["verbs"]).map(|verb| kept("the verb", verb, OPERATIONS, diagnostics)))),
    ];
    lists.into_iter().filter(|(_, items)| !items.is_null()).collect()
}

fn client(marker: &Value, release: Release, diagnostics: &mut Diagnostics) -> Value {
    let path = text(&marker["path"]);
    let url = text(&marker["url"]);
    let has_allowed_empty_path = marker["path"] == "" && !release.has(Switch::PathOrUrl);
    if path.is_some() == url.is_some() && !has_allowed_empty_path {
        let error = Diagnostic::error("a webhook needs exactly one of `path` and `url`");
        diagnostics.report(error.help("give path=/... for a service in the cluster, or url=\"https://...\""));
    }
    if let Some(url) = url {
        return json!({ "url": url });
    }
    let mut service = json!({
        "name": text(&marker["serviceName"]).unwrap_or("webhook-service"),
        "namespace": text(&marker["serviceNamespace"]).unwrap_or("system"),
        "path": path.unwrap_or_default(),
    });
    if let Some(port) = marker.get("servicePort") {
        service["port"] = port.clone();
    }
    json!({ "service": service })
}

/// Null if it is empty, like a Go slice.
fn list<'a>(items: impl Iterator<Item = &'a str>) -> Value {
    let items: Vec<&str> = items.collect();
    if items.is_empty() { Value::Null } else { items.into() }
}

/// The API's spelling of a value, which a marker may give in any case.
fn spelled(given: &str, known: &[&'static str]) -> Option<&'static str> {
    known.iter().copied().find(|value| value.eq_ignore_ascii_case(given))
}

/// Like `spelled`, but an unknown value is kept.
fn kept<'a>(what: &str, given: &'a str, known: &[&'static str], diagnostics: &mut Diagnostics) -> &'a str {
    if let Some(value) = spelled(given, known) {
        return value;
    }
    let message = format!("the API server will refuse {what} `{given}`");
    diagnostics.report(Diagnostic::of(code::WEBHOOK_VALUE_REFUSED, message).help(one_of(known)));
    given
}

fn one_of(known: &[&str]) -> String {
    format!("use one of: {}", known.join(", "))
}
