//! The questions that can be put to the prover about one node.

use std::cell::OnceCell;

use super::keywords;
use super::old_rules::{CompiledRule, OldRules, RuleCache};
use super::proof::{Above, Pairing, Proof, Setting};
use super::shift::{self, Shift, Use};
use crate::crd::node::Node;
use crate::crd::schema::{Rule, Schema};
use crate::server::cel::escape;

/// All that a proof may assume at one node: the old schema there, and the old rules at, above and below it.
pub struct Premises<'a> {
    pub old: Node<'a>,
    /// The node that rules are run under.
    pub new: Node<'a>,
    above: &'a [Above<'a>],
    pairing: Pairing,
    cache: &'a RuleCache,
    /// Gathered by the first proof, since most nodes need none.
    old_rules: OnceCell<OldRules>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Conclusion {
    Holds,
    /// It holds unless an integer is sent as `1.0`. The schema takes that, and a rule that reads it ends in an error.
    HoldsButForFloatIntegers,
    NotShown,
    DoesNotCompile,
}

impl<'a> Premises<'a> {
    pub fn new(old: Node<'a>, new: Node<'a>, above: &'a [Above<'a>], cache: &'a RuleCache) -> Premises<'a> {
        Premises { old, new, above, pairing: Pairing::Kept, cache, old_rules: OnceCell::new() }
    }

    /// For a node whose `oldSelf` the new CRD no longer finds.
    pub fn unpaired(self) -> Premises<'a> {
        Premises { pairing: Pairing::Lost, ..self }
    }

    pub fn conclude(&self, rule: &Rule) -> Conclusion {
        let Some(compiled) = CompiledRule::new(rule, self.new) else { return Conclusion::DoesNotCompile };
        let proof = Proof::doubting(rule, &compiled, self.setting());
        let reads_integer = proof.reads_integer();
        if !proof.refute_with(self.old_rules()) {
            return Conclusion::NotShown;
        }

        let with_floats = Setting { has_float_integers: true, ..self.setting() };
        if reads_integer && !Proof::doubting(rule, &compiled, with_floats).refute_with(self.old_rules()) {
            return Conclusion::HoldsButForFloatIntegers;
        }
        Conclusion::Holds
    }

    /// Of some rules that both sides have, those that a change beneath them may make refuse more.
    pub fn shifted_rules<'r>(&self, rules: impl ExactSizeIterator<Item = &'r Rule>) -> Vec<(&'r Rule, Shift)> {
        let mut shifted = Vec::new();
        if rules.len() == 0 || shift::find(self.old, self.new, Use::Any).is_none() {
            return shifted;
        }
        for rule in rules {
            // A rule that no longer compiles makes the server refuse the CRD, which is reported as that.
            let Some(compiled) = CompiledRule::new(rule, self.new) else { continue };
            let proof = Proof::doubting(rule, &compiled, self.setting());
            if let Some(shift) = proof.first_shift()
                && !proof.refute_with(self.old_rules())
            {
                shifted.push((rule, shift));
            }
        }
        shifted
    }

    /// True if the old rules made sure of this keyword, as `schema` has it.
    pub fn imply_keyword(&self, keyword: &str, schema: &Schema) -> bool {
        self.can_imply() && keywords::as_rule(keyword, self.old, schema).is_some_and(|text| self.imply(&text))
    }

    /// True if every object that the old CRD took was sent with this field.
    pub fn imply_presence(&self, name: &str) -> bool {
        // Rules see an old default, and the server drops a status after them.
        let is_plain = self.old.schema.properties.get(name).is_some_and(|field| field.default.is_none());
        if !is_plain || self.old.is_root() || !self.can_imply() {
            return false;
        }
        escape(name).is_some_and(|field| self.imply(&format!("has(self.{field})")))
    }

    fn can_imply(&self) -> bool {
        let mut nodes = self.above.iter().map(|above| above.old).chain([self.old]);
        // The server runs no rule on a null, which an enum refuses.
        !self.old.schema.nullable && nodes.any(|node| !node.schema.validations.is_empty())
    }

    /// A keyword takes `1.0` for an integer, so the spelling does not matter here.
    fn imply(&self, text: &str) -> bool {
        let rule = Rule { rule: text.into(), ..Rule::default() };
        let Some(compiled) = CompiledRule::new(&rule, self.new) else { return false };
        Proof::doubting(&rule, &compiled, self.setting()).refute_with(self.old_rules())
    }

    fn setting(&self) -> Setting<'a> {
        Setting { old: self.old, new: self.new, above: self.above, pairing: self.pairing, has_float_integers: false }
    }

    fn old_rules(&self) -> &OldRules {
        self.old_rules.get_or_init(|| self.cache.around(self.old, self.above.iter().map(|above| above.old)))
    }
}
