//! The places at which a file may keep a CRD otherwise than its source gives it.
//!
//! Each is as small as it can be, so that every other change flows into the file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{Difference, Subject};
use crate::crd::schema::{Schema, SchemaPath};
use crate::crd::{Crd, SCHEMA_KEY, STAMP, Section};
use crate::outputs::copy::follow::reads_as;
use crate::text::diagnostic::Diagnostics;

/// The place of a CRD that an output does without.
pub const WRITTEN: &str = "written";
/// As the name of a CRD: all that a copy does not have, so that it takes no new kind.
pub const ANY_OTHER: &str = "*";
/// Stands for a field's name among its parent's `required`, as if that were a keyword of the field.
const IS_REQUIRED: &str = "isRequired";
/// The value of a field that is required although it has no schema.
const ONLY_REQUIRED: &str = "required only";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// A JSON pointer outside the schemas, with each version under its name: `/spec/versions/v1/served`.
    Document(String),
    /// `/spec/versions`: the names of the versions, in order.
    VersionOrder,
    /// `v1 .spec.size maximum`, or the whole field if there is no keyword.
    Schema { version: String, path: SchemaPath, keyword: Option<String> },
}

/// Gives a CRD the differences that its output keeps. Returns whether there is one.
pub fn apply(kept: &Subject, crd: &mut Crd, diagnostics: &mut Diagnostics) -> bool {
    let mut entries = Vec::new();
    for (text, entry) in kept.entries() {
        let Some(place) = Place::parse(text) else { continue };
        let (of_source, in_file) = (place.value_in(crd), entry.difference.kept.as_ref());
        if of_source.as_ref() != in_file {
            entries.push((place, text, of_source, &entry.difference));
        }
    }

    // A whole `required` has the last word over its fields, and the order of the versions over one that is added.
    entries.sort_by(|left, right| right.0.cmp(&left.0));
    entries.sort_by_key(|(place, ..)| *place == Place::VersionOrder);
    let mut is_changed = false;
    for (place, text, of_source, difference) in entries {
        let is_set = place.set(crd, difference.kept.clone()).is_some();
        // A keyword that was added to a field goes when the field does, and its line is then reported as unused.
        if is_set || difference.source.is_some() {
            kept.keeps(text, of_source.as_ref(), difference.kept.as_ref(), diagnostics);
        }
        is_changed |= is_set;
    }
    is_changed
}

/// Where a file's CRD differs from its source's. What the file has of its own is no difference: more labels and
/// annotations, a conversion webhook, and the white space of descriptions.
pub fn places_that_differ(source: &Crd, in_file: &Crd) -> Vec<Place> {
    let mut pointers = Vec::new();
    for section in [Section::Labels, Section::Annotations] {
        for key in keys_of([&source.document()["metadata"][section.key()]]) {
            if key != STAMP || in_file.metadata(section, STAMP).is_some() {
                pointers.push(format!("/metadata/{}/{}", section.key(), key.replace('~', "~0").replace('/', "~1")));
            }
        }
    }
    let specs = [source, in_file].map(|crd| &crd.document()["spec"]);
    for key in keys_of(specs) {
        match key {
            "names" => pointers.extend(keys_of(specs.map(|it| &it[key])).iter().map(|it| format!("/spec/names/{it}"))),
            "versions" => {}
            "conversion" if specs[0].get(key).is_none() => {}
            _ => pointers.push(format!("/spec/{key}")),
        }
    }

    let mut places = Vec::new();
    let names = [source, in_file].map(|crd| Vec::from_iter(crd.versions().map(|version| version.name)));
    for name in BTreeSet::from_iter(names.concat()) {
        let [ours, theirs] = [source, in_file].map(|crd| crd.versions().find(|version| version.name == name));
        match ours.zip(theirs).and_then(|(ours, theirs)| Some((ours.entry, ours.schema?, theirs.entry, theirs.schema?)))
        {
            Some((our_entry, our_schema, their_entry, their_schema)) => {
                pointers
                    .extend(keys_of([our_entry, their_entry]).iter().map(|it| format!("/spec/versions/{name}/{it}")));
                compare(name, &mut SchemaPath::default(), our_schema, their_schema, &mut places);
            }
            None => pointers.push(format!("/spec/versions/{name}")),
        }
    }
    // A version that only the file has goes last, unless the order is kept too.
    let mut expected = names[0].clone();
    expected.retain(|name| names[1].contains(name));
    if !names[1].starts_with(&expected) || !names[1][expected.len()..].iter().rev().is_sorted() {
        places.push(Place::VersionOrder);
    }
    let outside = pointers.into_iter().map(Place::Document);
    places.extend(outside.filter(|place| place.value_in(source) != place.value_in(in_file)));
    places
}

