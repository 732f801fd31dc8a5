//! Every change to a CRD's document. These setters keep a CRD whole:
//!
//! - its name is `PLURAL.GROUP`;
//! - one version is the storage version;
//! - its schemas line up with its versions.
//!
//! A CRD that was read may be broken or malformed already. A setter then replaces only what is in its way,
//! and leaves the rest for the API server's rules to report.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::schema::Schema;
use super::{API_VERSION, Crd, KIND, SCHEMA_KEY, STAMP, Section};

/// One of the two lists in `spec.names`.
#[derive(Clone, Copy)]
pub enum NameList {
    ShortNames,
    Categories,
}

/// The JSON paths from which `/scale` is served.
pub struct Scale<'a> {
    pub spec_replicas: &'a str,
    pub status_replicas: &'a str,
    pub label_selector: Option<&'a str>,
}

/// A column of `kubectl get`. Of the optional parts, an empty text or a zero stands for "none".
pub struct Column<'a> {
    pub name: &'a str,
    pub kind: &'a str,
    pub json_path: &'a str,
    pub description: Option<&'a str>,
    pub format: Option<&'a str>,
    pub priority: Option<i64>,
}

/// The whole CRD.
impl Crd {
    /// A namespaced CRD that has no versions yet.
    pub fn of_kind(group: &str, kind: &str, plural: &str) -> Crd {
        let names = json!({ "kind": kind, "listKind": format!("{kind}List"), "plural": plural, "singular": kind.to_lowercase() });
        let document = json!({
            "apiVersion": API_VERSION,
            "kind": KIND,
            "metadata": { "name": format!("{plural}.{group}") },
            "spec": { "group": group, "names": names, "scope": "Namespaced", "versions": [] },
        });
        Crd::new(document, Vec::new())
    }

    /// Sets the plural, and with it the CRD's name.
    pub fn set_plural(&mut self, plural: &str) {
        if plural != self.plural() {
            let name = format!("{plural}.{}", self.group());
            self.set(&["spec", "names"], "plural", plural);
            self.set(&["metadata"], "name", name);
        }
    }

    /// Like `set_plural`, but `name_in_source` goes on giving the name that the CRD had.
    pub fn rename(&mut self, plural: &str) {
        self.former_name = Some(self.name_in_source().to_owned());
        self.set_plural(plural);
    }

    pub fn set_singular(&mut self, singular: &str) {
        self.set(&["spec", "names"], "singular", singular);
    }

    /// An empty list is left out.
    pub fn set_names(&mut self, list: NameList, names: &[&str]) {
        let key = match list {
            NameList::ShortNames => "shortNames",
            NameList::Categories => "categories",
        };
        if names.is_empty() {
            map_at(&mut self.document, &["spec", "names"]).shift_remove(key);
        } else {
            self.set(&["spec", "names"], key, names);
        }
    }

    /// `Namespaced` or `Cluster`. Any other text is kept, as controller-gen keeps it.
    pub fn set_scope(&mut self, scope: &str) {
        self.set(&["spec"], "scope", scope);
    }

    pub fn set_metadata(&mut self, section: Section, key: &str, value: &str) {
        self.set(&["metadata", section.key()], key, value);
    }

    pub fn set_preserve_unknown_fields(&mut self, preserve: bool) {
        self.set(&["spec"], "preserveUnknownFields", preserve);
    }

    /// Records the release of controller-gen that this CRD matches.
    pub fn stamp(&mut self, release: &str) {
        // JSON output keeps the order of keys, and there the name follows what markers have put in `metadata`.
        let metadata = map_at(&mut self.document, &["metadata"]);
        if let Some(name) = metadata.shift_remove("name") {
            metadata.insert("name".to_owned(), name);
        }
        self.set_metadata(Section::Annotations, STAMP, release);
    }

    /// Older releases of controller-gen write this zero value of the Go type.
    pub fn add_null_creation_timestamp(&mut self) {
        self.set(&["metadata"], "creationTimestamp", Value::Null);
    }

    /// The oldest releases of controller-gen write this zero value too.
    pub fn add_empty_status(&mut self) {
        let status = json!({ "acceptedNames": { "kind": "", "plural": "" }, "conditions": [], "storedVersions": [] });
        self.set(&[], "status", status);
    }

