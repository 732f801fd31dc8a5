//! The copies of generated webhook configurations: in a chart, in a bundle, or among a ClusterServiceVersion's
//! webhook definitions. Services, namespaces and directives stay the copy's.

mod addition;
mod pairing;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::follow::not_always_there;
use super::hosts::{GeneratedCopy, Host, by_hand};
use crate::files::staged::OutputFile;
use crate::outputs::kept::{self, Difference, Subject};
use crate::text::code;
use crate::text::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::text::source::display_path;
use crate::text::yaml::Node;
use addition::Edit;
use pairing::{Generated, Written, variants};
pub use pairing::{generated, pair, written};

/// What follows the markers, each with the value that the server gives it if it is left out.
const FIELDS: [(&str, &str); 12] = [
    ("admissionReviewVersions", "null"),
    ("failurePolicy", "\"Fail\""),
    ("matchConditions", "null"),
    ("matchPolicy", "\"Equivalent\""),
    ("namespaceSelector", "null"),
    ("objectSelector", "null"),
    ("path", "null"),
    ("reinvocationPolicy", "\"Never\""),
    ("rules", "null"),
    ("sideEffects", "null"),
    ("timeoutSeconds", "10"),
    ("url", "null"),
];
/// Few markers give these, and many charts add them.
const SELECTORS: [&str; 3] = ["matchConditions", "namespaceSelector", "objectSelector"];

pub fn follow(copy: &GeneratedCopy, diagnostics: &mut Diagnostics) -> Result<Vec<OutputFile>> {
    let mut hosts = copy.hosts(&["clientConfig", "kind: ClusterServiceVersion"])?;
    let (hooks, earlier) = (generated(copy.objects), generated(copy.earlier));

    // First whole webhooks come and go.
    let mut edits = Vec::new();
    for (index, variant) in variants(&hosts).iter().enumerate() {
        // A later variant may have only the mutating webhooks, or only the others.
        let mut wanted = hooks.clone();
        wanted.retain(|hook| index == 0 || variant.iter().any(|written| written.can_stand_beside(hook)));
        edits.extend(additions_and_removals(copy, &hosts, variant, &wanted, &earlier, diagnostics)?);
    }
    edits.sort_by_key(|edit| (edit.host, edit.range.start, edit.range.end));
    let mut used: BTreeSet<usize> = edits.iter().map(|edit| edit.host).collect();
    for index in &used {
        let mut text = hosts[*index].manifest.source.text.clone();
        for edit in edits.iter().rev().filter(|edit| edit.host == *index) {
            text.replace_range(edit.range.clone(), &edit.text);
        }
        hosts[*index].manifest = hosts[*index].manifest.with_text(&text)?;
    }

    // Then the fields of each follow.
    let mut changes: Vec<Vec<(&Node, Value, Value)>> = vec![Vec::new(); hosts.len()];
    let mut pairs = Vec::new();
    for variant in variants(&hosts) {
        let indices = hooks.iter().zip(pair(&hooks, &earlier, &variant));
        pairs.extend(indices.filter_map(|(hook, index)| Some((hook, variant[index?]))));
    }
    for (hook, written) in pairs {
        used.insert(written.host);
        let before = earlier.iter().find(|old| old.name() == hook.name());
        let before = before.or(earlier.iter().find(|old| old.field("path") == hook.field("path")));
        let (old, new) = change_of(&written, hook, before, &copy.kept.of(copy.path, hook.name()), diagnostics);
        changes[written.host].extend((old != new).then_some((written.node, old, new)));
    }
    used.into_iter().map(|index| Ok(hosts[index].with_text(edited(&hosts[index], &changes[index])?))).collect()
}

/// The host's text with the changes, read back.
fn edited(host: &Host, changes: &[(&Node, Value, Value)]) -> Result<String> {
    let wanted = || changes.iter().map(|(.., new)| new.clone());
    let text = host.manifest.edited(changes).map_err(|error| by_hand(error, wanted()))?;
    if changes.is_empty() || !host.manifest.is_template() {
        return Ok(text);
    }
    let after = [Host { path: host.path.clone(), original: None, manifest: host.manifest.with_text(&text)? }];
    for (old, new) in written(std::slice::from_ref(host)).iter().zip(written(&after)) {
        let Some((.., wanted)) = changes.iter().find(|(node, ..)| std::ptr::eq(*node, old.node)) else { continue };
        let template = new.manifest.template();
        if let Some(lacking) = template.and_then(|it| not_always_there(wanted, Some(new.node), it, &new.node.range())) {
            let message = format!(
                "{} would not always render the webhook {} as its marker has it",
                host.manifest.source.name,
                old.name()
            );
            let finding = Diagnostic::of(code::EDIT_BY_HAND, message).at(host.manifest.source.span(old.node.range()));
            return Err(by_hand(finding, Some(lacking)));
        }
    }
    Ok(text)
}