fn keys_of<const N: usize>(maps: [&Value; N]) -> BTreeSet<&str> {
    maps.into_iter().filter_map(Value::as_object).flat_map(Map::keys).map(String::as_str).collect()
}

fn compare(version: &str, path: &mut SchemaPath, ours: &Schema, theirs: &Schema, places: &mut Vec<Place>) {
    if ours == theirs {
        return;
    }
    let place = |path: &SchemaPath, keyword: Option<&str>| Place::Schema {
        version: version.to_owned(),
        path: path.clone(),
        keyword: keyword.map(str::to_owned),
    };
    let mut settled = Vec::new();

    // An object that has lost all its fields is one difference, and takes no new field either.
    if ours.properties.len() < 2 || !theirs.properties.is_empty() {
        let mut expected = Schema { required: ours.required.clone(), ..Schema::default() };
        let mut of_requirements = Vec::new();
        for name in BTreeSet::from_iter(ours.properties.keys().chain(theirs.properties.keys())).into_iter().rev() {
            path.push(Some(name));
            match (ours.properties.get(name), theirs.properties.get(name)) {
                (Some(our_field), Some(their_field)) => {
                    compare(version, path, our_field, their_field, places);
                    if ours.required.contains(name) != theirs.required.contains(name) {
                        of_requirements.push(place(path, Some(IS_REQUIRED)));
                    }
                }
                _ => places.push(place(path, None)),
            }
            path.pop();
            set_required(&mut expected, name, theirs.required.contains(name));
        }
        settled.push("properties");
        if expected.required == theirs.required {
            settled.push("required");
            places.extend(of_requirements);
        }
    }

    if let Some((our_element, their_element)) = ours.facing_elements(theirs) {
        path.push(None);
        compare(version, path, our_element, their_element, places);
        path.pop();
        settled.push(if ours.items.is_some() { "items" } else { "additionalProperties" });
    }
    if ours.description.as_ref().zip(theirs.description.as_ref()).is_some_and(|(left, right)| reads_as(left, right)) {
        settled.push("description");
    }

    let [our_values, their_values] = [ours, theirs].map(|schema| {
        let open = schema.keywords().into_iter().filter(|(keyword, _)| !settled.contains(keyword));
        BTreeMap::from_iter(open.map(|(keyword, data)| (keyword, data.into_value())))
    });
    for keyword in BTreeSet::from_iter(our_values.keys().chain(their_values.keys())) {
        if our_values.get(keyword) != their_values.get(keyword) {
            places.push(place(path, Some(keyword)));
        }
    }
}

fn set_required(parent: &mut Schema, name: &crate::text::data::Text, is_required: bool) {
    if is_required {
        parent.require(name);
    } else {
        parent.required.retain(|other| other != name);
    }
}

impl Place {
    fn parse(text: &str) -> Option<Place> {
        if text == "/spec/versions" {
            return Some(Place::VersionOrder);
        }
        if text.starts_with("/spec/") || text.starts_with("/metadata/") {
            return Some(Place::Document(text.to_owned()));
        }
        let (version, rest) = text.split_once(' ')?;
        let (path, keyword) = match rest.rsplit_once(' ') {
            // A space may also stand within the quotes of a field's name.
            Some((path, keyword)) if !keyword.contains('"') => (path, Some(keyword.to_owned())),
            _ => (rest, None),
        };
        Some(Place::Schema { version: version.to_owned(), path: SchemaPath::parse(path)?, keyword })
    }

    /// Whether a file's value here can make the server prune or refuse more than the source's does.
    pub fn can_harm(&self, difference: &Difference) -> bool {
        const LOOSENING: [&str; 6] = [
            "properties",
            "items",
            "additionalProperties",
            "nullable",
            "default",
            "x-kubernetes-preserve-unknown-fields",
        ];
        match self {
            Place::Schema { keyword: Some(keyword), .. } if keyword == "description" => false,
            Place::Schema { keyword: Some(keyword), .. } => {
                difference.kept.is_some() || LOOSENING.contains(&keyword.as_str())
            }
            Place::Document(pointer) => {
                difference.source.is_some() && !pointer.starts_with("/metadata") && !pointer.ends_with("Columns")
            }
            Place::Schema { .. } => true,
            Place::VersionOrder => false,
        }
    }

