//! An entry of `spec.versions`, without its schema.

use super::changed_key::{ChangedKey, Members, differences};
use crate::changes::diff::view::{self, VersionView};
use crate::changes::model::rule::Rule;
use crate::changes::model::ruling::{Lead, Ruling};
use crate::changes::model::wording::quote;
use crate::changes::prover::Known;
use crate::crd::node::Node;
use crate::crd::schema::{SchemaPath, Step, Type};

const SELECTABLE_FIELDS: Members =
    Members { noun: "selectable field", removed: Rule::SelectableFieldRemoved, added: Rule::SelectableFieldAdded };
const COLUMNS: Members = Members { noun: "printer column", removed: Rule::ColumnsChanged, added: Rule::ColumnsChanged };

pub fn version_removed(old: &VersionView) -> Ruling {
    if old.is_stored {
        let message = "version removed; the server refuses that until the resources are migrated to another storage version, \
                       and this one has left status.storedVersions";
        Ruling::new(Rule::VersionRemoved, message)
    } else if old.is_served {
        let message = "version removed while it was served; a cluster that once stored it must first migrate its resources, \
                       and take it out of status.storedVersions";
        Ruling::new(Rule::VersionRemoved, message)
    } else {
        let message = "unserved version removed; first migrate the resources that were written in it, so that neither \
                       status.storedVersions nor any managedFields name it";
        Ruling::new(Rule::UnusedVersionRemoved, message)
    }
}

pub fn version(old: &VersionView, new: &VersionView) -> Vec<Ruling> {
    let mut rulings = Vec::new();
    for entry in differences(old.entry, new.entry) {
        for ruling in key(entry, old.root) {
            rulings.push(ruling.at(new.span_of(entry.key)));
        }
    }
    rulings
}

/// What `new`, which kubectl now uses, lacks of what `old` offered.
pub fn preferred_version(old: &VersionView, new: &VersionView) -> Vec<Ruling> {
    let mut rulings = version(old, new);
    rulings.retain(|ruling| matches!(ruling.rule, Rule::SubresourceRemoved | Rule::SelectableFieldRemoved));
    let reworded = |ruling: Ruling| {
        let what = ruling.message.trim_end_matches(" removed");
        let message = format!("kubectl now uses this version in place of {}, and it has no {what}", quote(old.name));
        ruling.standing_for(Rule::PreferredVersionLacks, message)
    };
    rulings.into_iter().map(reworded).collect()
}

/// One key of the version. `root` is the old schema.
fn key(entry: ChangedKey, root: Node) -> Vec<Ruling> {
    let one = |rule, message: &str| vec![Ruling::new(rule, message)];
    match entry.key {
        "name" | "storage" | "schema" => Vec::new(),
        "served" if *entry.new == true => one(Rule::VersionServed, "now served"),
        "served" => one(Rule::VersionUnserved, "no longer served"),
        "deprecated" if *entry.new == true => one(Rule::DeprecationChanged, "now deprecated"),
        "deprecated" => one(Rule::DeprecationChanged, "no longer deprecated"),
        "deprecationWarning" => one(Rule::DescriptionChanged, "deprecation warning changed"),
        "additionalPrinterColumns" => vec![columns(entry)],
        "selectableFields" => entry.members(&SELECTABLE_FIELDS, |field| &field["jsonPath"]),
        "subresources" => entry.inner().into_iter().flat_map(|entry| subresource(entry, root)).collect(),
        _ => vec![entry.unknown()],
    }
}

fn columns(entry: ChangedKey) -> Ruling {
    let named = entry.members(&COLUMNS, |column| &column["name"]);
    if named.is_empty() {
        return Ruling::new(Rule::ColumnsChanged, "printer columns changed");
    }
    let messages: Vec<String> = named.into_iter().map(|ruling| ruling.message).collect();
    Ruling::new(Rule::ColumnsChanged, messages.join("; "))
}

fn subresource(entry: ChangedKey, root: Node) -> Vec<Ruling> {
    match entry.key {
        "status" | "scale" if entry.new.is_null() => {
            vec![entry.ruling(Rule::SubresourceRemoved, format!("/{} removed", entry.key))]
        }
        "status" if entry.old.is_null() => vec![status_added(root)],
        "scale" => scale(entry, root),
        _ => vec![entry.unknown()],
    }
}

fn status_added(root: Node) -> Ruling {
    let ruling = match root.field("status").kept() {
        Some(_) => Ruling::new(Rule::StatusAdded, "/status added; writes to the resource itself now ignore the status"),
        None => Ruling::new(Rule::SubresourceAdded, "/status added"),
    };
    ruling.with_path(SchemaPath::parse(".status"))
}

fn scale(entry: ChangedKey, root: Node) -> Vec<Ruling> {
    let mut rulings: Vec<Ruling> = entry.inner().into_iter().filter_map(|path| scale_path(path, root)).collect();
    if rulings.is_empty() {
        let message = if entry.old.is_null() { "/scale added" } else { "/scale gained a label selector" };
        rulings.push(Ruling::new(Rule::SubresourceAdded, message));
    }
    rulings
}

/// The server checks the fields that `/scale` names on every write, whatever the schema allows.
/// `None` if the path is new and no resource that worked fails that check.
fn scale_path(entry: ChangedKey, root: Node) -> Option<Ruling> {
    let (None, Some(written)) = (entry.old.as_str(), entry.new.as_str()) else {
        return Some(entry.ruling(Rule::ScaleChanged, entry.transition(&format!("/scale's {}", quote(entry.key)))));
    };
    let path = view::scale_path(written);
    let mut field = root;
    for (depth, name) in path.0.iter().filter_map(Step::field).enumerate() {
        if depth > 0 && !Known::of(field.schema).is_only(Type::Object) {
            let lead = Lead::new(Rule::ScaleAdded, SchemaPath(path.0[..depth].to_vec()));
            let message = format!("/scale needs {} to be an object", quote(&lead.path));
            return Some(entry.ruling(Rule::ScaleAdded, message).with_path(path).with_lead(lead));
        }
        field = field.field(name).kept()?;
    }
    let known = Known::of(field.schema);
    let demand = match entry.key {
        "labelSelectorPath" if known.is_only(Type::String) && !field.keeps_null() => return None,
        "labelSelectorPath" => "a string",
        _ if known.is_only(Type::Integer) && known.is_within(0.0, i32::MAX.into()) && !field.keeps_null() => {
            return None;
        }
        _ => "an integer from 0 to 2147483647",
    };
    Some(entry.ruling(Rule::ScaleAdded, format!("/scale needs this field to be {demand}")).with_path(path))
}
