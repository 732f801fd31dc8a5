//! What feature gates do to whole CRDs, once the overrides' engine has hidden their fields: versions and kinds go, and
//! CEL rules stop naming what is hidden.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::crd::Crd;
use crate::crd::schema::{Rule, Schema};
use crate::overrides::gates::Channel;
use crate::server::cel::ast::{Access, Call, Connective, Expr, Kind};
use crate::server::cel::{self, unescape};
use crate::text::data::Text;

pub fn settle(channel: &Channel, crds: &mut Vec<Crd>) {
    if channel.known.is_empty() {
        return;
    }
    crds.retain_mut(|crd| {
        let is_hidden = |index: &usize| crd.version(*index).schema.is_some_and(|root| channel.hider_of(root).is_some());
        let hidden: Vec<usize> = (0..crd.versions().count()).filter(is_hidden).collect();
        for index in hidden.iter().rev() {
            crd.remove_version(*index);
        }
        // Of several that are left, none can be chosen for the user. The server's rules then ask for one.
        if !hidden.is_empty() && crd.versions().count() == 1 {
            crd.set_storage_version(0);
        }
        for root in crd.schemas_mut() {
            *root = with_mended_rules(root, &mut FxHashMap::default());
        }
        hidden.is_empty() || crd.versions().count() > 0
    });
}

/// `done` goes by address.
fn with_mended_rules(schema: &Arc<Schema>, done: &mut FxHashMap<*const Schema, Arc<Schema>>) -> Arc<Schema> {
    if let Some(known) = done.get(&Arc::as_ptr(schema)) {
        return Arc::clone(known);
    }
    let mut result = Arc::clone(schema);
    for (name, child) in schema.children() {
        let mended = with_mended_rules(child, done);
        if !Arc::ptr_eq(&mended, child) {
            Arc::make_mut(&mut result).set_child(name, mended);
        }
    }
    let rules: Vec<Rule> = schema.validations.iter().filter_map(|rule| mended(rule, schema)).collect();
    if rules != schema.validations {
        Arc::make_mut(&mut result).validations = rules;
    }
    done.insert(Arc::as_ptr(schema), Arc::clone(&result));
    result
}

/// A hidden field is never set, so a test for it is false. `None` if that makes the rule always hold.
///
/// A rule that then never holds, or still reads the field, stays as it is. The server's rules report it.
fn mended(rule: &Rule, schema: &Schema) -> Option<Rule> {
    let Some(expr) = cel::parse(&rule.rule) else { return Some(rule.clone()) };
    let scope = vec![("self".into(), Some(schema)), ("oldSelf".into(), Some(schema))];
    let mut folder = Folder { source: &rule.rule, scope, hidden: Vec::new() };
    match folder.fold(&expr) {
        Folded::Constant(true) => None,
        Folded::Text(text) => {
            let message = rule.message.as_deref().map(|message| without_names(message, &folder.hidden));
            Some(Rule { rule: text.into(), message, ..rule.clone() })
        }
        Folded::Constant(false) | Folded::Unchanged => Some(rule.clone()),
    }
}

/// The messages of `ExactlyOneOf` and its kin list their fields as `[a b c]`.
fn without_names(message: &str, hidden: &[Text]) -> Text {
    let parts = message.split_once("fields in [").and_then(|(start, rest)| Some((start, rest.split_once(']')?)));
    let Some((start, (names, end))) = parts else { return message.into() };
    let kept: Vec<&str> = names.split(' ').filter(|name| hidden.iter().all(|gone| gone != name)).collect();
    format!("{start}fields in [{}]{end}", kept.join(" ")).into()
}

enum Folded {
    Unchanged,
    Constant(bool),
    Text(String),
}

struct Folder<'a> {
    source: &'a str,
    /// Each variable with the schema of its value, if that is known.
    scope: Vec<(Text, Option<&'a Schema>)>,
    /// The hidden fields that were tested for.
    hidden: Vec<Text>,
}

