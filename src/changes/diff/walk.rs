//! Pairs the nodes of two schemas, by what the server does with each field.

use super::judge;
use super::node::{Fate, Node};
use super::rule::Rule;
use super::ruling::Ruling;
use super::side::Knows;
use crate::crd::schema::{SchemaPath, Type};
use crate::text::data::Text;
use crate::text::source::Span;

/// Every difference between two schemas, each with its path.
pub fn compare(old: Node, new: Node, knows: Knows) -> Vec<Ruling> {
    let mut walk = Walk { knows, path: SchemaPath::default(), rulings: Vec::new() };
    walk.node(old, new);
    walk.rulings
}

struct Walk {
    knows: Knows,
    path: SchemaPath,
    rulings: Vec<Ruling>,
}

impl Walk {
    fn report(&mut self, ruling: Ruling, span: Option<Span>) {
        self.rulings.push(ruling.with_path(self.path.clone()).at(span));
    }

    /// Runs `visit` one step further down the path. `None` is the step to a list's items or a map's values.
    fn below<T>(&mut self, step: Option<&Text>, visit: impl FnOnce(&mut Walk) -> T) -> T {
        self.path.0.push(step.cloned());
        let result = visit(self);
        self.path.0.pop();
        result
    }

    fn node(&mut self, old: Node, new: Node) {
        if old.is_same(new) {
            return;
        }
        let rulings = judge::keywords(old, new, self.knows);
        let has_other_type = rulings.iter().any(|ruling| ruling.rule == Rule::TypeChanged);
        for ruling in rulings {
            self.report(ruling, new.schema.origin.span());
        }
        // What lies below two different types cannot be paired.
        if has_other_type {
            return;
        }
        if judge::admits(old.schema, Type::Object) {
            self.object(old, new);
        }
        let declares_items = old.schema.items.is_some() || new.schema.items.is_some();
        if judge::admits(old.schema, Type::Array) && declares_items {
            self.below(None, |walk| walk.node(old.items(), new.items()));
        }
    }

    fn object(&mut self, old: Node, new: Node) {
        let before = &old.schema.properties;
        let added = new.schema.properties.keys().filter(|name| !before.contains_key(*name));
        for name in before.keys().chain(added) {
            self.below(Some(name), |walk| walk.field(old, new, name));
        }
        self.other_fields(old, new);

        let mut about_fields = judge::required(old, new);
        if self.knows.hidden {
            about_fields.extend(judge::hidden(old.schema, new.schema));
        }
        for (name, ruling) in about_fields {
            self.below(Some(name), |walk| walk.report(ruling, field_span(new, name)));
        }
    }

    /// A field that at least one of two objects declares.
    fn field(&mut self, old_parent: Node, new_parent: Node, name: &Text) {
        let was_declared = old_parent.schema.properties.contains_key(name);
        let is_declared = new_parent.schema.properties.contains_key(name);
        let old = old_parent.field(name).kept();
        let new = new_parent.field(name).kept();
        let harm = match (old, new) {
            (Some(old), Some(new)) if was_declared && is_declared => return self.node(old, new),
            (Some(old), Some(new)) => self.harm(old, new),
            _ => None,
        };
        let ruling = match new {
            Some(new) if is_declared => judge::field_added(old, new, harm),
            _ => judge::field_removed(new, harm),
        };
        // When an object drops all its fields and keeps whatever comes, `other_fields` says so once.
        let is_opened = new_parent.schema.properties.is_empty()
            && old_parent.other_fields().kept().is_none()
            && new_parent.other_fields().kept().is_some();
        if !(is_opened && ruling.rule == Rule::FieldUndeclared) {
            self.report(ruling, field_span(new_parent, name));
        }
    }

    /// The fields that neither of two objects declares.
    fn other_fields(&mut self, old: Node, new: Node) {
        let harm = match (old.other_fields(), new.other_fields()) {
            (Fate::Pruned, Fate::Pruned) | (Fate::Refused, Fate::Refused) => return,
            (Fate::Kept(old), Fate::Kept(new)) if old.is_same(new) => return,
            (Fate::Kept(old), Fate::Kept(new)) if old.is_declared && new.is_declared => {
                return self.below(None, |walk| walk.node(old, new));
            }
            (Fate::Kept(old), Fate::Kept(new)) => self.below(None, |walk| walk.harm(old, new)),
            _ => None,
        };
        self.report(judge::other_fields(old, new, harm), new.schema.origin.span());
    }

    /// Compares a declared schema with the one that stood, or now stands, in for it. Changed defaults are
    /// reported where they are. Of the other breaking differences, the first is returned as the reason.
    fn harm(&mut self, old: Node, new: Node) -> Option<Rule> {
        let start = self.rulings.len();
        self.node(old, new);
        let mut reason = None;
        for ruling in self.rulings.split_off(start) {
            if matches!(ruling.rule, Rule::DefaultAdded | Rule::DefaultChanged | Rule::DefaultRemoved) {
                self.rulings.push(ruling);
            } else if ruling.rule.breaks() && reason.is_none() {
                reason = Some(ruling.rule);
            }
        }
        reason
    }
}

/// The place of the field itself, or else of the config line that hides it, or else of its parent.
fn field_span(parent: Node, name: &str) -> Option<Span> {
    let origin = &parent.schema.origin;
    let field = parent.schema.properties.get(name).and_then(|field| field.origin.span());
    let mask = || origin.hidden.iter().find(|hidden| hidden.name == name).map(|hidden| hidden.by.clone());
    field.or_else(mask).or_else(|| origin.span())
}
