//! Pairs the nodes of two schemas, by what the server does with each field.

use super::judge::{self, Verdict};
use super::node::{Fate, Node};
use super::rule::Rule;
use super::side::Knows;
use crate::crd::schema::{SchemaPath, Type};
use crate::text::data::Text;
use crate::text::source::Span;

/// A change within one version.
pub struct Finding {
    pub rule: Rule,
    pub message: String,
    pub path: Option<SchemaPath>,
    pub span: Option<Span>,
}

pub fn compare(old: Node, new: Node, knows: Knows) -> Vec<Finding> {
    let mut walk = Walk { knows, path: SchemaPath::default(), findings: Vec::new() };
    walk.node(old, new);
    walk.findings
}

struct Walk {
    knows: Knows,
    path: SchemaPath,
    findings: Vec<Finding>,
}

impl Walk {
    fn report(&mut self, (rule, message): Verdict, span: Option<Span>) {
        self.findings.push(Finding { rule, message, path: Some(self.path.clone()), span });
    }

    fn below(&mut self, step: Option<&Text>, visit: impl FnOnce(&mut Walk)) {
        self.path.0.push(step.cloned());
        visit(self);
        self.path.0.pop();
    }

    fn node(&mut self, old: Node, new: Node) {
        if old.is_same(new) {
            return;
        }
        let verdicts = judge::keywords(old, new, self.knows);
        let has_other_type = verdicts.iter().any(|(rule, _)| *rule == Rule::TypeChanged);
        verdicts.into_iter().for_each(|verdict| self.report(verdict, new.schema.origin.span()));
        if has_other_type {
            return;
        }
        if judge::admits(old.schema, Type::Object) {
            self.object(old, new);
        }
        if judge::admits(old.schema, Type::Array) && (old.schema.items.is_some() || new.schema.items.is_some()) {
            self.below(None, |walk| walk.node(old.items(), new.items()));
        }
    }

    fn object(&mut self, old: Node, new: Node) {
        let (before, after) = (&old.schema.properties, &new.schema.properties);
        // When an object drops all its fields and keeps whatever comes, one finding says so.
        let opened = after.is_empty() && old.other_fields().kept().is_none() && new.other_fields().kept().is_some();
        for name in before.keys().chain(after.keys().filter(|name| !before.contains_key(*name))) {
            self.below(Some(name), |walk| match (old.field(name).kept(), new.field(name).kept()) {
                (Some(old), Some(new)) if before.contains_key(name) && after.contains_key(name) => walk.node(old, new),
                (old_field, new_field) => {
                    let harm = old_field.zip(new_field).and_then(|(old, new)| walk.harm(old, new));
                    let verdict = match new_field.filter(|_| after.contains_key(name)) {
                        Some(field) => judge::field_added(old_field.is_some(), field, harm),
                        None => judge::field_removed(new_field.is_some(), harm),
                    };
                    if !(opened && verdict.0 == Rule::FieldUndeclared) {
                        walk.report(verdict, place(new, name));
                    }
                }
            });
        }
        self.other_fields(old, new);
        let hidden = if self.knows.hidden { judge::hidden(old.schema, new.schema) } else { Vec::new() };
        for (name, verdict) in judge::required(old, new).into_iter().chain(hidden) {
            self.below(Some(name), |walk| walk.report(verdict, place(new, name)));
        }
    }

    fn other_fields(&mut self, old: Node, new: Node) {
        let (before, after) = (old.other_fields(), new.other_fields());
        let harm = match (before, after) {
            (Fate::Kept(old), Fate::Kept(new)) if old.is_same(new) => return,
            (Fate::Pruned, Fate::Pruned) | (Fate::Refused, Fate::Refused) => return,
            (Fate::Kept(old), Fate::Kept(new)) if old.is_declared && new.is_declared => {
                return self.below(None, |walk| walk.node(old, new));
            }
            (Fate::Kept(old), Fate::Kept(new)) => {
                let mut harm = None;
                self.below(None, |walk| harm = walk.harm(old, new));
                harm
            }
            _ => None,
        };
        self.report(judge::other_fields(old, new, harm), new.schema.origin.span());
    }

    /// Compares a declared schema with the one that stood, or now stands, in for it. Changed defaults are
    /// reported where they are. Of the other breaking changes, the first is returned as the reason.
    fn harm(&mut self, old: Node, new: Node) -> Option<Rule> {
        let start = self.findings.len();
        self.node(old, new);
        let of_defaults = [Rule::DefaultAdded, Rule::DefaultChanged, Rule::DefaultRemoved];
        let breaking = self.findings.split_off(start).into_iter().filter(|finding| finding.rule.breaks());
        let (defaults, others): (Vec<_>, Vec<_>) = breaking.partition(|finding| of_defaults.contains(&finding.rule));
        self.findings.extend(defaults);
        others.first().map(|finding| finding.rule)
    }
}

/// The field itself, or else the config line that hides it, or else its parent.
fn place(parent: Node, name: &str) -> Option<Span> {
    let origin = &parent.schema.origin;
    let field = parent.schema.properties.get(name).and_then(|field| field.origin.span());
    let mask = || origin.hidden.iter().find(|hidden| hidden.name == name).map(|hidden| hidden.by.clone());
    field.or_else(mask).or_else(|| origin.span())
}
