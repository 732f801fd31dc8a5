//! The parts of a CRD around its schemas. The documents here are canonical.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Verdict;
use super::known::Known;
use crate::changes::diff::change::{quote, quote_all, transition};
use crate::changes::diff::node::Node;
use crate::changes::diff::rule::Rule;
use crate::crd::schema::{SchemaPath, Type};

const APPROVAL: &str = "api-approved.kubernetes.io";

/// The changes outside `spec.versions`, each with a JSON pointer to its place.
pub fn document(old: &Value, new: &Value) -> Vec<(&'static str, Verdict)> {
    let mut found = Vec::new();
    let mut add = |pointer, verdicts: Vec<Verdict>| found.extend(verdicts.into_iter().map(|it| (pointer, it)));
    for (key, before, after) in differences(&old["spec"], &new["spec"]) {
        match key {
            "versions" => {}
            "group" => add("/spec/group", identity(key, before, after)),
            "scope" => add("/spec/scope", identity(key, before, after)),
            "names" => add("/spec/names", differences(before, after).flat_map(name).collect()),
            "conversion" => add("/spec/conversion", vec![conversion(&old["spec"], &new["spec"])]),
            _ => add("/spec", vec![unknown(key, before, after)]),
        }
    }
    for (part, before, after) in differences(&old["metadata"], &new["metadata"]) {
        let message = format!("{part} changed: {}", quote_all(differences(before, after).map(|(key, ..)| key)));
        add("/metadata", vec![(Rule::MetadataChanged, message)]);
    }
    let group = format!(".{}", new["spec"]["group"].as_str().unwrap_or_default());
    let [was_approved, is_approved] = [old, new].map(|crd| crd["metadata"]["annotations"].get(APPROVAL).is_some());
    if was_approved && !is_approved && (group.ends_with(".k8s.io") || group.ends_with(".kubernetes.io")) {
        add("/metadata", vec![(Rule::ApprovalRemoved, format!("{APPROVAL} removed; the server refuses the update"))]);
    }
    found
}

fn identity(key: &str, old: &Value, new: &Value) -> Vec<Verdict> {
    vec![(Rule::IdentityChanged, format!("{}; the server refuses the update", changed(key, old, new)))]
}

fn name((key, old, new): (&str, &Value, &Value)) -> Vec<Verdict> {
    match key {
        "kind" | "plural" => identity(key, old, new),
        "singular" | "listKind" => {
            let [old, new] = [old, new].map(|name| shown(name).map_or("the default".to_owned(), quote));
            vec![(Rule::NameChanged, format!("{key} changed from {old} to {new}"))]
        }
        "shortNames" => members("short name", old, new, Rule::ShortNameRemoved, Rule::ShortNameAdded),
        "categories" => members("category", old, new, Rule::CategoryRemoved, Rule::CategoryAdded),
        _ => vec![unknown(key, old, new)],
    }
}

fn conversion(old: &Value, new: &Value) -> Verdict {
    let [before, after] = [old, new].map(|spec| spec["conversion"]["strategy"].as_str().unwrap_or("None"));
    if before == after {
        return (Rule::ConversionConfigured, "conversion webhook changed".to_owned());
    }
    let converts = |spec: &Value| spec["versions"].as_array().is_some_and(|versions| versions.len() > 1);
    let rule = if converts(old) && converts(new) { Rule::ConversionChanged } else { Rule::ConversionConfigured };
    (rule, transition("conversion strategy", Some(before), Some(after)))
}

pub fn version_removed(entry: &Value, is_stored: bool) -> Verdict {
    let (rule, message) = match (is_stored, entry["served"] == true) {
        (true, _) => (Rule::VersionRemoved, "version removed; the server refuses that while it is a stored version"),
        (_, true) => (Rule::VersionRemoved, "version removed while it was served"),
        _ => (Rule::UnusedVersionRemoved, "unserved version removed; no cluster may still list it in storedVersions"),
    };
    (rule, message.to_owned())
}

/// The changes to an entry of `spec.versions`, each with its key. `root` is the old schema.
pub fn version<'a>(old: &'a Value, new: &'a Value, root: Node) -> Vec<(&'a str, Option<SchemaPath>, Verdict)> {
    let mut found = Vec::new();
    for (key, before, after) in differences(old, new) {
        let one = |rule, message: &str| vec![(rule, message.to_owned())];
        let verdicts = match key {
            "name" | "storage" | "schema" => Vec::new(),
            "served" if *after == true => one(Rule::VersionServed, "now served"),
            "served" => one(Rule::VersionUnserved, "no longer served"),
            "deprecated" if *after == true => one(Rule::DeprecationChanged, "now deprecated"),
            "deprecated" => one(Rule::DeprecationChanged, "no longer deprecated"),
            "deprecationWarning" => one(Rule::DescriptionChanged, "deprecation warning changed"),
            "additionalPrinterColumns" => vec![columns(before, after)],
            "selectableFields" => {
                let [before, after] = [before, after].map(|fields| each(fields, "jsonPath"));
                members("selectable field", &before, &after, Rule::SelectableFieldRemoved, Rule::SelectableFieldAdded)
            }
            "subresources" => {
                let changes = differences(before, after).flat_map(|difference| subresource(difference, root));
                found.extend(changes.map(|(path, verdict)| (key, path, verdict)));
                continue;
            }
            _ => vec![unknown(key, before, after)],
        };
        found.extend(verdicts.into_iter().map(|verdict| (key, None, verdict)));
    }
    found
}

