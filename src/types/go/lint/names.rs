//! JSON names that encoding/json gives to no field, because several want them.

use std::collections::{BTreeMap, BTreeSet};

use crate::crd::schema::Schema;
use crate::text::code;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;
use crate::types::go::comment::json_tag;
use crate::types::go::go_type::{GoType, Kind, Struct, is_exported};
use crate::types::go::program::Program;
use crate::types::go::structs::JsonTag;

/// A struct can embed itself through a pointer.
const DEEPEST: usize = 8;

/// Of the fields with one name, Go takes the one that is embedded least deep. If there are several, it takes none.
pub fn used_twice(program: &Program, structure: &Struct, schema: &Schema) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    let mut decided: BTreeSet<String> = BTreeSet::new();
    let mut level = Level::default();
    level.add(program, structure);
    for _ in 0..DEEPEST {
        let Level { by_name, embedded } = std::mem::take(&mut level);
        for (name, places) in by_name {
            if decided.insert(name.clone())
                && schema.properties.contains_key(name.as_str())
                && let [first, second, ..] = &places[..]
            {
                let message = format!("two fields have the JSON name `{name}`, so Go neither reads nor writes it");
                let finding = Diagnostic::of(code::JSON_NAME_TWICE, message).at(second.clone());
                findings.push(finding.related(first.clone(), "the other").help("rename or remove one of them"));
            }
        }
        for inner in embedded {
            if let Kind::Struct(inner) = program.underlying(inner.without_pointers()).kind {
                level.add(program, &inner);
            }
        }
    }
    findings
}

/// The fields at one depth of embedding.
#[derive(Default)]
struct Level {
    by_name: BTreeMap<String, Vec<Span>>,
    embedded: Vec<GoType>,
}

impl Level {
    fn add(&mut self, program: &Program, structure: &Struct) {
        for field in structure.fields() {
            let Some(tag) = json_tag(field.scope.declaration.file.text(field.spec.tag)).filter(|tag| tag != "-") else {
                continue;
            };
            match JsonTag::parse(&tag).name {
                "" if field.is_embedded() => self.embedded.push(field.go_type(program)),
                name if !name.is_empty() && is_exported(field.name()) => {
                    self.by_name.entry(name.to_owned()).or_default().push(field.span())
                }
                _ => {}
            }
        }
    }
}
