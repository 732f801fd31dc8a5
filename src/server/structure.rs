//! One walk over a CRD's schemas, with the rules that make them structural.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::field::{with_absence, with_edits};
use super::formats::{self, pattern};
use super::{Outcome, defaults, keywords, metadata, topology};
use crate::crd::schema::{Additional, Schema, SchemaPath, Type};
use crate::text::data::{Data, Text};
use crate::text::diagnostic::Diagnostic;

/// What a branch of `allOf`, `anyOf`, `oneOf` or `not` cannot say, besides any `x-kubernetes-` keyword.
const NOT_IN_BRANCHES: [&str; 6] = ["type", "description", "title", "default", "nullable", "additionalProperties"];

/// What the root cannot say beside a status subresource, since the status is then validated alone.
const NOT_BESIDE_STATUS: [&str; 9] =
    ["default", "enum", "minProperties", "maxProperties", "allOf", "anyOf", "oneOf", "not", "x-kubernetes-map-type"];

/// All that the verdict on a schema depends on, other than the schema.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Context {
    /// Below `items` or `additionalProperties` the server's decoder lets unknown keywords pass.
    in_element: bool,
    /// The server does not check defaults below `additionalProperties`.
    in_map_values: bool,
    in_branch: bool,
    /// One of the two branches that spell out an integer or a string.
    may_have_type: bool,
    /// Within `apiVersion`, `kind` or `metadata` of a resource: the length of that resource's path.
    in_implicit_of: Option<usize>,
    /// Within a map in `metadata`, or anywhere in the root's implicit fields.
    forbids_defaults: bool,
}

/// Remembers the shared schemas that it has seen, so each is judged once for all versions of a CRD.
#[derive(Default)]
pub struct Walk<'a> {
    seen: FxHashSet<(*const Schema, Context)>,
    /// The schemas from the root down, and the steps between them. A branch takes no step.
    ancestors: Vec<&'a Schema>,
    path: Vec<Option<&'a Text>>,
    found: Vec<(SchemaPath, Diagnostic)>,
}

impl<'a> Walk<'a> {
    pub fn version(&mut self, root: &'a Schema, has_status: bool) -> Vec<(SchemaPath, Diagnostic)> {
        self.ancestors = vec![root];
        self.report(root_faults(root, has_status));
        if let Some((name, schema)) = root.properties.get_key_value("metadata") {
            self.path.push(Some(name));
            self.ancestors.push(schema);
            self.report(root_metadata_faults(schema));
            self.path.pop();
        }
        self.ancestors.clear();
        self.visit(root, Context::default());
        std::mem::take(&mut self.found)
    }

    fn report(&mut self, diagnostics: Vec<Diagnostic>) {
        for diagnostic in diagnostics {
            let place = self.ancestors.iter().rev().find_map(|schema| schema.origin.span());
            let diagnostic =
                self.ancestors.last().into_iter().fold(diagnostic, |so_far, last| with_edits(so_far, last));
            self.found
                .push((SchemaPath(self.path.iter().map(|step| step.cloned()).collect()), diagnostic.or_at(place)));
        }
    }

    fn enter(&mut self, schema: &'a Arc<Schema>, context: Context) {
        let is_repeat = Arc::strong_count(schema) > 1
            && context.in_implicit_of.is_none()
            && !self.seen.insert((Arc::as_ptr(schema), context));
        if !is_repeat {
            self.visit(schema, context);
        }
    }

    fn step(&mut self, name: Option<&'a Text>, schema: &'a Arc<Schema>, context: Context) {
        self.path.push(name);
        self.enter(schema, context);
        self.path.pop();
    }

    fn visit(&mut self, schema: &'a Schema, context: Context) {
        let is_root = self.ancestors.is_empty();
        self.ancestors.push(schema);
        let found = self.judge(schema, context, is_root);
        self.report(found);

        let context = Context { may_have_type: false, ..context };
        for (name, property) in &schema.properties {
            let mut inner = context;
            if (is_root || schema.embedded_resource) && metadata::is_implicit(name) {
                inner.in_implicit_of = Some(self.path.len());
                inner.forbids_defaults |= is_root;
            }
            self.step(Some(name), property, inner);
        }
        if let Some(items) = &schema.items {
            self.step(None, items, Context { in_element: true, ..context });
        }
        if let Some(values) = schema.values() {
            let forbids_defaults = context.in_implicit_of.is_some();
            self.step(None, values, Context { in_element: true, in_map_values: true, forbids_defaults, ..context });
        }
        self.visit_branches(schema, context);
        self.ancestors.pop();
    }

