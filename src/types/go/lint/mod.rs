//! The lint rules that compare a finished schema with the Go source that it was made from.
//!
//! They walk the Go types and the schema side by side. So a field that the overrides hid or mended is not reported,
//! and generating pays nothing for them.

mod allow_lists;
mod constants;
mod encoding;
mod markers;
mod names;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use allow_lists::allow_lists;

use super::comment::json_tag;
use super::go_type::{GoType, Kind, Named, NamedKey, Struct, StructField};
use super::known::META;
use super::package::Declaration;
use super::program::Program;
use super::structs::JsonTag;
use super::syntax::Method;
use crate::crd::Crd;
use crate::crd::schema::{Rule, Schema, SchemaPath};
use crate::text::diagnostic::{Diagnostic, Diagnostics};
use crate::text::source::Span;
use crate::types::compat::Release;
use crate::types::marker::{Marker, Target};

/// The findings for each served version of `crd` that has a type in `program`.
pub fn lint(program: &Program, release: Release, crd: &Crd) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for (index, version) in crd.versions().enumerate().filter(|(_, version)| version.is_served()) {
        let Some(schema) = version.schema else { continue };
        let Some(declaration) = declaration_of(program, schema) else { continue };
        let site = Site { span: declaration.span(), is_own: declaration.package.is_own };
        let mut walk = Walk {
            program,
            release,
            crd,
            version: index,
            path: SchemaPath::default(),
            seen: FxHashSet::default(),
            immutable: None,
            findings: &mut findings,
        };
        walk.value(&Named::of(declaration).into_type(), schema, &site);
    }
    findings
}

fn declaration_of(program: &Program, root: &Schema) -> Option<Declaration> {
    let (import_path, name) = root.origin.type_name()?.rsplit_once('.')?;
    let mut packages = program.roots.iter().map(|root| &root.package);
    if let Some(package) = packages.clone().find(|package| package.import_path == import_path) {
        return program.declaration(package, name);
    }
    // A version may also come from a package that the given ones import.
    program.declaration(&packages.find_map(|from| program.import(from, import_path).ok())?, name)
}

struct Walk<'a> {
    program: &'a Program,
    release: Release,
    crd: &'a Crd,
    version: usize,
    path: SchemaPath,
    /// Schemas are shared, and a struct can inline itself through a pointer.
    /// A type is looked at once more below a rule of immutability.
    seen: FxHashSet<(NamedKey, *const Schema, bool)>,
    /// The rule `self == oldSelf` above the present value, until a finding has been made of it.
    immutable: Option<&'a Rule>,
    findings: &'a mut Vec<Diagnostic>,
}

/// The field that holds a value, which is where a finding about the value points.
struct Site {
    span: Span,
    /// A dependency's source cannot be edited, so it is held only to the rules whose breach loses or refuses data.
    is_own: bool,
}

/// A Go field that has a property of its own.
struct Property<'a> {
    field: &'a StructField<'a>,
    go_type: &'a GoType,
    tag: &'a JsonTag<'a>,
    markers: &'a [Marker],
    schema: &'a Schema,
    is_required: bool,
}

impl<'a> Walk<'a> {
    fn report(&mut self, finding: Option<Diagnostic>, site: &Site) {
        let placed = |finding: Diagnostic| finding.or_at(site.span.clone()).about(self.crd.name(), &self.path);
        self.findings.extend(finding.map(placed));
    }

    fn value(&mut self, go_type: &GoType, schema: &'a Schema, site: &Site) {
        let own_rule = schema.validations.iter().find(|rule| rule.is_immutability());
        let starts_here = self.immutable.is_none() && own_rule.is_some() && site.is_own;
        if starts_here {
            self.immutable = own_rule;
        }
        self.value_by_kind(go_type, schema, site);
        if starts_here {
            self.immutable = None;
        }
    }

    fn value_by_kind(&mut self, go_type: &GoType, schema: &'a Schema, site: &Site) {
        match &go_type.kind {
            Kind::Pointer(target) => self.value_by_kind(target, schema, site),
            Kind::Named(named) => self.named(named, go_type, schema, site),
            Kind::Struct(structure) => {
                for finding in names::used_twice(self.program, structure, schema) {
                    self.report(Some(finding), site);
                }
                self.fields(structure, schema);
            }
            Kind::Basic("uint32") if site.is_own => self.report(encoding::uint32(schema), site),
            Kind::Slice(item) if self.is_byte(item) => self.report(encoding::bytes(schema), site),
            Kind::Slice(element) | Kind::Array { item: element, .. } | Kind::Map { value: element, .. } => {
                if let Some(of_element) = schema.element() {
                    self.path.push(None);
                    self.value(element, of_element, site);
                    self.path.pop();
                }
            }
            _ => {}
        }
    }

