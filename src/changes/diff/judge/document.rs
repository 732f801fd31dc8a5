//! The parts of a CRD outside its versions.

use serde_json::Value;

use super::changed_key::{ChangedKey, Members, differences, shown};
use crate::changes::diff::view::CrdView;
use crate::changes::model::rule::Rule;
use crate::changes::model::ruling::Ruling;
use crate::changes::model::values::Values;
use crate::changes::model::wording::{quote, quote_all, transition};

const APPROVAL: &str = "api-approved.kubernetes.io";
const RESOURCE_POLICY: &str = "helm.sh/resource-policy";
const SHORT_NAMES: Members =
    Members { noun: "short name", removed: Rule::ShortNameRemoved, added: Rule::ShortNameAdded };
const CATEGORIES: Members = Members { noun: "category", removed: Rule::CategoryRemoved, added: Rule::CategoryAdded };

pub fn document(old: &CrdView, new: &CrdView) -> Vec<Ruling> {
    let mut rulings = Vec::new();
    let mut add = |pointer: &str, ruling: Ruling| rulings.push(ruling.at(new.crd.span(pointer)));
    for entry in differences(&old.document["spec"], &new.document["spec"]) {
        match entry.key {
            "versions" => {}
            "group" => add("/spec/group", identity(entry)),
            "scope" => add("/spec/scope", identity(entry)),
            "names" => {
                for ruling in entry.inner().into_iter().flat_map(name) {
                    add("/spec/names", ruling);
                }
            }
            "conversion" => add("/spec/conversion", conversion(entry, old, new)),
            _ => add("/spec", entry.unknown()),
        }
    }
    for section in differences(&old.document["metadata"], &new.document["metadata"]) {
        let keys: Vec<&str> = section.inner().iter().map(|entry| entry.key).collect();
        let cause = if keys.iter().all(|key| is_stamp(key)) { Rule::DescriptionChanged } else { Rule::MetadataChanged };
        let message = format!("{} changed: {}", section.key, quote_all(keys));
        add("/metadata", Ruling { cause, ..Ruling::new(Rule::MetadataChanged, message) });
    }
    if is_kept_by_helm(old) && !is_kept_by_helm(new) {
        let message =
            format!("{RESOURCE_POLICY} removed; uninstalling the chart now deletes this CRD and all its resources");
        add("/metadata", Ruling::new(Rule::ResourcePolicyRemoved, message));
    }
    if is_approved(old) && !is_approved(new) && is_protected(new.crd.group()) {
        add(
            "/metadata",
            Ruling::new(Rule::ApprovalRemoved, format!("{APPROVAL} removed; the server refuses the update")),
        );
    }
    rulings
}

/// A label or an annotation that only says which release or generator a CRD came from.
fn is_stamp(key: &str) -> bool {
    key.to_ascii_lowercase().ends_with("version") || key == "helm.sh/chart"
}

fn is_kept_by_helm(crd: &CrdView) -> bool {
    crd.document["metadata"]["annotations"][RESOURCE_POLICY] == "keep"
}

fn is_approved(crd: &CrdView) -> bool {
    crd.document["metadata"]["annotations"].get(APPROVAL).is_some()
}

/// The groups that Kubernetes keeps for APIs that it has reviewed.
fn is_protected(group: &str) -> bool {
    let dotted = format!(".{group}");
    dotted.ends_with(".k8s.io") || dotted.ends_with(".kubernetes.io")
}

fn identity(entry: ChangedKey) -> Ruling {
    entry.ruling(Rule::IdentityChanged, format!("{}; the server refuses the update", entry.transition(entry.key)))
}

/// One key of `spec.names`.
fn name(entry: ChangedKey) -> Vec<Ruling> {
    match entry.key {
        "kind" | "plural" => vec![identity(entry)],
        "singular" | "listKind" => {
            // The canonical document leaves out a name that the server would derive.
            let spelled = |name: &Value| shown(name).map_or("the default".to_owned(), quote);
            let message = format!("{} changed from {} to {}", entry.key, spelled(entry.old), spelled(entry.new));
            vec![entry.ruling(Rule::NameChanged, message)]
        }
        "shortNames" => entry.members(&SHORT_NAMES, |name| name),
        "categories" => entry.members(&CATEGORIES, |name| name),
        _ => vec![entry.unknown()],
    }
}

fn conversion(entry: ChangedKey, old: &CrdView, new: &CrdView) -> Ruling {
    let before = entry.old["strategy"].as_str().unwrap_or("None");
    let after = entry.new["strategy"].as_str().unwrap_or("None");
    if before == after {
        return Ruling::new(Rule::ConversionConfigured, "conversion webhook changed");
    }
    let converts = |view: &CrdView| view.crd.versions().count() > 1;
    let rule = if converts(old) && converts(new) { Rule::ConversionChanged } else { Rule::ConversionConfigured };
    Ruling::new(rule, transition("conversion strategy", Some(before), Some(after))).with_values(Values::of_key(
        "strategy",
        &before.into(),
        &after.into(),
    ))
}
