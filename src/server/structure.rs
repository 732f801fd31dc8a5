//! One walk over a CRD's schemas, which knows where each stands and so which of `schema_rules` apply to it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::coerce::Position;
use super::fault::{SchemaFault, SchemaFaults};
use super::go_type::UnknownFields;
use super::wording::with_edits;
use super::{defaults, keywords, metadata, schema_rules, topology};
use crate::crd::schema::Step;
use crate::crd::schema::{Schema, SchemaPath};
use crate::crd::{Kubernetes, Version};
use crate::text::code;
use crate::text::data::Text;
use crate::text::diagnostic::Diagnostic;

/// All that the verdict on a schema depends on, other than the schema and the server.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Context {
    unknown_keywords: UnknownFields,
    /// The server does not check defaults below `additionalProperties`.
    in_map_values: bool,
    /// Within `allOf`, `anyOf`, `oneOf` or `not`.
    in_branch: bool,
    /// This is one of the two branches that spell out an integer or a string.
    may_have_type: bool,
    /// Within `apiVersion`, `kind` or `metadata` of a resource, this is the length of that resource's path.
    in_implicit_of: Option<usize>,
    /// Within a map in `metadata`, or anywhere in the root's `apiVersion`, `kind` and `metadata`.
    forbids_defaults: bool,
}

/// Remembers the shared schemas that it has seen, so each is judged once for all versions of a CRD.
pub struct Walk<'a> {
    server: Kubernetes,
    seen: FxHashSet<(*const Schema, Context)>,
    /// The schemas from the root down to the current one.
    ancestors: Vec<&'a Schema>,
    /// The steps between those schemas. A branch takes no step.
    path: Vec<Option<&'a Text>>,
    found: Vec<(SchemaPath, SchemaFault)>,
}

