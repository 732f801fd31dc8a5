//! The permissions that a generated role keeps otherwise than its markers give them.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::Kept;
use crate::outputs::copy::permissions::{self, Permission};
use crate::outputs::copy::roles::{role_name, rules_of};
use crate::text::diagnostic::Diagnostics;

/// The `generated` roles of a file with the differences that it keeps. `None` if it keeps none.
pub fn apply(kept: &Kept, path: &Path, generated: &[Value], existing: &[Value]) -> Option<Vec<Value>> {
    let mut roles = generated.to_vec();
    for role in &mut roles {
        let name = role_name(role);
        let subject = kept.of(path, &name);
        let wanted = permissions::of_rules(rules_of(role));
        // Only `init` learns from the file on disk. Any other run goes by the record alone.
        let namesake = if kept.is_recording() { existing.iter().find(|old| role_name(old) == name) } else { None };
        let present = namesake.map(|old| permissions::of_rules(rules_of(old)));

        // A line with no value is a permission that the file lacks, and one with a rule is one that it has besides.
        let is_lacking = |permission: &&Permission| {
            let place = permission.to_string();
            present.as_ref().map_or(subject.has(&place), |it| !it.contains(permission)) && subject.may_lack(&place)
        };
        let lacking: BTreeSet<Permission> = wanted.iter().filter(is_lacking).cloned().collect();
        let mut extra =
            permissions::of_rules(subject.entries().filter_map(|(_, entry)| entry.difference.kept.as_ref()));
        extra.extend(present.unwrap_or_default());
        let extra = Vec::from_iter(&extra - &wanted);
        for permission in &extra {
            let rule = &permissions::to_rules(std::slice::from_ref(permission))[0];
            subject.keeps(&permission.to_string(), None, Some(rule), &mut Diagnostics::default());
        }

        let mut rules = Vec::new();
        for rule in rules_of(role) {
            let own = permissions::of_rules([rule]);
            match own.is_disjoint(&lacking) {
                true => rules.push(rule.clone()),
                false => rules.extend(permissions::to_rules(&Vec::from_iter(&own - &lacking))),
            }
        }
        rules.extend(permissions::to_rules(&extra));
        role["rules"] = rules.into();
    }
    (roles != generated).then_some(roles)
}

/// Whether the two have the same roles with the same permissions, however those are grouped into rules.
pub fn are_alike(left: &[Value], right: &[Value]) -> bool {
    let meaning = |role: &Value| (role_name(role), permissions::of_rules(rules_of(role)));
    left.iter().map(meaning).eq(right.iter().map(meaning))
}
