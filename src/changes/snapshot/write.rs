//! A CRD to snapshot text.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde_json::{Map, Value};

use super::{FIRST_FORMAT, FORMAT, HEADER, ONCE_STORED, VENDOR_PREFIX, is_word};
use crate::crd::Crd;
use crate::crd::canonical;
use crate::crd::schema::{Schema, SchemaPath, Type};
use crate::text::data::Text;

pub fn write(crd: &Crd) -> String {
    write_after(None, crd)
}

/// The snapshot that replaces `accepted`, and remembers which of its versions were ever stored.
pub fn write_after(accepted: Option<&Crd>, crd: &Crd) -> String {
    let was_stored = |name: &str| {
        let was_storage = |accepted: &Crd| accepted.versions().any(|old| old.name == name && old.is_storage());
        crd.lists_as_stored(name) || accepted.is_some_and(|old| old.lists_as_stored(name) || was_storage(old))
    };
    let others = crd.versions().filter(|version| !version.is_storage()).map(|version| version.name);
    let once_stored = others.filter(|name| was_stored(name)).collect();
    Writer { out: String::new(), with_hidden: true }.crd(crd, &once_stored)
}

/// Without the hidden fields and the versions' past, to set beside a manifest, which does not know them.
pub fn write_visible(crd: &Crd) -> String {
    Writer { out: String::new(), with_hidden: false }.crd(crd, &BTreeSet::new())
}

struct Writer {
    out: String,
    with_hidden: bool,
}

impl Writer {
    fn crd(mut self, crd: &Crd, once_stored: &BTreeSet<&str>) -> String {
        let outline = canonical::outline(crd);
        let spec = &outline["spec"];
        let format = if once_stored.is_empty() { FIRST_FORMAT } else { FORMAT };
        let _ = writeln!(self.out, "{HEADER}{format}");
        self.part(&format!("crd {}", word(crd.name())), spec, &["names", "conversion", "versions"]);
        for part in ["names", "conversion"] {
            if let Some(value) = spec.get(part) {
                self.part(part, value, &[]);
            }
        }
        if !once_stored.is_empty() {
            let names: Vec<String> = once_stored.iter().map(|name| word(name)).collect();
            let _ = writeln!(self.out, "{ONCE_STORED} {}", names.join(" "));
        }
        let mut versions = BTreeMap::new();
        for (version, entry) in crd.versions().zip(spec["versions"].as_array().into_iter().flatten()) {
            versions.entry(version.name).or_insert((entry, version.schema));
        }
        for (name, (entry, schema)) in versions {
            let name = word(name);
            self.part(&format!("\nversion {name}"), entry, &["name", "schema", "additionalPrinterColumns"]);
            for column in entry["additionalPrinterColumns"].as_array().into_iter().flatten() {
                self.part(&format!("column {name}"), column, &[]);
            }
            if let Some(schema) = schema {
                self.node(&name, &mut SchemaPath::default(), schema, false);
            }
        }
        self.out
    }

    /// One line for a part of the document, without the keys that are written `elsewhere`.
    fn part(&mut self, subject: &str, value: &Value, elsewhere: &[&str]) {
        self.out.push_str(subject);
        for (key, value) in value.as_object().into_iter().flatten() {
            if !elsewhere.contains(&key.as_str()) {
                self.setting(key, value);
            }
        }
        self.out.push('\n');
    }

    fn setting(&mut self, key: &str, value: &Value) {
        let _ = match value {
            Value::Bool(true) => write!(self.out, " {}", word(key)),
            _ => write!(self.out, " {}={value}", word(key)),
        };
    }

    /// The line of a schema node, and then those of its children.
    fn node(&mut self, version: &str, path: &mut SchemaPath, schema: &Schema, is_required: bool) {
        let _ = write!(self.out, "{version} {path} {}", schema.kind.map_or("any", Type::name));
        if is_required {
            self.out.push_str(" required");
        }
        // `[*]` means items below a list and values below anything else. The other one stays inline.
        let (element_keyword, element) = if schema.is(Type::Array) {
            ("items", schema.items.as_ref())
        } else {
            ("additionalProperties", schema.values())
        };
        let required: BTreeSet<&Text> = schema.required.iter().collect();
        // The keywords that crdforge does not know come last, and are written together as `other`.
        let mut keywords = schema.keywords();
        keywords.truncate(keywords.len() - schema.other.len());
        keywords.sort_by_key(|(name, _)| *name);
        for (name, data) in keywords {
            let has_own_place = matches!(name, "type" | "properties" | "required")
                || canonical::PROSE.contains(&name)
                || (name == element_keyword && element.is_some());
            if !has_own_place {
                self.setting(name.trim_start_matches(VENDOR_PREFIX), &canonical::keyword(name, data.into_value()));
            }
        }
        let undeclared = required.iter().filter(|name| !schema.properties.contains_key(**name));
        let undeclared: Vec<&str> = undeclared.map(|name| name.as_str()).collect();
        if !undeclared.is_empty() {
            self.setting("requires", &undeclared.into());
        }
        if !schema.other.is_empty() {
            let other: Map<_, _> = schema.other.iter().map(|(key, value)| (key.to_string(), value.clone())).collect();
            self.setting("other", &canonical::keyword("other", other.into()));
        }
        self.out.push('\n');

        // A hidden field has no schema, and the step to an element has no name.
        let mut children: BTreeMap<Option<&Text>, Option<&Schema>> = BTreeMap::new();
        if self.with_hidden {
            children.extend(schema.origin.hidden.iter().map(|hidden| (Some(&hidden.name), None)));
        }
        children.extend(schema.properties.iter().map(|(name, child)| (Some(name), Some(&**child))));
        if let Some(element) = element {
            children.insert(None, Some(element));
        }
        for (step, child) in children {
            path.push(step);
            match child {
                Some(child) => self.node(version, path, child, step.is_some_and(|name| required.contains(name))),
                None => self.out.push_str(&format!("{version} {path} hidden\n")),
            }
            path.pop();
        }
    }
}

fn word(text: &str) -> String {
    if is_word(text) { text.to_owned() } else { Value::from(text).to_string() }
}
