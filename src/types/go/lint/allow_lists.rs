//! Go code that lets a field through which a mask hides.
//!
//! A project may keep the allow-list of its masks a second time, as functions that copy the allowed fields of a type into
//! a new value. If the two disagree, the server prunes the field before that code ever sees it.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::crd::Crd;
use crate::crd::schema::{Member, NamedType, Schema, SchemaPath};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;
use crate::types::go::package::Package;
use crate::types::go::program::Program;
use crate::types::go::scan::{FieldCopy, field_copies};
use crate::types::go::syntax::File;

/// What becomes of each field of the types in some CRDs, by the type's full name and the field's Go name.
#[derive(Default)]
struct Fates<'a> {
    of_fields: BTreeMap<(&'a str, &'a str), Fate<'a>>,
    seen: FxHashSet<*const Schema>,
}

enum Fate<'a> {
    /// In at least one place, where the code may be meant to find it.
    Kept,
    /// Everywhere. This is the first place.
    Removed { line: Span, crd: &'a Crd, path: SchemaPath },
}

/// `crds` are all that are built from `program`.
pub fn allow_lists(program: &Program, crds: &[&Crd]) -> Vec<Diagnostic> {
    let mut fates = Fates::default();
    for crd in crds {
        for root in crd.schemas() {
            fates.visit(crd, root, &mut SchemaPath::default());
        }
    }
    fates.of_fields.retain(|_, fate| matches!(fate, Fate::Removed { .. }));
    let masked: FxHashSet<&str> = fates.of_fields.keys().filter_map(|(name, _)| name.rsplit('.').next()).collect();

    let mut findings = Vec::new();
    for package in program.roots.iter().map(|root| &root.package).filter(|package| package.is_own) {
        for file in package.files.iter().filter(|file| masked.iter().any(|name| file.source.text.contains(name))) {
            // The file has been scanned before, so it has no error.
            let copies = field_copies(file).unwrap_or_default();
            for copy in copies.iter().filter(|copy| masked.contains(file.text(copy.type_name))) {
                findings.extend(fates.finding(&full_name(program, package, file, copy), file, copy));
            }
        }
    }
    findings
}

fn full_name(program: &Program, package: &Package, file: &File, copy: &FieldCopy) -> String {
    let qualifier = file.text(copy.qualifier);
    let import = file.imports.iter().find(|import| match file.text(import.alias) {
        _ if qualifier.is_empty() => false,
        "" => program.is_imported_as(package, file.text(import.path), qualifier),
        alias => alias == qualifier,
    });
    let path = match import {
        Some(import) => file.text(import.path),
        None if qualifier.is_empty() => &package.import_path,
        None => "",
    };
    format!("{path}.{}", file.text(copy.type_name))
}

impl<'a> Fates<'a> {
    fn visit(&mut self, crd: &'a Crd, schema: &'a Arc<Schema>, path: &mut SchemaPath) {
        if !self.seen.insert(Arc::as_ptr(schema)) {
            return;
        }
        for part in schema.origin.named.as_deref().map(NamedType::parts).unwrap_or_default() {
            // Go code names a promoted field as one of the struct's own.
            for member in part.parts().into_iter().flat_map(NamedType::fields) {
                self.add((&part.name, member.go_name()), fate_of(member, schema, crd, path));
            }
        }
        for (name, child) in schema.children() {
            path.push(name);
            self.visit(crd, child, path);
            path.pop();
        }
    }

    fn add(&mut self, key: (&'a str, &'a str), fate: Fate<'a>) {
        if matches!(fate, Fate::Kept) || !self.of_fields.contains_key(&key) {
            self.of_fields.insert(key, fate);
        }
    }

    fn finding(&self, type_name: &str, file: &File, copy: &FieldCopy) -> Option<Diagnostic> {
        let field = file.text(copy.field);
        let Some(Fate::Removed { line, crd, path }) = self.of_fields.get(&(type_name, field)) else { return None };
        let (function, short_name) = (file.text(copy.function), file.text(copy.type_name));
        let message = format!("{function} lets {short_name}.{field} through, but no resource can have that field");
        let finding = Diagnostic::of(code::GO_ALLOWS_HIDDEN_FIELD, message)
            .at(file.span(copy.field))
            .related(line.clone(), "this takes it out of the schema")
            .help("keep the field in the overrides, or stop copying it");
        Some(finding.about(crd.name(), path))
    }
}

/// An inlined struct is removed if all its fields are.
fn fate_of<'a>(member: &Member, object: &Schema, crd: &'a Crd, path: &SchemaPath) -> Fate<'a> {
    let removing_line = |name: &Text| match object.properties.get(name) {
        Some(field) if field.is_forbidden() => field.origin.span(),
        None if !object.preserves_unknown_fields() => {
            object.origin.find_hidden(name).filter(|hidden| hidden.gate.is_none()).map(|hidden| hidden.by.clone())
        }
        _ => None,
    };
    let names = member.json_names();
    let lines: Option<Vec<Span>> = names.iter().map(|name| removing_line(name)).collect();
    match lines.and_then(|lines| lines.into_iter().next()) {
        Some(line) => Fate::Removed { line, crd, path: path.join(Some(names[0])) },
        None => Fate::Kept,
    }
}
