//! Finds the cuts for one CRD. Each kind is used up before the next, more harmful one is touched.

use std::collections::BTreeMap;

use super::cover::{self, Goal, Reach};
use super::cut::{Action, Cut, Key, Loss};
use super::layout::Layout;
use super::offers::{self, Offer};
use super::subject::Subject;
use crate::crd::Crd;
use crate::crd::schema::SchemaPath;

/// One part in so many of the budget may go unused, for the sake of a shorter file.
const SPARE_PARTS: u64 = 40;
/// The lengths, in bytes, to which descriptions are shortened where dropping them would save far too much.
const LENGTHS: [usize; 8] = [640, 400, 250, 160, 100, 60, 40, 20];

/// If nothing is enough, the cuts that come closest.
pub fn cuts_for(subject: &Subject) -> Vec<Cut> {
    let given = subject.crds();
    let layout = Layout::of(&given[0]);
    let upstream = enough(subject, &[], &layout, offers::upstream_descriptions(&layout), Loss::UpstreamDescriptions);
    if let Some(cuts) = upstream {
        return spare(subject, cuts);
    }

    let all_upstream = picked(&layout, &offers::packages(&layout), Loss::UpstreamDescriptions, Goal::ALL);
    let without_upstream = subject.with(&all_upstream);
    let rest = Layout::of(&without_upstream[0]);
    if let Some(cuts) = enough(subject, &all_upstream, &rest, offers::own_descriptions(&rest), Loss::OwnDescriptions) {
        return spare(subject, cuts);
    }

    let everything = Reach::of(Vec::from_iter(std::iter::once(0..layout.nodes.len())), 0);
    let at_root =
        Offer { key: Key::Path(".".into()), action: Action::Shorten(0), reach: everything, by_path: Vec::new() };
    let undescribed = picked(&layout, &[at_root], Loss::OwnDescriptions, Goal::ALL);
    let cuts = with_open_objects(subject, undescribed, Loss::Checks);
    let fits = |cuts: &[Cut]| subject.excess(&subject.with(cuts)) == 0;
    if fits(&cuts) {
        return cuts;
    }
    // To stop pruning is worth it only if the CRD then fits.
    let with_more = with_open_objects(subject, cuts.clone(), Loss::ChecksAndPruning);
    if fits(&with_more) { with_more } else { cuts }
}

/// `earlier`, and as many of the offers as make the CRD fit. `None` if all of them do not.
fn enough(subject: &Subject, earlier: &[Cut], layout: &Layout, offers: Vec<Offer>, loss: Loss) -> Option<Vec<Cut>> {
    let mut needed = subject.excess(&subject.with(earlier));
    let surplus = surplus(subject);
    loop {
        let more = picked(layout, &offers, loss, Goal { bytes: needed, surplus });
        if total(&more) < needed {
            return None;
        }
        let estimate = total(&more);
        let cuts = [earlier, &more].concat();
        match subject.excess(&subject.with(&cuts)) {
            0 => return Some(cuts),
            excess => needed = estimate + excess,
        }
    }
}

/// `earlier`, and open objects until the CRD fits or none is left. One that breaks something is passed over.
fn with_open_objects(subject: &Subject, earlier: Vec<Cut>, loss: Loss) -> Vec<Cut> {
    let start = subject.with(&earlier);
    let layout = Layout::of(&start[0]);
    let mut offers = offers::open_objects(&layout, loss);
    let mut needed = subject.excess(&start);
    let surplus = surplus(subject);
    loop {
        let more = picked(&layout, &offers, loss, Goal { bytes: needed, surplus });
        let after = subject.applied_to(&start, &more);
        let excess = subject.excess(&after);
        if excess > 0 && total(&more) >= needed {
            needed = total(&more) + excess;
        } else if more.is_empty() || subject.is_harmless(&start, &after) {
            return [earlier, more].concat();
        } else {
            let counts: Vec<usize> = (1..more.len()).collect();
            let first_harmful = counts
                .partition_point(|count| subject.is_harmless(&start, &subject.applied_to(&start, &more[..*count])));
            let harmful: Vec<Offer> = offers.extract_if(.., |offer| offer.key == more[first_harmful].key).collect();
            offers.extend(harmful.into_iter().flat_map(|offer| offer.by_path));
        }
    }
}

fn picked(layout: &Layout, offers: &[Offer], loss: Loss, goal: Goal) -> Vec<Cut> {
    let reaches: Vec<&Reach> = offers.iter().map(|offer| &offer.reach).collect();
    let mut cuts = Vec::new();
    for pick in cover::pick(&offers::items(layout, loss), &reaches, goal) {
        let Offer { key, action, .. } = &offers[pick.offer];
        cuts.push(Cut { key: key.clone(), action: action.clone(), loss, saves: pick.bytes, costs: pick.items });
    }
    cuts
}

fn surplus(subject: &Subject) -> u64 {
    subject.room() / SPARE_PARTS
}

fn total(cuts: &[Cut]) -> u64 {
    cuts.iter().map(|cut| cut.saves).sum()
}

/// Where the last cut takes far more than it must, as from one object with a thousand fields, it shortens instead.
fn spare(subject: &Subject, mut cuts: Vec<Cut>) -> Vec<Cut> {
    let Some(mut last) = cuts.pop() else { return cuts };
    let start = subject.with(&cuts);
    let overshoot = last.saves.saturating_sub(subject.excess(&start));
    if overshoot > 2 * surplus(subject) {
        for length in LENGTHS {
            let shorter = Cut { action: Action::Shorten(length), ..last.clone() };
            let after = subject.applied_to(&start, std::slice::from_ref(&shorter));
            if subject.excess(&after) == 0 {
                last = Cut { saves: subject.bytes(&start) - subject.bytes(&after), ..shorter };
                break;
            }
        }
    }
    cuts.push(last);
    cuts
}

/// Optional fields that no sample sets and that together weigh `needed`, the heaviest first. None if all are too few.
pub fn fields_to_drop(subject: &Subject, crds: &[Crd], needed: u64) -> Vec<(SchemaPath, u64)> {
    let layout = Layout::of(&crds[0]);
    let in_use = subject.paths_in_samples();
    let mut subtrees: BTreeMap<SchemaPath, Vec<_>> = BTreeMap::new();
    for (index, node) in layout.nodes.iter().enumerate() {
        let Some((name, parent)) = node.name.zip(node.parent.map(|parent| &layout.nodes[parent])) else { continue };
        let path = layout.path(index);
        // `spec` and `status` themselves are no answer.
        if parent.parent.is_some() && !parent.schema.required.contains(name) && !in_use.contains(&path) {
            subtrees.entry(path).or_default().push(layout.subtree(index));
        }
    }
    let (paths, reaches): (Vec<_>, Vec<_>) = subtrees.into_iter().map(|(path, it)| (path, Reach::of(it, 0))).unzip();
    let picks = cover::pick(
        &offers::items(&layout, Loss::Checks),
        &Vec::from_iter(&reaches),
        Goal { bytes: needed, surplus: surplus(subject) },
    );
    if picks.iter().map(|pick| pick.bytes).sum::<u64>() < needed {
        return Vec::new();
    }
    let mut fields: Vec<_> = picks.iter().map(|pick| (paths[pick.offer].clone(), pick.bytes)).collect();
    fields.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));
    fields
}