    /// Removes the keys beside `spec` in which a template keeps its definitions.
    pub fn remove_definitions(&mut self) {
        map_at(&mut self.document, &[]).retain(|key, _| !Schema::DEFINITION_KEYS.contains(&key.as_str()));
    }

    fn set(&mut self, holder: &[&str], key: &str, value: impl Into<Value>) {
        map_at(&mut self.document, holder).insert(key.to_owned(), value.into());
    }
}

/// Its versions, each by its index in `spec.versions`.
impl Crd {
    /// Adds a version that is served and has no schema yet, and gives its index.
    pub fn add_version(&mut self, name: &str) -> usize {
        let entry = json!({ "name": name, "served": true, "storage": false });
        list_at(map_at(&mut self.document, &["spec"]), "versions").push(entry);
        self.schemas.push(None);
        self.schemas.len() - 1
    }

    /// Later versions move up by one, with their schemas and their places.
    pub fn remove_version(&mut self, version: usize) {
        list_at(map_at(&mut self.document, &["spec"]), "versions").remove(version);
        self.schemas.remove(version);
        self.places.retain_mut(|(pointer, _)| {
            let Some(rest) = pointer.strip_prefix("/spec/versions/") else { return true };
            let (index, below) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            let Ok(index) = index.parse::<usize>() else { return true };
            if index > version {
                *pointer = format!("/spec/versions/{}{below}", index - 1);
            }
            index != version
        });
    }

    /// Puts an entry of `spec.versions`, schema and all, last and in the place of the one at `old`.
    pub fn replace_version(&mut self, old: Option<usize>, entry: Option<Value>) {
        if let Some(old) = old {
            self.remove_version(old);
        }
        if let Some(entry) = entry {
            let mut alone = Crd::from_value(&json!({ "spec": { "versions": [entry] } }));
            list_at(map_at(&mut self.document, &["spec"]), "versions")
                .push(alone.document["spec"]["versions"][0].take());
            self.schemas.append(&mut alone.schemas);
        }
    }

    /// A version that is not among `names` goes last.
    pub fn order_versions(&mut self, names: &[Value]) {
        let entries = list_at(map_at(&mut self.document, &["spec"]), "versions");
        let mut versions: Vec<_> = entries.drain(..).zip(self.schemas.drain(..)).collect();
        versions.sort_by_key(|(entry, _)| names.iter().position(|name| *name == entry["name"]).unwrap_or(usize::MAX));
        (*entries, self.schemas) = versions.into_iter().unzip();
        self.places.retain(|(pointer, _)| !pointer.starts_with("/spec/versions/"));
    }

    /// `document` must have the versions that the CRD has.
    pub fn set_document(&mut self, document: Value) {
        self.document = document;
    }

    /// Sets or removes a key outside the schemas, by its JSON pointer. `None` if no map is there to hold it.
    pub fn set_at(&mut self, pointer: &str, value: Option<Value>) -> Option<()> {
        let (parent, key) = pointer.rsplit_once('/')?;
        let key = key.replace("~1", "/").replace("~0", "~");
        let map = self.document.pointer_mut(parent)?.as_object_mut()?;
        match value {
            Some(value) => map.insert(key, value),
            None => map.shift_remove(&key),
        };
        // A map of labels goes with its last entry.
        if map.is_empty() && parent.starts_with("/metadata/") {
            return self.set_at(parent, None);
        }
        Some(())
    }

    pub fn set_schema(&mut self, version: usize, schema: Arc<Schema>) {
        let entry = self.in_version(version, &[]);
        // A null holds the schema's place in the document.
        if entry.get("schema").and_then(|holder| holder.get(SCHEMA_KEY)) != Some(&Value::Null) {
            entry.insert("schema".to_owned(), json!({ SCHEMA_KEY: null }));
        }
        self.schemas[version] = Some(schema);
    }

    /// Changes the schema of a version that has one, and nothing beside it.
    pub fn replace_schema(&mut self, version: usize, schema: Arc<Schema>) {
        if let Some(slot) = &mut self.schemas[version] {
            *slot = schema;
        }
    }

    /// The schema of each version that has one.
    pub fn schemas_mut(&mut self) -> impl Iterator<Item = &mut Arc<Schema>> {
        self.schemas.iter_mut().flatten()
    }

    /// Makes this the storage version, in place of any other.
    pub fn set_storage_version(&mut self, version: usize) {
        for other in 0..self.schemas.len() {
            if let Some(storage) = self.in_version(other, &[]).get_mut("storage") {
                *storage = false.into();
            }
        }
        self.claim_storage(version);
    }