    pub fn difference(&self, source: &Crd, in_file: &Crd) -> Difference {
        Difference::new(self.value_in(source).as_ref(), self.value_in(in_file))
    }

    fn value_in(&self, crd: &Crd) -> Option<Value> {
        match self {
            Place::VersionOrder => Some(crd.versions().map(|version| version.name).collect()),
            Place::Document(pointer) => {
                let Some((name, key)) = split_version(pointer) else { return crd.document().pointer(pointer).cloned() };
                let version = crd.versions().find(|version| version.name == name)?;
                if let Some(key) = key {
                    return version.entry.get(key).cloned();
                }
                let mut entry = version.entry.clone();
                if let Some(schema) = version.schema {
                    entry["schema"][SCHEMA_KEY] = schema.to_value();
                }
                Some(entry)
            }
            Place::Schema { version, path, keyword } => {
                let mut node: &Schema = crd.versions().find(|it| it.name == version)?.schema?;
                let mut is_required = false;
                for (index, step) in path.0.iter().enumerate() {
                    is_required = step.field().is_some_and(|name| node.required.contains(name));
                    let Some(child) = node.child(step) else {
                        let is_the_field = keyword.is_none() && index + 1 == path.0.len();
                        return (is_the_field && is_required).then(|| ONLY_REQUIRED.into());
                    };
                    node = child;
                }
                match keyword.as_deref() {
                    Some(IS_REQUIRED) => Some(is_required.into()),
                    Some(wanted) => Some(node.keywords().into_iter().find(|(it, _)| *it == wanted)?.1.into_value()),
                    None => {
                        let mut field = node.to_value();
                        if is_required {
                            field[IS_REQUIRED] = true.into();
                        }
                        Some(field)
                    }
                }
            }
        }
    }

    /// `None` if the CRD lacks what the place lies in.
    fn set(&self, crd: &mut Crd, value: Option<Value>) -> Option<()> {
        let index_of = |crd: &Crd, name: &str| crd.versions().position(|version| version.name == name);
        match self {
            Place::VersionOrder => crd.order_versions(value?.as_array()?),
            Place::Document(pointer) => match split_version(pointer) {
                None => crd.set_at(pointer, value)?,
                Some((name, Some(key))) => {
                    crd.set_at(&format!("/spec/versions/{}/{key}", index_of(crd, name)?), value)?
                }
                Some((name, None)) => crd.replace_version(index_of(crd, name), value),
            },
            Place::Schema { version, path, keyword } => {
                let index = index_of(crd, version)?;
                set_in_schema(crd.schemas[index].as_mut()?, path, keyword.as_deref(), value)?;
            }
        }
        Some(())
    }
}

fn set_in_schema(root: &mut Arc<Schema>, path: &SchemaPath, keyword: Option<&str>, value: Option<Value>) -> Option<()> {
    // A field's presence, and whether it is required, stand in its parent.
    let is_in_parent = keyword.is_none_or(|keyword| keyword == IS_REQUIRED);
    let mut node = Arc::make_mut(root);
    for step in &path.0[..path.0.len().checked_sub(usize::from(is_in_parent))?] {
        node = Arc::make_mut(node.child_mut(step)?);
    }
    if let Some(keyword) = keyword
        && !is_in_parent
    {
        node.copy_keyword(keyword, &Schema::from_value(&value.map_or(json!({}), |value| json!({ keyword: value })))?);
        return Some(());
    }

    let name = path.0.last()?.field()?;
    let is_required = match value {
        Some(is_required) if keyword.is_some() => node.properties.get(name).and(is_required.as_bool())?,
        Some(mut field) if field != ONLY_REQUIRED => {
            let is_required = field.as_object_mut()?.remove(IS_REQUIRED).is_some();
            node.properties.insert(name.clone(), Arc::new(Schema::from_value(&field)?));
            is_required
        }
        absent => {
            node.properties.remove(name);
            absent.is_some()
        }
    };
    set_required(node, name, is_required);
    Some(())
}

/// The name of the version that a pointer leads into, and the key below that.
fn split_version(pointer: &str) -> Option<(&str, Option<&str>)> {
    let rest = pointer.strip_prefix("/spec/versions/")?;
    Some(rest.split_once('/').map_or((rest, None), |(name, key)| (name, Some(key))))
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Document(pointer) => formatter.write_str(pointer),
            Place::VersionOrder => formatter.write_str("/spec/versions"),
            Place::Schema { version, path, keyword: None } => write!(formatter, "{version} {path}"),
            Place::Schema { version, path, keyword: Some(keyword) } => write!(formatter, "{version} {path} {keyword}"),
        }
    }
}