fn additions_and_removals(
    copy: &GeneratedCopy,
    hosts: &[Host],
    all: &[Written],
    hooks: &[Generated],
    earlier: &[Generated],
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Edit>> {
    let (pairs, earlier_pairs) = (pair(hooks, earlier, all), pair(earlier, &[], all));
    // Each webhook in the copy that a marker gives or gave, with whether it mutates.
    let ours = pairs.iter().zip(hooks).chain(earlier_pairs.iter().zip(earlier));
    let ours = Vec::from_iter(ours.filter_map(|(index, hook)| Some((all[(*index)?], hook.is_mutating))));

    let mut edits = Vec::new();
    for (hook, paired) in hooks.iter().zip(&pairs) {
        if paired.is_some() || copy.kept.of(copy.path, hook.name()).may_lack("webhook") {
            continue;
        }
        let home = ours.iter().find(|(other, is_mutating)| other.is_definition || *is_mutating == hook.is_mutating);
        let mut siblings = all.to_vec();
        siblings.retain(|sibling| home.is_some_and(|(other, _)| std::ptr::eq(sibling.list, other.list)));
        let Some(edit) = addition::of(hook, &siblings) else {
            let path = display_path(siblings.first().map_or(copy.path, |sibling| &hosts[sibling.host].path));
            let message =
                format!("{path} lacks the webhook {}, and has no plain one that it could be like", hook.name());
            return Err(by_hand(
                Diagnostic::of(code::EDIT_BY_HAND, message),
                Some(json!([addition::to_show(hook, hosts)])),
            ));
        };
        edits.push(edit);
    }

    for (index, written) in all.iter().enumerate().filter(|(index, _)| !pairs.contains(&Some(*index))) {
        let kept = copy.kept.of(copy.path, written.name());
        let is_among_ours = ours.iter().any(|(other, _)| other.host == written.host || other.has_service_of(written));
        if earlier_pairs.contains(&Some(index)) {
            // This fails for a webhook that shares its lines with another.
            written.manifest.own_lines(written.node)?;
            edits.push(Edit {
                host: written.host,
                range: written.manifest.extent_of(written.node),
                text: String::new(),
            });
        } else if is_among_ours && !kept.may_lack("marker") {
            let place = written.manifest.source.span(written.node.range());
            let message = format!("{} has the webhook {}, which no marker gives", place.source.name, written.name());
            let help = ["delete it".to_owned()].into_iter().chain(kept.how_to_keep(["marker"]));
            diagnostics.report(Diagnostic::of(code::WEBHOOK_WITHOUT_MARKER, message).at(place).help_lines(help));
        }
    }
    Ok(edits)
}

/// The fields of a copy that must change, as they are and as they must be. `before` is what its marker gave before.
fn change_of(
    written: &Written,
    hook: &Generated,
    before: Option<&Generated>,
    kept: &Subject,
    diagnostics: &mut Diagnostics,
) -> (Value, Value) {
    let (mut old, mut new) = (json!({}), json!({}));
    let was_renamed = before.is_some_and(|before| before.name() == written.name() && before.name() != hook.name());
    for (field, default) in FIELDS.into_iter().chain(was_renamed.then_some(("name", "null"))) {
        let Some(keys) = written.keys_of(field) else { continue };
        let (wanted, present) = (hook.field(field), written.field(field));
        let came_from_marker = before.is_some_and(|before| before.field(field) == present.as_ref());
        let is_the_copys = match field {
            // Where a copy is served is its own choice, unless both it and the marker have a URL.
            "url" => wanted.is_none() || present.is_none(),
            "path" => {
                hook.field("url").is_some() || (written.entry("url").is_some() && !written.is_by_directive(field))
            }
            _ => SELECTORS.contains(&field) && wanted.is_none() && !came_from_marker,
        };
        if is_the_copys || as_served(wanted, default) == as_served(present.as_ref(), default) {
            continue;
        }

        // A directive is the chart's choice, for as long as the marker stays as it was.
        let is_by_directive = written.is_by_directive(field);
        let in_file = if is_by_directive { None } else { present.as_ref() };
        if kept.keeps(field, wanted, in_file, diagnostics) {
            continue;
        }
        if !is_by_directive {
            put(&mut old, &keys, present.as_ref());
            put(&mut new, &keys, wanted);
        } else if before.is_some_and(|before| before.field(field) != wanted) {
            let place = written.manifest.source.span(written.node.range());
            let message =
                format!("{} works out `{field}` of {}, whose marker has changed", place.source.name, hook.name());
            let mut help = vec!["make the change by hand, since a directive gives this field".to_owned()];
            help.extend(kept.how_to_keep_lines([kept::line(field, &Difference::new(wanted, None))]));
            diagnostics.report(Diagnostic::of(code::EDIT_BY_HAND, message).at(place).help_lines(help));
        }
    }
    (old, new)
}

/// Makes the maps on the way even where there is no value, so that only the last key counts as removed.
fn put(item: &mut Value, keys: &[&str], value: Option<&Value>) {
    match (keys, value) {
        ([key], Some(value)) => item[key] = value.clone(),
        ([key, rest @ ..], _) if !rest.is_empty() => {
            if !item[key].is_object() {
                item[key] = json!({});
            }
            put(&mut item[key], rest, value);
        }
        _ => {}
    }
}

/// The order within a rule does not count, and nor does a scope of `*`.
fn as_served(value: Option<&Value>, default: &str) -> Value {
    let mut value = value.cloned().unwrap_or_else(|| serde_json::from_str(default).unwrap_or_default());
    for rule in value.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        rule.retain(|key, scope| key != "scope" || scope != "*");
        for list in rule.values_mut().filter_map(Value::as_array_mut) {
            list.sort_by_key(Value::to_string);
        }
    }
    value
}
