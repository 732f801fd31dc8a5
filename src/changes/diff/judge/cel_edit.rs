//! Which rules of one schema stayed, came and went, and the words for that.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::changes::model::wording::{QUOTED_LENGTH, quote};
use crate::changes::prover::similar::{Index, words};
use crate::crd::node::Node;
use crate::crd::schema::Rule;
use crate::server::cel::ast::{Expr, Kind};
use crate::server::cel::{self, Ty, unescape};

/// How many characters of a long rule are shown before and after the part that changed.
const CONTEXT: usize = 30;

/// How many removed rules each added one is held against.
const CANDIDATES: usize = 16;
/// The `likeness` from which an added rule is told as a removed one's replacement.
const ALIKE: usize = 60;

/// The rule that an added one replaces, if any, and the added one.
pub type Replacement<'a> = (Option<&'a Rule>, &'a Rule);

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
        let mut candidates: BTreeMap<_, Vec<&Rule>> = BTreeMap::new();
        for rule in self.removed.drain(..).rev() {
            candidates.entry((old_key(rule), is_optional(rule))).or_default().push(rule);
        }
        for rule in std::mem::take(&mut self.added) {
            match candidates.get_mut(&(new_key(rule), is_optional(rule))).and_then(Vec::pop) {
                Some(old) => self.kept.push((old, rule)),
                None => self.added.push(rule),
            }
        }
        self.removed = candidates.into_values().flatten().collect();
        self.removed.sort_by_key(|rule| &rule.rule);
    }

    /// Each added rule after the removed one that it is most like, if any is like it. Then the other removed ones.
    pub fn replacements(&self) -> (Vec<Replacement<'a>>, Vec<&'a Rule>) {
        let index = Index::of(self.removed.iter().map(|rule| rule.rule.as_str()));
        let mut pairs = Vec::new();
        for (added, new) in self.added.iter().enumerate() {
            let alike = index.most_like(&new.rule, CANDIDATES).into_iter();
            pairs.extend(alike.map(|removed| (likeness(self.removed[removed], new), added, removed)));
        }
        pairs.sort_by_key(|(likeness, added, removed)| (Reverse(*likeness), *added, *removed));

        let is_one_for_one = self.added.len() == 1 && self.removed.len() == 1;
        let mut removed: Vec<Option<&Rule>> = self.removed.iter().copied().map(Some).collect();
        let mut replacements: Vec<Replacement> = self.added.iter().map(|new| (None, *new)).collect();
        for (likeness, added, position) in pairs {
            if replacements[added].0.is_none() && (likeness >= ALIKE || is_one_for_one) {
                replacements[added].0 = removed[position].take();
            }
        }
        (replacements, removed.into_iter().flatten().collect())
    }
}

/// The percentage of their words that two rules share, and another hundred if they have one message.
fn likeness(old: &Rule, new: &Rule) -> usize {
    let (before, after) = (words(&old.rule), words(&new.rule));
    let shared = 200 * before.intersection(&after).count() / (before.len() + after.len()).max(1);
    if old.message.is_some() && old.message == new.message { shared + 100 } else { shared }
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
            let property = if matches!(holder, Ty::Object(_)) { unescape(name) } else { None };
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

fn is_long(rule: &Rule) -> bool {
    rule.rule.trim().chars().count() > QUOTED_LENGTH
}

/// How many characters two texts share at their start, and how many more at their end.
fn shared_ends(one: &[char], other: &[char]) -> (usize, usize) {
    let start = one.iter().zip(other).take_while(|(ours, theirs)| ours == theirs).count();
    let backward = one[start..].iter().rev().zip(other[start..].iter().rev());
    (start, backward.take_while(|(ours, theirs)| ours == theirs).count())
}

/// Quotes a rule. Of a long one, it quotes the part that differs from its counterpart.
pub fn excerpt(rule: &Rule, counterpart: &Rule) -> String {
    let (text, other) = (characters(rule), characters(counterpart));
    if !is_long(rule) || text == other {
        return quote(&rule.rule);
    }
    let (start, end) = shared_ends(&text, &other);
    let from = start.saturating_sub(CONTEXT);
    let to = text.len().min(text.len() - end + CONTEXT);
    let before = if from > 0 { "…" } else { "" };
    let after = if to < text.len() { "…" } else { "" };
    quote(format!("{before}{}{after}", String::from_iter(&text[from..to])))
}
