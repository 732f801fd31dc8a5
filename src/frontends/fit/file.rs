//! Writes the cuts of all CRDs as one overrides file.

use std::collections::BTreeMap;

use super::Outcome;
use super::cut::{Action, Cut, Key, Loss};
use super::subject::Subject;
use crate::overrides::Overrides;
use crate::text::diagnostic::{Diagnostics, grouped, printable};
use crate::text::source::Source;

pub fn text(subjects: &[Subject], outcomes: &[Outcome], existing: Option<&Source>) -> String {
    let before = existing.map_or("", |source| source.text.as_str());
    if outcomes.is_empty() {
        return if before.is_empty() { "# Every CRD fits as it is.\n".to_owned() } else { before.to_owned() };
    }

    // A rule for all CRDs would replace one that the file has for the same type, and yield to its `fieldOverrides`.
    let (had, faults) = parsed(before);
    let shared = if had.is_empty() { shared_cuts(subjects, outcomes) } else { BTreeMap::new() };
    let rules = heading(outcomes) + &sections(outcomes, &shared);
    if before.is_empty() {
        return rules;
    }

    // The rules need a document of their own if the file is JSON, or has one of their keys already.
    let before = before.trim_end_matches(['\n', '\r']);
    let joined = format!("{before}\n\n{rules}");
    if parsed(&joined).1 == faults { joined } else { format!("{before}\n---\n{rules}") }
}

/// With the number of its faults.
fn parsed(text: &str) -> (Overrides, usize) {
    let mut faults = Diagnostics::default();
    let overrides = Overrides::parse(&Source::new("", text), &mut faults);
    (overrides, faults.len())
}

/// The cuts by type that every CRD with that type has, each with its savings summed.
fn shared_cuts<'a>(subjects: &[Subject], outcomes: &'a [Outcome]) -> BTreeMap<(&'a Key, &'a Action), Cut> {
    let mut takers: BTreeMap<(&Key, &Action), (Cut, Vec<&str>)> = BTreeMap::new();
    for outcome in outcomes {
        for cut in &outcome.cuts {
            let nothing_yet = || (Cut { saves: 0, costs: 0, ..cut.clone() }, Vec::new());
            let (sum, names) = takers.entry((&cut.key, &cut.action)).or_insert_with(nothing_yet);
            sum.saves += cut.saves;
            sum.costs += cut.costs;
            sum.loss = sum.loss.max(cut.loss);
            names.push(&outcome.name);
        }
    }
    takers.retain(|(key, _), (_, names)| match key {
        Key::Type(name) => subjects.iter().all(|subject| names.contains(&subject.name.as_str()) || !subject.uses(name)),
        Key::Path(_) => false,
    });
    takers.into_iter().map(|(rule, (sum, _))| (rule, sum)).collect()
}

fn heading(outcomes: &[Outcome]) -> String {
    let mut text =
        "# These rules come from `crdforge size --fit`, and make no breaking change. In bytes of JSON:\n".to_owned();
    for Outcome { name, before, after, finding, .. } in outcomes {
        let verdict = if finding.is_some() { ", which is still too large" } else { "" };
        text += &format!("#   {}: {} -> {}{verdict}\n", printable(name), grouped(*before), grouped(*after));
    }
    text
}

/// One for each kind of loss.
fn sections(outcomes: &[Outcome], shared: &BTreeMap<(&Key, &Action), Cut>) -> String {
    let mut by_loss: BTreeMap<Loss, String> = BTreeMap::new();
    for cut in shared.values() {
        *by_loss.entry(cut.loss).or_default() += &cut.rule(None);
    }
    for outcome in outcomes {
        for cut in outcome.cuts.iter().filter(|cut| !shared.contains_key(&(&cut.key, &cut.action))) {
            *by_loss.entry(cut.loss).or_default() += &cut.rule(Some(&outcome.name));
        }
    }
    let section = |(loss, rules): (Loss, String)| format!("\n# {}\n{rules}", loss.effect().replace('\n', "\n# "));
    by_loss.into_iter().map(section).collect()
}
