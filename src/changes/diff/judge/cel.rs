//! CEL rules, compared as tokens. A new rule is harmless if plain logic derives it from the old ones.

use std::collections::BTreeMap;

use super::Verdict;
use super::junctor::IsAbsent;
use crate::changes::diff::change::quote_all;
use crate::changes::diff::rule::Rule;
use crate::changes::diff::side::Knows;
use crate::crd::schema;

/// How deep into brackets and operators a proof looks.
const DEPTH: usize = 16;

type Tokens = [String];

/// What decides whether a rule passes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Meaning {
    /// A rule that names `oldSelf` is skipped on creation, unless `optionalOldSelf` is set.
    updates_only: bool,
    tokens: Vec<String>,
}

pub fn judge(old: &[schema::Rule], new: &[schema::Rule], knows: Knows, is_absent: IsAbsent) -> Vec<Verdict> {
    let [old, new] = [old, new].map(|rules| rules.iter().map(|it| (Meaning::of(it), it)).collect::<BTreeMap<_, _>>());
    let follows = |meaning: &Meaning| {
        let mut prover = Prover { facts: Vec::new(), is_absent };
        let in_force = old.keys().filter(|had| !had.updates_only || meaning.updates_only);
        in_force.for_each(|had| prover.assume(&had.tokens, DEPTH));
        prover.proves(&meaning.tokens, DEPTH)
    };
    let (harmless, harmful): (Vec<_>, Vec<_>) =
        new.iter().filter(|(meaning, _)| !old.contains_key(meaning)).partition(|(meaning, _)| follows(meaning));
    let removed: Vec<_> = old.iter().filter(|(meaning, _)| !new.contains_key(meaning)).collect();
    let texts = |rules: &[(&Meaning, &&schema::Rule)]| quote_all(rules.iter().map(|(_, it)| &it.rule));

    let mut verdicts = Vec::new();
    let (rule, added) = if harmful.is_empty() { (Rule::CelLoosened, harmless) } else { (Rule::CelTightened, harmful) };
    match (texts(&removed), texts(&added)) {
        (from, to) if from.is_empty() && to.is_empty() => {}
        (from, to) if from == to => verdicts.push((rule, format!("CEL rule {to} changed, or its optionalOldSelf did"))),
        (from, to) if from.is_empty() => verdicts.push((rule, format!("CEL rule {to} added"))),
        (from, to) if to.is_empty() => verdicts.push((rule, format!("CEL rule {from} removed"))),
        (from, to) => verdicts.push((rule, format!("CEL rule {from} replaced by {to}"))),
    }
    let is_reworded = |old: &schema::Rule, new: &schema::Rule| {
        let schema::Rule { rule, message, message_expression, reason, field_path, optional_old_self: _, place: _ } =
            old;
        let wording = [message, message_expression, reason, field_path];
        *rule != new.rule
            || (knows.prose && wording != [&new.message, &new.message_expression, &new.reason, &new.field_path])
    };
    let reworded: Vec<_> =
        new.iter().filter(|(key, it)| old.get(key).is_some_and(|had| is_reworded(had, it))).collect();
    if !reworded.is_empty() {
        verdicts.push((Rule::CelReworded, format!("CEL rule {} has another message or layout", texts(&reworded))));
    }
    verdicts
}

impl Meaning {
    fn of(rule: &schema::Rule) -> Meaning {
        let tokens = unwrapped(&tokens(&rule.rule)).to_vec();
        let updates_only = tokens.iter().any(|token| token == "oldSelf") && rule.optional_old_self != Some(true);
        Meaning { updates_only, tokens }
    }
}

struct Prover<'a> {
    /// Expressions that are true of every resource that worked.
    facts: Vec<&'a Tokens>,
    is_absent: IsAbsent<'a>,
}

