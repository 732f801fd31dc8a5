//! A CRD in a template, as far as it is certain what Helm prints.
//!
//! An escape becomes its text. What a directive prints is not known, so the view has a value there that the server
//! takes, or nothing at all. That way it is never judged.

use serde_json::json;

use super::{Template, escape};
use crate::text::diagnostic::Result;
use crate::text::yaml::{Entry, Kind, Node};

impl Template {
    pub fn view_of_crd(&self, node: &Node) -> Node {
        let mut view = node.clone();
        self.settle(&mut view);
        let text = |node: Option<&Node>| node.and_then(Node::as_str).unwrap_or_default().to_owned();
        let spec = |key: &str| view.get("spec")?.get(key);
        let name = format!("{}.{}", text(spec("names").and_then(|names| names.get("plural"))), text(spec("group")));
        if let Some(written) = child(&mut view, "metadata").and_then(|metadata| child(metadata, "name"))
            && self.stands_in(written)
        {
            written.kind = Kind::Str(name.into());
        }

        // Exactly one version is stored. If no line says which, a directive does.
        let versions = child(&mut view, "spec").and_then(|spec| child(spec, "versions"));
        if let Some(Kind::List(versions)) = versions.map(|versions| &mut versions.kind) {
            let flags: Vec<&mut Node> = versions.iter_mut().filter_map(|version| child(version, "storage")).collect();
            let mut is_settled = flags.iter().any(|flag| matches!(flag.kind, Kind::Bool(true)));
            for flag in flags.into_iter().filter(|flag| self.stands_in(flag)) {
                flag.kind = Kind::Bool(!is_settled);
                is_settled = true;
            }
        }
        view
    }

    /// What a directive would add to a schema is unknown, so such a schema cannot be judged or edited. A description
    /// is only prose.
    pub fn check_schemas(&self, documents: &[Node]) -> Result<()> {
        match self.in_schema.iter().find(|at| !documents.iter().any(|document| is_in_description(**at, document))) {
            Some(at) => Err(self.refusal(*at, "with a directive inside a schema")),
            None => Ok(()),
        }
    }

    /// Whether a directive prints some of this scalar.
    pub fn stands_in(&self, node: &Node) -> bool {
        matches!(node.kind, Kind::Str(_)) && !self.directives_in(node.range()).is_empty()
    }

    /// Whether a directive prints some of an entry's value, or switches a part of it.
    pub fn has_directive(&self, entry: &Entry) -> bool {
        let (start, mut end) = (entry.key_start as usize, entry.value.range().end.max(entry.key_end as usize));
        if entry.value.is_null() {
            // All of the value may be printed by the line below.
            let rest = &self.source.text[end..];
            end += rest.len() - rest.trim_start_matches(|it: char| it == ':' || it.is_whitespace()).len() + 1;
        }
        !self.directives_in(start..end).is_empty()
    }

    fn settle(&self, node: &mut Node) {
        if !self.source.text.get(node.range()).is_none_or(|text| text.contains("{{")) {
            return;
        }
        match &mut node.kind {
            Kind::Str(text) => *text = escape::undo(text).into(),
            Kind::List(items) => {
                items.retain(|item| !self.stands_in(item));
                for item in items {
                    self.settle(item);
                }
            }
            Kind::Map(entries) => entries.retain_mut(|entry| self.settle_entry(entry)),
            _ => {}
        }
    }

    /// Returns whether the entry stays.
    fn settle_entry(&self, entry: &mut Entry) -> bool {
        if !self.directives_in(entry.key_range()).is_empty() {
            return false;
        }
        let is_unknown = self.stands_in(&entry.value) || (entry.value.is_null() && self.has_directive(entry));
        let known = match entry.key.as_str() {
            "conversion" if self.has_directive(entry) => {
                let is_webhook = self.source.text[entry.key_start as usize..entry.value.range().end].contains("ebhook");
                let service = json!({ "name": "from-helm", "namespace": "from-helm" });
                let webhook = json!({ "conversionReviewVersions": ["v1"], "clientConfig": { "service": service } });
                if is_webhook { json!({ "strategy": "Webhook", "webhook": webhook }) } else { return false }
            }
            "served" if is_unknown => json!(true),
            "scope" if is_unknown => json!("Namespaced"),
            "group" if is_unknown => json!("from.helm"),
            // The server needs these. The word that hides the directive is a valid name.
            "name" | "plural" | "kind" | "storage" | "jsonPath" | "type" if is_unknown => return true,
            _ if is_unknown => return false,
            _ => {
                entry.key = escape::undo(&entry.key).into();
                self.settle(&mut entry.value);
                return true;
            }
        };
        entry.value.kind = Node::from_value(&known).kind;
        true
    }
}

fn child<'a>(node: &'a mut Node, key: &str) -> Option<&'a mut Node> {
    let Kind::Map(entries) = &mut node.kind else { return None };
    entries.iter_mut().find(|entry| entry.key == key).map(|entry| &mut entry.value)
}

fn is_in_description(at: usize, node: &Node) -> bool {
    let is_prose = |entry: &Entry| entry.key == "description" && entry.value.as_str().is_some();
    let is_in =
        |entry: &Entry| entry.value.range().contains(&at) && (is_prose(entry) || is_in_description(at, &entry.value));
    node.entries().iter().any(is_in)
        || node.items().iter().any(|item| item.range().contains(&at) && is_in_description(at, item))
}