impl<'a> Folder<'a> {
    fn schema_of(&self, expr: &Expr) -> Option<&'a Schema> {
        match &expr.kind {
            Kind::Variable(name) => self.scope.iter().rfind(|(known, _)| known == name)?.1,
            Kind::Field { of, name, .. } => Some(self.schema_of(of)?.properties.get(&property(name))?),
            Kind::Call(call) if call.name == "[]" => Some(self.schema_of(call.args.first()?)?.element()?),
            _ => None,
        }
    }

    /// The hidden field that a selection leads to, or through.
    fn hidden_on_the_way(&self, expr: &Expr) -> Option<Text> {
        let Kind::Field { of, name, .. } = &expr.kind else { return None };
        let own = self.schema_of(of).and_then(|parent| parent.origin.find_hidden(&property(name)));
        own.filter(|hidden| hidden.gate.is_some())
            .map(|hidden| hidden.name.clone())
            .or_else(|| self.hidden_on_the_way(of))
    }

    fn fold(&mut self, expr: &Expr) -> Folded {
        match &expr.kind {
            Kind::Field { access: Access::Test, .. } => match self.hidden_on_the_way(expr) {
                Some(name) => {
                    self.hidden.push(name);
                    Folded::Constant(false)
                }
                None => Folded::Unchanged,
            },
            Kind::Logic { connective, terms } => self.logic(*connective, terms),
            Kind::Call(Call { name, args, .. }) if name == "!" || name == "?:" => {
                match (self.fold(&args[0]), &args[1..]) {
                    (Folded::Constant(value), []) => Folded::Constant(!value),
                    (Folded::Constant(condition), [then, otherwise]) => {
                        let chosen = if condition { then } else { otherwise };
                        match self.fold(chosen) {
                            Folded::Constant(value) => Folded::Constant(value),
                            Folded::Unchanged if self.written(chosen) == "true" => Folded::Constant(true),
                            folded => Folded::Text(self.operand(chosen, folded)),
                        }
                    }
                    _ => self.with_folded_parts(expr),
                }
            }
            Kind::Loop(each) => {
                // With one variable, a loop over a map gives its keys.
                let over = self.schema_of(&each.over);
                let item =
                    over.and_then(|over| if each.second.is_some() { over.element() } else { over.items.as_ref() });
                self.scope.push((each.second.as_ref().unwrap_or(&each.first).clone(), item.map(Arc::as_ref)));
                let is_always_met =
                    each.yields == cel::ast::Yield::All && matches!(self.fold(&each.body), Folded::Constant(true));
                let folded = if is_always_met { Folded::Constant(true) } else { self.with_folded_parts(expr) };
                self.scope.pop();
                folded
            }
            _ => self.with_folded_parts(expr),
        }
    }

    fn logic(&mut self, connective: Connective, terms: &[Expr]) -> Folded {
        let mut kept = Vec::new();
        let mut is_changed = false;
        for term in terms {
            let folded = self.fold(term);
            is_changed |= !matches!(folded, Folded::Unchanged);
            match folded {
                Folded::Constant(value) if value == connective.decisive() => return Folded::Constant(value),
                Folded::Constant(_) => {}
                _ => kept.push(self.operand(term, folded)),
            }
        }
        match (is_changed, kept.is_empty()) {
            (false, _) => Folded::Unchanged,
            (true, true) => Folded::Constant(!connective.decisive()),
            (true, false) => Folded::Text(kept.join(if connective == Connective::Or { " || " } else { " && " })),
        }
    }

    /// The text of an expression with that of each changed part replaced.
    fn with_folded_parts(&mut self, expr: &Expr) -> Folded {
        let mut parts = expr.children();
        parts.sort_by_key(|part| part.range.start);
        let mut text = String::new();
        let mut copied = expr.range.start;
        for part in parts {
            let folded = self.fold(part);
            if !matches!(folded, Folded::Unchanged) {
                text += &self.source[copied..part.range.start];
                text += &self.operand(part, folded);
                copied = part.range.end;
            }
        }
        if copied == expr.range.start {
            Folded::Unchanged
        } else {
            Folded::Text(text + &self.source[copied..expr.range.end])
        }
    }

    fn written(&self, expr: &Expr) -> &'a str {
        &self.source[expr.range.clone()]
    }

    /// The text of a part, in a form that can stand beside any operator.
    fn operand(&self, expr: &Expr, folded: Folded) -> String {
        let binds_loosely =
            matches!(&expr.kind, Kind::Logic { .. }) || matches!(&expr.kind, Kind::Call(call) if call.name == "?:");
        match folded {
            Folded::Constant(value) => value.to_string(),
            // Its range takes in the parentheses that it was written with.
            Folded::Unchanged => self.written(expr).to_owned(),
            Folded::Text(text) if binds_loosely && !text.chars().all(char::is_alphanumeric) => format!("({text})"),
            Folded::Text(text) => text,
        }
    }
}

/// CEL spells some characters of a field's name otherwise.
fn property(name: &Text) -> Text {
    unescape(name).map_or(name.clone(), Text::from)
}