    fn visit_branches(&mut self, schema: &'a Schema, context: Context) {
        let branch = Context { in_branch: true, ..context };
        if !schema.any_of.is_empty() {
            let may_have_type = spells_int_or_string(schema) && (!context.in_branch || self.is_first_of_all_of());
            schema.any_of.iter().for_each(|choice| self.enter(choice, Context { may_have_type, ..branch }));
        }
        // What the first of `allOf` may hold depends on its place, so it is never skipped as a repeat.
        schema.all_of.iter().take(1).for_each(|first| self.visit(first, branch));
        schema
            .all_of
            .iter()
            .skip(1)
            .chain(&schema.one_of)
            .chain(&schema.not)
            .for_each(|other| self.enter(other, branch));
    }

    /// Whether the current schema opens the `allOf` of one that is not in a branch itself.
    fn is_first_of_all_of(&self) -> bool {
        let [.., parent, current] = self.ancestors[..] else { return false };
        self.ancestors.len() == self.path.len() + 2
            && parent.all_of.first().is_some_and(|first| std::ptr::eq(&**first, current))
    }

    fn judge(&self, schema: &Schema, context: Context, is_root: bool) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        if !schema.other.is_empty() || schema.external_docs.is_some() {
            found = keywords::check(schema, if context.in_element { Outcome::Warning } else { Outcome::Refused });
        }
        check_anywhere(schema, &mut found);
        if context.in_branch {
            check_branch(schema, context.may_have_type, &mut found);
            return found;
        }
        check_type(schema, &mut found);
        topology::check(schema, &mut found);
        if schema.embedded_resource {
            check_embedded(schema, context.in_implicit_of.is_some(), &mut found);
        }
        if is_root || schema.embedded_resource {
            check_implicit_types(schema, &mut found);
        }
        match (&schema.default, context.in_implicit_of) {
            (None, _) => {}
            (Some(_), _) if context.forbids_defaults => {
                let place = if context.in_implicit_of == Some(0) { "a resource's own" } else { "a map in embedded" };
                found.push(Diagnostic::finding(format!("{place} apiVersion, kind or metadata takes no defaults")));
            }
            (Some(_), _) if context.in_map_values => {}
            (Some(default), Some(depth)) => {
                found.extend(defaults::check_implicit(default, schema, &self.path[depth..]))
            }
            (Some(default), None) => found.extend(defaults::check(default, schema, is_root)),
        }
        found
    }
}

/// The keywords that count toward a schema's structure. The server ignores examples, links and empty strings.
fn said(schema: &Schema) -> impl Iterator<Item = &str> {
    let mut keywords = schema.keywords();
    // Of the keywords that we could not read, the server keeps only a `required` with a null in it.
    let unread = keywords.split_off(keywords.len() - schema.other.len());
    keywords.extend(unread.into_iter().filter(|(name, _)| *name == "required"));
    let counts = |(name, data): &(&str, Data)| match *name {
        "example" | "externalDocs" => false,
        "description" | "title" | "format" | "pattern" => !matches!(data, Data::Str("")),
        _ => true,
    };
    keywords.into_iter().filter(counts).map(|(name, _)| name)
}

fn spells_int_or_string(schema: &Schema) -> bool {
    let is_only = |choice: &Schema, kind| choice.is(kind) && said(choice).eq(["type"]);
    matches!(&schema.any_of[..], [first, second] if is_only(first, Type::Integer) && is_only(second, Type::String))
}

fn check_anywhere(schema: &Schema, found: &mut Vec<Diagnostic>) {
    if let Some(Err(reason)) = schema.pattern.as_deref().map(pattern::check) {
        found.push(Diagnostic::finding(format!("the pattern is not a Go regular expression: {reason}")));
    }
    if let Some(name) = schema.format.as_deref().filter(|name| schema.is(Type::String) && !name.is_empty())
        && formats::find(name).is_none_or(|format| format.only_in_defaults)
    {
        let warning = Diagnostic::warning(format!("the server does not check values against the format `{name}`"));
        let known = formats::FORMATS.iter().filter(|format| !format.only_in_defaults);
        found.push(warning.suggest(name, known.map(|format| format.name)));
    }
    if schema.unique_items {
        found.push(Diagnostic::finding("CRDs do not support `uniqueItems`").help("use `x-kubernetes-list-type: set`"));
    }
    if schema.preserve_unknown_fields == Some(false) {
        found.push(Diagnostic::finding("`x-kubernetes-preserve-unknown-fields` cannot be false").help("leave it out"));
    }
    if !schema.properties.is_empty() && !matches!(schema.additional_properties, None | Some(Additional::Allowed(true)))
    {
        let finding = Diagnostic::finding("`properties` and `additionalProperties` exclude each other");
        found.push(finding.help("leave out `additionalProperties`; unknown fields are pruned without it"));
    }
}

