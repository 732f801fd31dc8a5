//! The old rules that a proof may use. Each is compiled once, however many proofs there are.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::similar::Index;
use crate::crd::node::Node;
use crate::crd::schema::{self, Schema};
use crate::server::cel::{self, Program};

/// Of a schema with more rules, a proof takes those that are most like the rule that it is about. Otherwise a thousand
/// changed rules would take a million steps.
const MOST_RULES: usize = 32;

/// A rule that compiles.
pub struct CompiledRule {
    pub program: Program,
    pub is_old_self_optional: bool,
}

/// The rules of one schema.
struct SchemaRules {
    /// `None` for one that does not compile.
    compiled: Vec<Option<CompiledRule>>,
    index: OnceCell<Index>,
}

/// It serves one comparison, during which no schema's address can come to mean another.
#[derive(Default)]
pub struct RuleCache {
    of_schemas: RefCell<FxHashMap<*const Schema, Rc<SchemaRules>>>,
}

/// Those of a node, of all that is below it, and of the nodes above it, by the address of their schema.
pub struct OldRules(FxHashMap<*const Schema, Rc<SchemaRules>>);

impl CompiledRule {
    pub fn new(rule: &schema::Rule, node: Node) -> Option<CompiledRule> {
        let program = cel::compile(rule, node.schema, node.is_resource())?;
        Some(CompiledRule { program, is_old_self_optional: rule.optional_old_self == Some(true) })
    }
}

impl RuleCache {
    pub(super) fn around<'a>(&self, old: Node<'a>, above: impl Iterator<Item = Node<'a>>) -> OldRules {
        let mut nodes: Vec<Node> = above.collect();
        let mut seen = BTreeSet::new();
        let mut pending = vec![old];
        while let Some(node) = pending.pop() {
            if seen.insert(std::ptr::from_ref(node.schema)) {
                nodes.push(node);
                pending.extend(node.schema.properties.keys().filter_map(|name| node.field(name).kept()));
                pending.extend(node.schema.items.as_ref().map(|_| node.items()));
                pending.extend(node.schema.values().and(node.other_fields().kept()));
            }
        }
        let with_rules = nodes.into_iter().filter(|node| !node.schema.validations.is_empty());
        OldRules(with_rules.map(|node| (std::ptr::from_ref(node.schema), self.of(node))).collect())
    }

    fn of(&self, node: Node) -> Rc<SchemaRules> {
        let compile = || {
            let compiled = node.schema.validations.iter().map(|rule| CompiledRule::new(rule, node)).collect();
            Rc::new(SchemaRules { compiled, index: OnceCell::new() })
        };
        Rc::clone(self.of_schemas.borrow_mut().entry(node.schema).or_insert_with(compile))
    }
}

impl OldRules {
    /// `subject` is the text of the rule that is to be proved, and the names of the fields on the way to it.
    pub fn of(&self, schema: &Schema, subject: &str) -> Vec<&CompiledRule> {
        let Some(rules) = self.0.get(&std::ptr::from_ref(schema)) else { return Vec::new() };
        if rules.compiled.len() <= MOST_RULES {
            return rules.compiled.iter().flatten().collect();
        }
        let index = rules.index.get_or_init(|| Index::of(schema.validations.iter().map(|rule| rule.rule.as_str())));
        index
            .most_like(subject, MOST_RULES)
            .into_iter()
            .filter_map(|position| rules.compiled[position].as_ref())
            .collect()
    }
}
