//! Proves that `generate` would change no file and that `check` would pass, and leaves out what stands in the way.

use serde_json::json;

use super::coverage::Row;
use super::draft::{Draft, Part};
use super::trial::{Outcome, Trial};
use super::{allow, paths};
use crate::outputs::kept::Differences;
use crate::text::diagnostic::Level;
use crate::text::source::display_path;

/// Returns the differences that the draft keeps, and its check.
pub fn prove(trial: &Trial, draft: &mut Draft) -> (Differences, Outcome) {
    loop {
        let kept = trial.differences(draft);
        let outcome = trial.check(draft, &kept);
        let has_findings = outcome.diagnostics.iter().any(|diagnostic| diagnostic.level >= Level::Finding);
        if has_findings && drop_an_installer(trial, draft) {
            continue;
        }
        let of_whole = match failure(draft, &outcome) {
            Some(reason) if !draft.parts.is_empty() => reason,
            _ => return (kept, outcome),
        };

        // Each part is tried alone, first those that the failure names. If all pass, the first of those gives way.
        let mut suspects: Vec<usize> = (0..draft.parts.len()).rev().collect();
        suspects.sort_by_key(|index| !of_whole.contains(&draft.parts[*index].row.path));
        let fails_alone = |index: &usize| {
            let alone = draft.with_only(draft.parts[*index].clone());
            Some((*index, failure(&alone, &trial.check(&alone, &trial.differences(&alone)))?))
        };
        let (index, why) = suspects.iter().find_map(fails_alone).unwrap_or((suspects[0], of_whole));
        if !become_a_copy(&mut draft.parts[index]) {
            let path = draft.parts.remove(index).row.path;
            draft.rows.push(Row::not_at_all(&path, format!("It is left out, since {why}.")));
        }
    }
}

/// A kustomization's patches may leave blanks that only another tool fills. Returns whether one did, and was dropped.
fn drop_an_installer(trial: &Trial, draft: &mut Draft) -> bool {
    let mut targets = draft.owners(true).into_iter().map(|(target, _)| target.clone());
    let Some(target) = targets.find(|target| target.contains_key("atInstall") && !trial.is_sound(target, draft)) else {
        return false;
    };
    for (keys, _) in draft.parts.iter_mut().flat_map(|part| &mut part.entries).filter(|(keys, _)| *keys == target) {
        keys.shift_remove("atInstall");
    }
    let path = target["atInstall"][0]["kustomization"].as_str().map(|it| paths::join(it, "kustomization.yaml"));
    let reason = "What it makes of the CRDs is not checked. To see why, name it under `atInstall`.";
    draft.rows.extend(path.map(|path| Row::not_at_all(&path, reason)));
    true
}

/// Why a check fails. A CRD that the server would refuse is the repository's own fault, and does not count.
fn failure(draft: &Draft, outcome: &Outcome) -> Option<String> {
    let verdicts = outcome.run.as_ref().map_or(&[][..], |run| &run.build.verdicts);
    for diagnostic in outcome.diagnostics.iter().filter(|it| !verdicts.contains(it)) {
        let is_fatal_warning = diagnostic.code.is_some_and(|it| it.fails_check() && !allow::WARNINGS.contains(&it));
        if diagnostic.level >= Level::Finding || is_fatal_warning {
            return Some(diagnostic.message.clone());
        }
    }
    for pending in outcome.plan.iter().filter(|pending| !pending.is_current()) {
        let file = display_path(&pending.file.path());
        let is_in_new_part = draft.parts.iter().any(|part| part.is_new && paths::is_inside(&file, &part.row.path));
        if !(draft.files.contains_key(&file) || (is_in_new_part && pending.digest.is_none())) {
            return Some(format!("`generate` would change {file}"));
        }
    }
    None
}

/// A `copy` leaves alone what a `folder` or a `bundle` would write otherwise. Returns whether the part had one.
fn become_a_copy(part: &mut Part) -> bool {
    let mut had_one = false;
    for (target, output) in &mut part.entries {
        let is_generated = target.get("source").is_some_and(|source| source.get("crds").is_none());
        if let Some(output) = output.as_mut().filter(|output| is_generated && output.get("copy").is_none()) {
            json_patch::merge(output, &json!({ "folder": null, "bundle": null, "header": null, "fileName": null }));
            output["copy"] = part.row.path.as_str().into();
            had_one = true;
        }
    }
    had_one
}