enum Shape<'a> {
    Choice(&'a Tokens, &'a Tokens, &'a Tokens),
    Any(Vec<&'a Tokens>),
    All(Vec<&'a Tokens>),
    Not(&'a Tokens),
    Atom,
}

impl<'a> Prover<'a> {
    fn assume(&mut self, fact: &'a Tokens, depth: usize) {
        match shape(fact, depth) {
            Shape::All(parts) => parts.into_iter().for_each(|part| self.assume(part, depth - 1)),
            _ => self.facts.push(fact),
        }
    }

    fn proves(&self, goal: &Tokens, depth: usize) -> bool {
        if goal == ["true"] || self.facts.iter().any(|fact| entails(fact, goal)) {
            return true;
        }
        match shape(goal, depth) {
            Shape::All(parts) => parts.iter().all(|part| self.proves(part, depth - 1)),
            Shape::Any(parts) => {
                let is_offered = |case: &&Tokens| parts.iter().any(|part| entails(case, part));
                let is_narrower =
                    |fact| matches!(shape(fact, depth), Shape::Any(cases) if cases.iter().all(is_offered));
                parts.iter().any(|part| self.proves(part, depth - 1)) || self.facts.iter().copied().any(is_narrower)
            }
            Shape::Choice(condition, then, otherwise) => {
                (self.refutes(condition, depth - 1) && self.proves(otherwise, depth - 1))
                    || (self.proves(condition, depth - 1) && self.proves(then, depth - 1))
            }
            Shape::Not(inner) => self.refutes(inner, depth - 1),
            Shape::Atom => false,
        }
    }

    fn refutes(&self, claim: &Tokens, depth: usize) -> bool {
        match (shape(claim, depth), claim) {
            (Shape::All(parts), _) => parts.iter().any(|part| self.refutes(part, depth - 1)),
            (Shape::Any(parts), _) => parts.iter().all(|part| self.refutes(part, depth - 1)),
            (Shape::Atom, [start @ .., field, end]) => {
                start == ["has", "(", "self", "."] && end == ")" && (self.is_absent)(field)
            }
            _ => false,
        }
    }
}

/// The same expression, or the same quantity held to a nearer number.
fn entails(fact: &Tokens, goal: &Tokens) -> bool {
    /// The quantity, whether it is bounded from above, and the bound as an upper one.
    fn bound(tokens: &Tokens) -> Option<(&Tokens, bool, (i128, bool))> {
        let [quantity @ .., operator, number] = tokens else { return None };
        let number = i128::from(number.parse::<u64>().ok()?);
        let (is_upper, includes) = (operator.starts_with('<'), operator.ends_with('='));
        (matches!(operator.as_str(), "<" | "<=" | ">" | ">=") && !has_operator(quantity)).then_some((
            quantity,
            is_upper,
            (if is_upper { number } else { -number }, includes),
        ))
    }
    fact == goal || bound(fact).zip(bound(goal)).is_some_and(|(a, b)| (a.0, a.1) == (b.0, b.1) && a.2 <= b.2)
}

/// Whether a comparison or something that binds less tightly stands outside all brackets.
fn has_operator(tokens: &Tokens) -> bool {
    let is_operator = |token: &str| matches!(token, "?" | "||" | "&&" | "==" | "!=" | "<" | "<=" | ">" | ">=" | "in");
    outermost(tokens).any(|index| is_operator(&tokens[index]))
}

fn shape(tokens: &Tokens, depth: usize) -> Shape<'_> {
    if depth == 0 {
        return Shape::Atom;
    }
    // After a dot, a question mark is the optional operator.
    let at = |operator: &'static str| {
        outermost(tokens).filter(move |index| tokens[*index] == operator && *index > 0 && tokens[index - 1] != ".")
    };
    let split = |operator| {
        let (starts, ends) = (at(operator).map(|index| index + 1), at(operator).chain([tokens.len()]));
        [0].into_iter().chain(starts).zip(ends).map(|(start, end)| unwrapped(&tokens[start..end])).collect()
    };
    if let Some(question) = at("?").next() {
        let Some(colon) = at(":").find(|colon| *colon > question) else { return Shape::Atom };
        let [condition, then, otherwise] =
            [&tokens[..question], &tokens[question + 1..colon], &tokens[colon + 1..]].map(unwrapped);
        return Shape::Choice(condition, then, otherwise);
    }
    match tokens {
        _ if at("||").next().is_some() => Shape::Any(split("||")),
        _ if at("&&").next().is_some() => Shape::All(split("&&")),
        [first, rest @ ..] if first == "!" && !has_operator(rest) => Shape::Not(unwrapped(rest)),
        _ => Shape::Atom,
    }
}

/// The positions of the tokens that no bracket encloses, opening brackets included.
fn outermost(tokens: &Tokens) -> impl Iterator<Item = usize> {
    let mut depth = 0_usize;
    (0..tokens.len()).filter(move |index| {
        let is_outermost = depth == 0;
        match tokens[*index].as_str() {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outermost
    })
}

/// Without the parentheses around the whole.
fn unwrapped(mut tokens: &Tokens) -> &Tokens {
    for _ in 0..DEPTH {
        match tokens {
            [open, inner @ .., close] if open == "(" && close == ")" && outermost(tokens).count() == 1 => {
                tokens = inner
            }
            _ => break,
        }
    }
    tokens
}

/// Drops white space and comments, and gives a simple string the same quotes whichever it had.
fn tokens(text: &str) -> Vec<String> {
    let mut tokens: Vec<String> = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let is_word = |character: char| character.is_alphanumeric() || character == '_';
        let length = match first {
            '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            '"' | '\'' => {
                let is_raw =
                    tokens.last().is_some_and(|last| matches!(last.to_lowercase().as_str(), "r" | "br" | "rb"));
                string_length(rest, is_raw)
            }
            _ if is_word(first) => rest.find(|character| !is_word(character)).unwrap_or(rest.len()),
            _ if ["&&", "||", "==", "!=", "<=", ">="].iter().any(|operator| rest.starts_with(operator)) => 2,
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        match token.strip_prefix('"').and_then(|token| token.strip_suffix('"')) {
            Some(inner) if !inner.contains(['"', '\'']) => tokens.push(format!("'{inner}'")),
            _ if token.starts_with("//") => {}
            _ => tokens.push(token.to_owned()),
        }
        rest = after.trim_start();
    }
    tokens
}

fn string_length(text: &str, is_raw: bool) -> usize {
    let bytes = text.as_bytes();
    let quotes = &bytes[..if bytes.starts_with(&[bytes[0]; 3]) { 3 } else { 1 }];
    let mut at = quotes.len();
    while at < bytes.len() {
        if bytes[at..].starts_with(quotes) {
            return at + quotes.len();
        }
        at += if bytes[at] == b'\\' && !is_raw { 2 } else { 1 };
    }
    bytes.len()
}
