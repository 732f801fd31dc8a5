//! The fields that a new CRD prunes and the old one stored, for the commands that make no whole comparison.

use std::collections::BTreeSet;

use super::fold::fold;
use crate::crd::Crd;
use crate::crd::node::{Fate, Node};
use crate::crd::schema::SchemaPath;

/// The lines that name them, for people. None if there are none.
pub fn pruned_fields(old: &Crd, new: &Crd) -> Vec<String> {
    let mut paths = BTreeSet::new();
    for before in old.versions() {
        let Some(after) = new.versions().find(|after| after.name == before.name) else { continue };
        let [before, after] = [before, after].map(|version| Node::root(version.schema.map(|schema| &**schema)));
        find(before, after, &mut SchemaPath::default(), &mut paths);
    }
    let fields = match paths.len() {
        0 => return Vec::new(),
        1 => "1 field".to_owned(),
        count => format!("{count} fields"),
    };
    let heading = format!("{} loses {fields}, and the values stored there will be pruned:", new.name());
    let lines = fold(paths.iter().map(|path| &path.0[..])).into_iter().map(|line| format!("    {line}"));
    std::iter::once(heading).chain(lines).collect()
}

fn find(old: Node, new: Node, path: &mut SchemaPath, found: &mut BTreeSet<SchemaPath>) {
    if old.is_same(new) || old.schema.is_forbidden() {
        return;
    }
    for (name, _) in old.schema.children() {
        path.push(name);
        match (old.below(name), new.below(name)) {
            (Fate::Kept(before), Fate::Kept(after)) => find(before, after, path, found),
            (Fate::Kept(before), Fate::Pruned) if !before.schema.is_forbidden() => _ = found.insert(path.clone()),
            _ => {}
        }
        path.pop();
    }
}