impl<'a> Walk<'a> {
    pub fn new(server: Kubernetes) -> Walk<'a> {
        Walk { server, seen: FxHashSet::default(), ancestors: Vec::new(), path: Vec::new(), found: Vec::new() }
    }

    /// As validateCustomResourceDefinitionValidation and ValidateStructural in apiextensions-apiserver, less CEL.
    pub fn version(&mut self, root: &'a Schema, version: &Version) -> Vec<(SchemaPath, SchemaFault)> {
        self.ancestors = vec![root];
        self.report(schema_rules::root_faults(root, version));
        if let Some((name, schema)) = root.properties.get_key_value("metadata") {
            self.path.push(Some(name));
            self.ancestors.push(schema);
            self.report(schema_rules::root_metadata_faults(schema, self.server));
            self.path.pop();
        }
        self.ancestors.clear();
        self.visit(root, Context::default());
        std::mem::take(&mut self.found)
    }

    /// Gives faults the current path, and the place of the nearest schema that has one.
    fn report(&mut self, faults: SchemaFaults) {
        for mut fault in faults {
            if let Some(current) = self.ancestors.last() {
                fault.diagnostic = with_edits(fault.diagnostic, current);
            }
            let place = self.ancestors.iter().rev().find_map(|schema| schema.origin.span());
            fault.diagnostic = fault.diagnostic.or_at(place);
            let path = SchemaPath(self.path.iter().map(|name| Step::to(*name)).collect());
            self.found.push((path, fault));
        }
    }

    fn visit_once(&mut self, schema: &'a Arc<Schema>, context: Context) {
        // A schema with a single owner is reached by one path. Within metadata the verdict depends on the whole path.
        let can_repeat = Arc::strong_count(schema) > 1 && context.in_implicit_of.is_none();
        if !can_repeat || self.seen.insert((Arc::as_ptr(schema), context)) {
            self.visit(schema, context);
        }
    }

    fn step(&mut self, name: Option<&'a Text>, schema: &'a Arc<Schema>, context: Context) {
        self.path.push(name);
        self.visit_once(schema, context);
        self.path.pop();
    }

    fn visit(&mut self, schema: &'a Schema, context: Context) {
        let position = if self.ancestors.is_empty() { Position::Root } else { Position::Nested };
        self.ancestors.push(schema);
        let faults = self.judge(schema, context, position);
        self.report(faults);

        let context = Context { may_have_type: false, ..context };
        for (name, property) in &schema.properties {
            let mut inner = context;
            if position.holds_resource(schema) && metadata::is_implicit(name) {
                inner.in_implicit_of = Some(self.path.len());
                inner.forbids_defaults |= position == Position::Root;
            }
            self.step(Some(name), property, inner);
        }
        let element = Context { unknown_keywords: UnknownFields::Dropped, ..context };
        if let Some(items) = &schema.items {
            self.step(None, items, element);
        }
        if let Some(values) = schema.values() {
            let forbids_defaults = context.in_implicit_of.is_some();
            self.step(None, values, Context { in_map_values: true, forbids_defaults, ..element });
        }
        self.visit_branches(schema, context);
        self.ancestors.pop();
    }

    fn visit_branches(&mut self, schema: &'a Schema, context: Context) {
        let branch = Context { in_branch: true, ..context };
        let may_have_type = schema_rules::spells_int_or_string(schema, self.server)
            && (!context.in_branch || self.is_first_of_all_of());
        for choice in &schema.any_of {
            self.visit_once(choice, Context { may_have_type, ..branch });
        }
        // What the first of `allOf` may hold depends on its place, so it is never skipped as a repeat.
        if let Some(first) = schema.all_of.first() {
            self.visit(first, branch);
        }
        for other in schema.all_of.iter().skip(1).chain(&schema.one_of).chain(&schema.not) {
            self.visit_once(other, branch);
        }
    }

    /// Whether the current schema opens the `allOf` of one that is not in a branch itself.
    fn is_first_of_all_of(&self) -> bool {
        let [.., parent, current] = self.ancestors[..] else { return false };
        // Every ancestor but the root and the branches has added a step to the path.
        let branches = self.ancestors.len() - 1 - self.path.len();
        branches == 1 && parent.all_of.first().is_some_and(|first| std::ptr::eq(&**first, current))
    }

    fn judge(&self, schema: &Schema, context: Context, position: Position) -> SchemaFaults {
        let mut faults = SchemaFaults::default();
        keywords::check(schema, context.unknown_keywords, &mut faults);
        schema_rules::check_anywhere(schema, self.server, &mut faults);
        if context.in_branch {
            if !context.may_have_type {
                schema_rules::check_branch(schema, self.server, &mut faults);
            }
            return faults;
        }
        schema_rules::check_type(schema, &mut faults);
        topology::check(schema, self.server, &mut faults);
        if schema.embedded_resource {
            schema_rules::check_embedded(schema, &mut faults);
            if context.in_implicit_of.is_some() {
                let message = "an embedded resource cannot stand within apiVersion, kind or metadata";
                faults.report(Diagnostic::of(code::SCHEMA_EMBEDDED_RESOURCE_INVALID, message));
            }
        }
        if position.holds_resource(schema) {
            schema_rules::check_implicit_types(schema, &mut faults);
        }
        self.judge_default(schema, context, position, &mut faults);
        faults
    }

    fn judge_default(&self, schema: &Schema, context: Context, position: Position, faults: &mut SchemaFaults) {
        let Some(default) = &schema.default else { return };
        if context.forbids_defaults {
            let place = if context.in_implicit_of == Some(0) { "a resource's own" } else { "a map in embedded" };
            let message = format!("{place} apiVersion, kind or metadata takes no defaults");
            faults.report(Diagnostic::of(code::DEFAULT_IN_METADATA, message));
        } else if !context.in_map_values {
            match context.in_implicit_of {
                Some(depth) => defaults::check_implicit(default, schema, &self.path[depth..], self.server, faults),
                None => defaults::check(default, schema, position, self.server, faults),
            }
        }
    }
}
