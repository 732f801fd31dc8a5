//! The values of a CRD that the API server does not store, because its Go types omit them when they are empty.
//! A GitOps tool that compares the file with the cluster then sees a difference that no sync removes.

use serde_json::Value;

use crate::crd::Crd;
use crate::crd::empty::{EmptyValue, is_empty};
use crate::crd::schema::{Schema, SchemaPath};
use crate::text::code;
use crate::text::diagnostic::Diagnostic;
use crate::text::source::Span;
use crate::text::yaml::Node;

/// The keywords that have `omitempty` and are no pointers, in apiextensions-apiserver's JSONSchemaProps.
/// `Walk::visit` has the four keywords that are texts.
const IN_SCHEMA: [&str; 14] = [
    "allOf",
    "anyOf",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "nullable",
    "oneOf",
    "properties",
    "required",
    "uniqueItems",
    "x-kubernetes-embedded-resource",
    "x-kubernetes-int-or-string",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-validations",
];

pub fn check(crd: &Crd, written: Option<&Node>) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for EmptyValue { holder, key, value } in crd.empty_values() {
        findings.push(finding(key, &value, crd.span(&format!("{holder}/{key}"))).about(crd.name(), "."));
    }
    let mut walk = Walk { crd, path: SchemaPath::default(), findings };
    let nodes = written.map(Crd::schema_nodes).unwrap_or_default();
    for (index, version) in crd.versions().enumerate() {
        if let Some(schema) = version.schema {
            walk.visit(schema, nodes.get(index).copied().flatten());
        }
    }
    walk.findings
}

struct Walk<'a> {
    crd: &'a Crd,
    path: SchemaPath,
    findings: Vec<Diagnostic>,
}

impl Walk<'_> {
    /// `schema` is what the overrides have made of `written`, so what they removed or replaced is not reported.
    fn visit(&mut self, schema: &Schema, written: Option<&Node>) {
        let part = |keyword: &str| written?.get(keyword);
        let texts = [
            ("description", &schema.description),
            ("format", &schema.format),
            ("pattern", &schema.pattern),
            ("title", &schema.title),
        ];
        for (keyword, text) in texts {
            if text.as_deref() == Some("") {
                self.report(keyword, &Value::from(""), schema, written);
            }
        }
        // A typed schema has lost its other empty values just as the server would, so only the text shows them.
        for keyword in IN_SCHEMA {
            if let Some(node) = part(keyword)
                && schema.keywords().iter().all(|(stated, _)| *stated != keyword)
                && is_empty(&node.to_value())
            {
                self.report(keyword, &node.to_value(), schema, written);
            }
        }
        for (name, child) in schema.children() {
            let node = match name {
                Some(name) => part("properties").and_then(|properties| properties.get(name)),
                None => part("items").or(part("additionalProperties")),
            };
            self.path.push(name);
            self.visit(child, node);
            self.path.pop();
        }
        for (keyword, branches) in [("allOf", &schema.all_of), ("anyOf", &schema.any_of), ("oneOf", &schema.one_of)] {
            for (index, branch) in branches.iter().enumerate() {
                self.visit(branch, part(keyword).and_then(|list| list.items().get(index)));
            }
        }
        if let Some(negated) = &schema.not {
            self.visit(negated, part("not"));
        }
    }

    fn report(&mut self, keyword: &str, value: &Value, schema: &Schema, written: Option<&Node>) {
        let whole = self.crd.span("");
        let entry = written.and_then(|node| node.entry(keyword));
        let place = match (entry, &whole) {
            (Some(entry), Some(whole)) => Some(whole.source.span(entry.key_range())),
            _ => schema.origin.span().or(whole),
        };
        self.findings.push(finding(keyword, value, place).about(self.crd.name(), &self.path));
    }
}

fn finding(key: &str, value: &Value, place: Option<Span>) -> Diagnostic {
    let message = format!("the API server drops `{key}: {value}`, so the cluster never matches this file");
    Diagnostic::of(code::DROPPED_ON_INSTALL, message).at(place).help("remove it; the CRD means the same without it")
}