fn check_branch(schema: &Schema, may_have_type: bool, found: &mut Vec<Diagnostic>) {
    let is_forbidden = |keyword: &&str| match *keyword {
        "type" => !may_have_type,
        "additionalProperties" => schema.additional_properties != Some(Additional::Allowed(false)),
        other => NOT_IN_BRANCHES.contains(&other) || other.starts_with("x-kubernetes-"),
    };
    let metadata = schema.properties.contains_key("metadata").then_some("metadata");
    for keyword in said(schema).filter(is_forbidden).chain(metadata) {
        let finding = Diagnostic::finding(format!("`{keyword}` cannot stand within allOf, anyOf, oneOf or not"));
        found.push(finding.help("say it outside; a branch can only restrict values"));
    }
}

fn check_type(schema: &Schema, found: &mut Vec<Diagnostic>) {
    let is_open = schema.int_or_string || schema.preserves_unknown_fields();
    if schema.kind.is_none() && !is_open && !keywords::is_malformed(schema, "type") {
        let help = "add one, or `x-kubernetes-preserve-unknown-fields: true` to take any value";
        found.push(Diagnostic::finding("the schema has no `type`").help(help));
    }
    if schema.is(Type::Array) && schema.items.is_none() && !keywords::is_malformed(schema, "items") {
        let help = "to take any items, write `items: {x-kubernetes-preserve-unknown-fields: true}`";
        found.push(Diagnostic::finding("an array needs `items`").help(help));
    }
    if schema.int_or_string && (schema.preserves_unknown_fields() || schema.embedded_resource) {
        found.push(Diagnostic::finding("an int-or-string cannot preserve unknown fields or embed a resource"));
    }
}

fn check_embedded(schema: &Schema, in_implicit: bool, found: &mut Vec<Diagnostic>) {
    let is_empty = schema.properties.is_empty() && !schema.preserves_unknown_fields();
    let faults = [
        (!schema.is(Type::Object), "needs `type: object`"),
        (is_empty, "needs `properties` or `x-kubernetes-preserve-unknown-fields: true`"),
        (schema.additional_properties.is_some(), "cannot have `additionalProperties`"),
        (in_implicit, "cannot stand within apiVersion, kind or metadata"),
    ];
    let faults = faults.iter().filter(|(holds, _)| *holds);
    found.extend(faults.map(|(_, fault)| Diagnostic::finding(format!("an embedded resource {fault}"))));
}

fn check_implicit_types(resource: &Schema, found: &mut Vec<Diagnostic>) {
    for (name, kind) in [("apiVersion", Type::String), ("kind", Type::String), ("metadata", Type::Object)] {
        if let Some(property) = resource.properties.get(name).filter(|property| !property.is(kind)) {
            let finding = Diagnostic::finding(format!("a resource's `{name}` needs `type: {}`", kind.name()));
            found.push(with_edits(finding.at(property.origin.span()), property));
        }
    }
}

fn root_faults(root: &Schema, has_status: bool) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    if root.kind.is_some_and(|kind| kind != Type::Object) {
        found.push(Diagnostic::finding("the root needs `type: object`"));
    }
    for keyword in said(root) {
        if matches!(keyword, "nullable" | "additionalProperties") {
            found.push(Diagnostic::finding(format!("the root cannot have `{keyword}`")));
        } else if has_status
            && (NOT_BESIDE_STATUS.contains(&keyword)
                || matches!(keyword, "x-kubernetes-embedded-resource" | "x-kubernetes-int-or-string"))
        {
            found.push(Diagnostic::finding(format!("with a status subresource the root cannot have `{keyword}`")));
        }
    }
    root.branches().for_each(|branch| check_declared(branch, root, &mut found));
    found
}

/// What a branch restricts must be declared outside it too. The server asks this only of the root's branches.
fn check_declared(branch: &Schema, outer: &Schema, found: &mut Vec<Diagnostic>) {
    branch.branches().for_each(|nested| check_declared(nested, outer, found));
    let named = branch.properties.iter().map(|(name, inner)| (name.as_str(), inner, outer.properties.get(name)));
    for (name, inner, declared) in named.chain(branch.items.iter().map(|inner| ("items", inner, outer.items.as_ref())))
    {
        match declared {
            Some(declared) => check_declared(inner, declared, found),
            None => {
                let finding =
                    Diagnostic::finding(format!("a branch restricts `{name}`, which is not declared outside it"));
                found.push(with_absence(finding.at(inner.origin.span()), outer, name));
            }
        }
    }
}

fn root_metadata_faults(metadata: &Schema) -> Vec<Diagnostic> {
    let keywords = said(metadata).filter(|keyword| !matches!(*keyword, "type" | "default" | "properties"));
    let names = metadata.properties.keys().map(Text::as_str).filter(|name| !matches!(*name, "name" | "generateName"));
    let finding = |extra| {
        Diagnostic::finding(format!("a resource's own metadata cannot have `{extra}`"))
            .help("only the properties `name` and `generateName` can be restricted")
    };
    keywords.chain(names).map(finding).collect()
}
