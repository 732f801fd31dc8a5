//! Edits a file's text so that only the lines whose data changed are touched.
//!
//! An edit can reach further than its lines: through an anchor, or into a block scalar next to it.
//! So the result is read back, and mended until it holds the wanted data.

mod align;
mod block;
mod edit;
mod flow;

use rustc_hash::FxHashMap;

use self::edit::Edit;
use super::node::{Kind, Node};
use super::read::{Keys, read};
use super::style::Style;
use crate::text::data::Data;
use crate::text::diagnostic::Diagnostics;
use crate::text::source::Source;

/// `node` was understood as `before`, and must come to mean `after`. Whatever the node holds that
/// `before` does not mention, such as `nullable: false`, stays.
pub struct Change<'a> {
    pub node: &'a Node,
    pub before: Data<'a>,
    pub after: Data<'a>,
    pub style: Style,
    /// The value of a key with this name is written afresh if anything in it changed.
    pub rewrite_key: Option<&'a str>,
}

/// What one document must come to hold, and the change whose manner it is written in.
struct Goal<'a> {
    data: Data<'a>,
    manner: Option<&'a Change<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// Leaves aliases alone: an edit to their anchor may give them the right value.
    First,
    /// Spells out every alias, for when an anchor has to go.
    WithoutAliases,
    /// Corrects what an earlier pass left wrong.
    Mend,
}

const MENDING_PASSES: usize = 3;

/// Applies changes to nodes of `documents`, which are all that `text` holds.
/// `None` if no edit gives the wanted data.
pub fn splice(text: &str, documents: &[Node], changes: &[Change]) -> Option<String> {
    let real = changes.iter().filter(|change| change.before != change.after);
    let by_node: FxHashMap<*const Node, &Change> =
        real.map(|change| (std::ptr::from_ref(change.node), change)).collect();
    if by_node.is_empty() {
        return Some(text.to_owned());
    }
    let mut goals = Vec::new();
    for document in documents {
        let mut manner = None;
        let data = changed(document, &by_node, &mut manner).unwrap_or(Data::Lazy(document));
        goals.push(Goal { data, manner });
    }
    for pass in [Pass::First, Pass::WithoutAliases] {
        let edits = edits(text, documents, &goals, pass);
        let are_contained = !edits.is_empty() && edits.iter().all(|edit| edit.is_contained);
        let edited = edit::apply(text, edits);
        if are_contained && !documents.iter().any(has_indirection) {
            return Some(edited);
        }
        if let Some(mended) = mended(edited, &goals) {
            return Some(mended);
        }
    }
    None
}

/// Reads edited text back, and edits it again until it holds what the goals say.
fn mended(mut text: String, goals: &[Goal]) -> Option<String> {
    for _ in 0..=MENDING_PASSES {
        let documents = read(&Source::new("", &text), Keys::Kubernetes, &mut Diagnostics::default()).ok()?;
        if documents.len() != goals.len() {
            return None;
        }
        if documents.iter().zip(goals).all(|(document, goal)| Data::Lazy(document) == goal.data) {
            return Some(text);
        }
        text = edit::apply(&text, edits(&text, &documents, goals, Pass::Mend));
    }
    None
}

fn edits(text: &str, documents: &[Node], goals: &[Goal], pass: Pass) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (document, goal) in documents.iter().zip(goals) {
        let Some(Change { style, rewrite_key, .. }) = goal.manner else { continue };
        let mut editor = Editor { text, style: *style, rewrite_key: *rewrite_key, pass, edits: &mut edits };
        editor.document(document, &goal.data);
    }
    edits
}

/// Finds the edits to one document. Its methods for each of YAML's two styles are in `block` and `flow`.
struct Editor<'a> {
    text: &'a str,
    style: Style,
    rewrite_key: Option<&'a str>,
    pass: Pass,
    edits: &'a mut Vec<Edit>,
}

impl Editor<'_> {
    /// Whether this pass has nothing to do to a node.
    fn leaves(&self, node: &Node, wanted: &Data) -> bool {
        match self.pass {
            Pass::First if self.is_alias(node) => true,
            Pass::WithoutAliases if has_indirection(node) => false,
            _ => Data::Lazy(node) == *wanted,
        }
    }

    fn is_alias(&self, node: &Node) -> bool {
        node.indirect && self.text[node.start as usize..].starts_with('*')
    }

    /// Runs `edits`, and takes them back if they give up.
    fn attempt(&mut self, edits: impl FnOnce(&mut Self) -> Option<()>) -> bool {
        let kept = self.edits.len();
        let done = edits(self).is_some();
        if !done {
            self.edits.truncate(kept);
        }
        done
    }
}

fn has_indirection(node: &Node) -> bool {
    node.indirect
        || node.entries().iter().any(|entry| has_indirection(&entry.value))
        || node.items().iter().any(has_indirection)
}

/// What a node holds once changed; `None` if no change lies in it. `manner` receives the first change that does.
fn changed<'a>(
    node: &'a Node,
    changes: &FxHashMap<*const Node, &'a Change<'a>>,
    manner: &mut Option<&'a Change<'a>>,
) -> Option<Data<'a>> {
    if let Some(change) = changes.get(&std::ptr::from_ref(node)) {
        manner.get_or_insert(change);
        return Some(merged(node, &change.before, &change.after, change.rewrite_key));
    }
    let mut is_changed = false;
    let mut child = |child| {
        let data = changed(child, changes, manner);
        is_changed |= data.is_some();
        data.unwrap_or(Data::Lazy(child))
    };
    let data = match &node.kind {
        Kind::List(items) => Data::List(items.iter().map(child).collect()),
        Kind::Map(entries) => {
            Data::Map(entries.iter().map(|entry| (entry.key.as_str(), child(&entry.value))).collect())
        }
        _ => return None,
    };
    is_changed.then_some(data)
}

/// `after`, with what the node holds beyond `before`.
fn merged<'a>(node: &'a Node, before: &Data<'a>, after: &Data<'a>, rewrite_key: Option<&str>) -> Data<'a> {
    if before == after {
        return Data::Lazy(node);
    }
    match (&node.kind, before.clone().open(), after.clone().open()) {
        (Kind::Map(entries), Data::Map(before), Data::Map(mut after)) => {
            let old: FxHashMap<&str, Data> = before.into_iter().collect();
            let positions: FxHashMap<&str, usize> = after.iter().enumerate().map(|(at, (key, _))| (*key, at)).collect();
            for entry in entries {
                let key = entry.key.as_str();
                match (old.get(key), positions.get(key)) {
                    (Some(old), Some(at)) if rewrite_key != Some(key) || *old == after[*at].1 => {
                        after[*at].1 = merged(&entry.value, old, &after[*at].1, rewrite_key);
                    }
                    (None, None) => after.push((key, Data::Lazy(&entry.value))),
                    _ => {}
                }
            }
            Data::Map(after)
        }
        (Kind::List(items), Data::List(before), Data::List(after)) if before.len() == items.len() => {
            let item = |step| match step {
                align::Step::Keep(at, new) => Some(merged(&items[at], &before[at], &new, rewrite_key)),
                align::Step::Add(_, new) => Some(new),
                align::Step::Drop(_) => None,
            };
            Data::List(align::items(&before, after).into_iter().filter_map(item).collect())
        }
        (_, _, after) => after,
    }
}