fn columns(old: &Value, new: &Value) -> Verdict {
    let [old, new] = [old, new].map(|columns| each(columns, "name"));
    let named = members("printer column", &old, &new, Rule::ColumnsChanged, Rule::ColumnsChanged);
    let messages: Vec<String> = named.into_iter().map(|(_, message)| message).collect();
    (Rule::ColumnsChanged, if messages.is_empty() { "printer columns changed".to_owned() } else { messages.join("; ") })
}

fn subresource((key, old, new): (&str, &Value, &Value), root: Node) -> Vec<(Option<SchemaPath>, Verdict)> {
    match key {
        "status" | "scale" if new.is_null() => vec![(None, (Rule::SubresourceRemoved, format!("/{key} removed")))],
        "status" if old.is_null() => {
            let verdict = match root.field(key).kept() {
                Some(_) => (Rule::StatusAdded, "/status added; writes to the resource itself now ignore the status"),
                None => (Rule::SubresourceAdded, "/status added"),
            };
            vec![(SchemaPath::parse(".status"), (verdict.0, verdict.1.to_owned()))]
        }
        "scale" => {
            let harms: Vec<_> = differences(old, new).filter_map(|difference| scale_path(difference, root)).collect();
            let harmless = if old.is_null() { "/scale added" } else { "/scale gained a label selector" };
            if harms.is_empty() { vec![(None, (Rule::SubresourceAdded, harmless.to_owned()))] } else { harms }
        }
        _ => vec![(None, unknown(key, old, new))],
    }
}

/// The server checks the fields that `/scale` names on every write, whatever the schema allows.
fn scale_path((key, old, new): (&str, &Value, &Value), root: Node) -> Option<(Option<SchemaPath>, Verdict)> {
    let (None, Some(text)) = (old.as_str(), new.as_str()) else {
        return Some((None, (Rule::ScaleChanged, changed(&format!("/scale's {}", quote(key)), old, new))));
    };
    let path = SchemaPath(text.split('.').skip(1).map(|name| Some(name.into())).collect());
    let field = path.0.iter().flatten().try_fold(root, |node, name| node.field(name).kept())?;
    let known = Known::of(field.schema);
    let (holds, demand) = match key {
        "labelSelectorPath" => (known.is_only(Type::String), "a string"),
        _ => (known.is_only(Type::Integer) && known.is_within(0.0, i32::MAX.into()), "an integer from 0 to 2147483647"),
    };
    (!holds).then(|| (Some(path), (Rule::ScaleAdded, format!("/scale needs this field to be {demand}"))))
}

/// The keys whose values differ, in order. An absent value is null.
fn differences<'a>(old: &'a Value, new: &'a Value) -> impl Iterator<Item = (&'a str, &'a Value, &'a Value)> {
    let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys().map(String::as_str));
    let keys: BTreeSet<&str> = keys.collect();
    keys.into_iter().map(move |key| (key, &old[key], &new[key])).filter(|(_, old, new)| old != new)
}

/// What two lists, taken as sets, lost and gained.
fn members(what: &str, old: &Value, new: &Value, removed: Rule, added: Rule) -> Vec<Verdict> {
    let [old, new] =
        [old, new].map(|list| list.as_array().into_iter().flatten().filter_map(shown).collect::<BTreeSet<_>>());
    let sides = [(removed, "removed", &old - &new), (added, "added", &new - &old)];
    let changed = sides.into_iter().filter(|(.., names)| !names.is_empty());
    changed.map(|(rule, verb, names)| (rule, format!("{what} {} {verb}", quote_all(names)))).collect()
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array().into_iter().flatten().map(|item| item[key].clone()).collect()
}

fn unknown(key: &str, old: &Value, new: &Value) -> Verdict {
    (Rule::UnknownChange, changed(&quote(key), old, new))
}

fn changed(what: &str, old: &Value, new: &Value) -> String {
    transition(what, shown(old), shown(new))
}

fn shown(value: &Value) -> Option<String> {
    (!value.is_null()).then(|| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}
