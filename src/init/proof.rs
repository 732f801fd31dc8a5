//! Proves that `generate` would change no file and that `check` would pass, and leaves out what stands in the way.

use serde_json::json;

use super::coverage::Row;
use super::draft::{Draft, Part};
use super::paths;
use super::trial::{Outcome, Trial};
use crate::outputs::kept::Differences;
use crate::text::code;
use crate::text::diagnostic::Level;
use crate::text::source::display_path;

/// Returns the differences that the draft keeps, and its check.
pub fn prove(trial: &Trial, draft: &mut Draft) -> (Differences, Outcome) {
    loop {
        let kept = trial.differences(draft);
        let outcome = trial.check(draft, &kept);
        let Some(of_whole) = failure(draft, &outcome).filter(|_| !draft.parts.is_empty()) else {
            return (kept, outcome);
        };

        // The parts that the failure names are tried alone, and then the others.
        let (named, others): (Vec<usize>, Vec<usize>) =
            (0..draft.parts.len()).partition(|index| of_whole.contains(&draft.parts[*index].row.path));
        let fails_alone = |index: &usize| {
            let alone = draft.with_only(draft.parts[*index].clone());
            Some((*index, failure(&alone, &trial.check(&alone, &trial.differences(&alone)))?))
        };
        let mut failing: Vec<(usize, String)> = named.iter().filter_map(fails_alone).collect();
        if failing.is_empty() {
            failing.extend(others.iter().filter_map(fails_alone));
        }
        // If each passes, they are in one another's way, and the last gives way.
        if failing.is_empty() {
            failing.push((named.last().copied().unwrap_or(draft.parts.len() - 1), of_whole));
        }
        for (index, why) in failing.into_iter().rev() {
            if !become_a_copy(&mut draft.parts[index]) {
                let path = draft.parts.remove(index).row.path;
                draft.rows.push(Row::not_at_all(&path, format!("It is left out, since {why}.")));
            }
        }
    }
}

/// Why a check fails. A CRD that the server would refuse is the repository's own fault, and does not count.
fn failure(draft: &Draft, outcome: &Outcome) -> Option<String> {
    let verdicts = outcome.run.as_ref().map_or(&[][..], |run| &run.build.verdicts);
    for diagnostic in outcome.diagnostics.iter().filter(|it| !verdicts.contains(it)) {
        // The project file will allow the deepcopy files that no generator covers.
        let is_fatal_warning = diagnostic.code.is_some_and(|it| it.fails_check() && it != code::DEEPCOPY_NOT_COVERED);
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
            let copy =
                json!({ "folder": null, "bundle": null, "header": null, "fileName": null, "copy": part.row.path });
            json_patch::merge(output, &copy);
            had_one = true;
        }
    }
    had_one
}