    fn named(&mut self, named: &Named, go_type: &GoType, schema: &'a Schema, site: &Site) {
        if named.full_name() == format!("{META}.Duration") {
            // Only the controller writes a status.
            let is_users = !self.path.starts_with_field("status");
            return self.report(if site.is_own && is_users { encoding::duration(schema) } else { None }, site);
        }
        if !self.seen.insert((named.key(), schema, self.immutable.is_some())) {
            return;
        }
        if named.declaration.package.is_own {
            for finding in self
                .near_misses_on_type(&named.declaration, schema)
                .into_iter()
                .chain(self.constants_outside_enum(&named.declaration, schema))
            {
                self.report(Some(finding), site);
            }
        }
        if named.declaration.is_alias() {
            return self.value_by_kind(&self.program.definition(named), schema, site);
        }
        match named.full_name().as_str() {
            "encoding/json.RawMessage" => self.report(encoding::raw_message(schema), site),
            "encoding/json.Number" => self.report(encoding::number(schema), site),
            _ if self.encodes_itself(go_type) => {}
            _ => {
                // `type Raw json.RawMessage` has none of that type's methods, and is written as the bytes that it is.
                let definition = self.program.definition(named);
                let is_local = matches!(&definition.kind, Kind::Named(inner) if inner.declaration.package.is_own);
                self.value_by_kind(
                    &if is_local { definition } else { self.program.underlying(&definition) },
                    schema,
                    site,
                );
            }
        }
    }

    fn fields(&mut self, structure: &Struct, parent: &'a Schema) {
        for field in structure.fields() {
            let owner = &field.scope.declaration;
            let Some(tag) = json_tag(owner.file.text(field.spec.tag)).filter(|tag| tag != "-") else { continue };
            let tag = JsonTag::parse(&tag);
            let site = Site { span: field.span(), is_own: owner.package.is_own };
            // Their faults have been reported with the schema.
            let markers = owner.markers(field.spec.comments, Target::Field, self.release, &mut Diagnostics::default());
            // The package of a Schemaless field's type need not be there, and its schema is the user's word.
            if markers.iter().any(|marker| marker.is("kubebuilder:validation:Schemaless")) {
                continue;
            }
            if tag.is_inline() {
                let go_type = field.go_type(self.program);
                self.report(encoding::nested_by_go(self.program, &field, &go_type, &tag, parent), &site);
                self.value_by_kind(&go_type, parent, &site);
                continue;
            }
            // A property that comes from elsewhere was added by the overrides, or belongs to a field that shadows this.
            let is_ours = |schema: &&Arc<Schema>| schema.origin.span() == Some(field.span());
            let Some(schema) = parent.properties.get(tag.name).filter(is_ours) else { continue };
            let is_required = parent.required.iter().any(|name| name == tag.name);
            let go_type = &field.go_type(self.program);
            self.path.push(Some(&tag.name.into()));
            self.property(
                &Property { field: &field, go_type, tag: &tag, markers: &markers, schema, is_required },
                &site,
            );
            // A rule that parses the duration refuses what Go cannot read.
            let is_parsed = |rule: &Rule| rule.rule.contains(&format!("duration(self.{})", tag.name));
            if !parent.validations.iter().any(is_parsed) {
                self.value(go_type, schema, &site);
            }
            self.path.pop();
        }
    }

    fn property(&mut self, property: &Property, site: &Site) {
        if site.is_own {
            self.report(encoding::unexported(property), site);
            self.report(markers::discarded_enum(property), site);
            for finding in self.near_misses_on_field(property) {
                self.report(Some(finding), site);
            }
        }
        if !self.encodes_itself(property.go_type) {
            self.report(encoding::quoted(property), site);
            if let Some(rule) = self.immutable
                && let Some(finding) = encoding::zero_breaks_immutability(self.program, property, rule)
            {
                self.immutable = None;
                self.report(Some(finding), site);
            }
            if site.is_own {
                self.report(encoding::default_beats_zero(self.program, property), site);
            }
        }
    }

    /// Only running its method would tell what such a type writes.
    fn encodes_itself(&self, go_type: &GoType) -> bool {
        self.program.implements(go_type, Method::MarshalJson) || self.program.implements(go_type, Method::MarshalText)
    }

    /// As `newSliceEncoder` in encoding/json decides it.
    fn is_byte(&self, item: &GoType) -> bool {
        matches!(self.program.underlying(item).kind, Kind::Basic("byte" | "uint8")) && !self.encodes_itself(item)
    }
}
