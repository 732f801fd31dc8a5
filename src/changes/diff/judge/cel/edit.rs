//! Which rules of one schema stayed, came and went, and the words for that.

use crate::changes::diff::wording::{QUOTED_LENGTH, quote};
use crate::crd::schema::Rule;
use crate::server::cel::ast::{Expr, Kind};
use crate::server::cel::{self, Ty, unescape};
use crate::server::node::Node;

/// How many characters of a long rule are shown before and after the part that changed.
const CONTEXT: usize = 30;

/// Each list is in the order of the rules' texts, and has no rule twice.
pub struct Edit<'a> {
    /// The old and the new form of each rule that has the same syntax tree on both sides.
    pub kept: Vec<(&'a Rule, &'a Rule)>,
    pub added: Vec<&'a Rule>,
    pub removed: Vec<&'a Rule>,
}

fn is_optional(rule: &Rule) -> bool {
    rule.optional_old_self == Some(true)
}

fn sorted(rules: &[Rule]) -> Vec<&Rule> {
    let mut rules: Vec<&Rule> = rules.iter().collect();
    rules.sort_by_key(|rule| (&rule.rule, is_optional(rule)));
    rules.dedup_by_key(|rule| (&rule.rule, is_optional(rule)));
    rules
}

impl<'a> Edit<'a> {
    pub fn between(old: Node<'a>, new: Node<'a>) -> Edit<'a> {
        let mut edit =
            Edit { kept: Vec::new(), added: sorted(&new.schema.validations), removed: sorted(&old.schema.validations) };
        // Most rules have the very same text, and need not be compiled.
        edit.pair_off(|rule| rule.rule.to_string(), |rule| rule.rule.to_string());
        edit.pair_off(|rule| outline(rule, old), |rule| outline(rule, new));
        edit.kept.sort_by_key(|(_, rule)| &rule.rule);
        edit
    }

    /// Moves the removed and added rules that have the same key to `kept`.
    fn pair_off(&mut self, old_key: impl Fn(&Rule) -> String, new_key: impl Fn(&Rule) -> String) {
        if self.added.is_empty() || self.removed.is_empty() {
            return;
        }
        let mut candidates: Vec<_> =
            self.removed.drain(..).map(|rule| ((old_key(rule), is_optional(rule)), rule)).collect();
        for rule in std::mem::take(&mut self.added) {
            let key = (new_key(rule), is_optional(rule));
            match candidates.iter().position(|(known, _)| *known == key) {
                Some(position) => self.kept.push((candidates.remove(position).1, rule)),
                None => self.added.push(rule),
            }
        }
        self.removed = candidates.into_iter().map(|(_, rule)| rule).collect();
    }
}

/// The same for two rules that differ only in layout, comments, parentheses, quotes or the spelling of a field.
fn outline(rule: &Rule, node: Node) -> String {
    let compiled = cel::compile(rule, node.schema, node.is_resource()).map(|program| program.expr);
    let Some(expr) = compiled.or_else(|| cel::parse(&rule.rule)) else { return rule.rule.trim().to_owned() };
    let mut outline = String::new();
    let mut pending = vec![&expr];
    while let Some(expr) = pending.pop() {
        let children = expr.children();
        outline += &format!("{} of {}; ", label(expr), children.len());
        pending.extend(children);
    }
    outline
}

/// All that an expression has but its children.
fn label(expr: &Expr) -> String {
    match &expr.kind {
        Kind::Literal(literal) => format!("{literal:?}"),
        Kind::Variable(name) => name.to_string(),
        Kind::TypeName(name) => (*name).to_owned(),
        Kind::Field { of, name, access } => {
            let holder = if let Ty::Optional(content) = &of.ty { content } else { &of.ty };
            let property = unescape(name).filter(|_| matches!(holder, Ty::Object(_)));
            format!("{access:?} {}", property.as_deref().unwrap_or(name))
        }
        Kind::Call(call) => format!("{}()", call.name),
        Kind::Logic { connective, .. } => format!("{connective:?}"),
        Kind::List(items) => format!("list {:?}", Vec::from_iter(items.iter().map(|item| item.is_optional))),
        Kind::Map(entries) => format!("map {:?}", Vec::from_iter(entries.iter().map(|(_, item)| item.is_optional))),
        Kind::Loop(each) => format!("{:?} {} {:?}", each.yields, each.first, each.second),
        Kind::Unwrap(unwrap) => format!("unwrap {} {}", unwrap.name, unwrap.is_flat),
    }
}

/// A rule on one line, with single spaces.
fn characters(rule: &Rule) -> Vec<char> {
    rule.rule.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect()
}

pub fn is_long(rule: &Rule) -> bool {
    rule.rule.trim().chars().count() > QUOTED_LENGTH
}

/// How many characters two texts share at their start, and how many more at their end.
fn shared_ends(one: &[char], other: &[char]) -> (usize, usize) {
    let start = one.iter().zip(other).take_while(|(ours, theirs)| ours == theirs).count();
    let backward = one[start..].iter().rev().zip(other[start..].iter().rev());
    (start, backward.take_while(|(ours, theirs)| ours == theirs).count())
}

/// Quotes a rule. Of a long one, it quotes the part that differs from the most similar of `counterparts`.
pub fn excerpt(rule: &Rule, counterparts: &[&Rule]) -> String {
    let text = characters(rule);
    let others: Vec<Vec<char>> = counterparts.iter().map(|other| characters(other)).collect();
    let nearest = others.iter().map(|other| shared_ends(&text, other)).max_by_key(|(start, end)| start + end);
    let Some((start, end)) = nearest.filter(|_| is_long(rule) && !others.contains(&text)) else {
        return quote(&rule.rule);
    };
    let from = start.saturating_sub(CONTEXT);
    let to = text.len().min(text.len() - end + CONTEXT);
    let before = if from > 0 { "…" } else { "" };
    let after = if to < text.len() { "…" } else { "" };
    quote(format!("{before}{}{after}", String::from_iter(&text[from..to])))
}