    /// Makes this a storage version even if there is one. That is for Go source alone: where it marks two,
    /// controller-gen writes both, and the user must hear that the API server refuses that.
    pub fn claim_storage(&mut self, version: usize) {
        self.in_version(version, &[]).insert("storage".to_owned(), true.into());
    }

    pub fn stop_serving(&mut self, version: usize) {
        self.in_version(version, &[]).insert("served".to_owned(), false.into());
    }

    /// Without a `warning`, the version keeps the one that it has.
    pub fn deprecate(&mut self, version: usize, warning: Option<&str>) {
        let entry = self.in_version(version, &[]);
        entry.insert("deprecated".to_owned(), true.into());
        if let Some(warning) = warning {
            entry.insert("deprecationWarning".to_owned(), warning.into());
        }
    }

    pub fn serve_status(&mut self, version: usize) {
        self.in_version(version, &["subresources", "status"]);
    }

    pub fn serve_scale(&mut self, version: usize, scale: &Scale) {
        let mut paths = json!({ "specReplicasPath": scale.spec_replicas, "statusReplicasPath": scale.status_replicas });
        if let Some(path) = scale.label_selector {
            paths["labelSelectorPath"] = path.into();
        }
        self.in_version(version, &["subresources"]).insert("scale".to_owned(), paths);
    }

    /// Gives the version `subresources: {}` if it has none.
    pub fn add_empty_subresources(&mut self, version: usize) {
        self.in_version(version, &["subresources"]);
    }

    /// Adds a column after the others, even if one is just like it.
    pub fn add_column(&mut self, version: usize, column: &Column) {
        let mut entry = Map::new();
        column.write_into(&mut entry);
        list_at(self.in_version(version, &[]), "additionalPrinterColumns").push(entry.into());
    }

    /// Changes the column that has this name and path, which keeps the parts that `column` omits.
    /// If there is none, adds it.
    pub fn set_column(&mut self, version: usize, column: &Column) {
        let columns = list_at(self.in_version(version, &[]), "additionalPrinterColumns");
        let is_same = |known: &&mut Value| known["name"] == column.name && known["jsonPath"] == column.json_path;
        match columns.iter_mut().find(is_same) {
            Some(known) => column.write_into(map_at(known, &[])),
            None => self.add_column(version, column),
        }
    }

    pub fn add_selectable_field(&mut self, version: usize, json_path: &str) {
        list_at(self.in_version(version, &[]), "selectableFields").push(json!({ "jsonPath": json_path }));
    }

    fn in_version(&mut self, version: usize, keys: &[&str]) -> &mut Map<String, Value> {
        map_at(&mut self.document["spec"]["versions"][version], keys)
    }
}

impl Column<'_> {
    fn write_into(&self, entry: &mut Map<String, Value>) {
        entry.insert("name".to_owned(), self.name.into());
        entry.insert("type".to_owned(), self.kind.into());
        entry.insert("jsonPath".to_owned(), self.json_path.into());
        let optional_parts = [
            ("description", self.description.map(Value::from)),
            ("format", self.format.map(Value::from)),
            ("priority", self.priority.map(Value::from)),
        ];
        for (key, value) in optional_parts {
            let Some(value) = value else { continue };
            if value == "" || value == 0 {
                entry.shift_remove(key);
            } else {
                entry.insert(key.to_owned(), value);
            }
        }
    }
}

/// The map at a path of keys. Whatever is missing along the way, or is no map, becomes an empty one.
fn map_at<'a>(value: &'a mut Value, keys: &[&str]) -> &'a mut Map<String, Value> {
    match value {
        Value::Object(map) => match keys {
            [] => map,
            [key, rest @ ..] => map_at(map.entry(*key).or_insert(Value::Null), rest),
        },
        other => {
            *other = json!({});
            map_at(other, keys)
        }
    }
}

/// The list under a key. If it is missing, or is no list, it becomes an empty one.
fn list_at<'a>(map: &'a mut Map<String, Value>, key: &str) -> &'a mut Vec<Value> {
    let slot = map.entry(key).or_insert(Value::Null);
    if !slot.is_array() {
        *slot = json!([]);
    }
    slot.as_array_mut().expect("it was just made a list")
}
