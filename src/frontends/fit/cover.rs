//! Picks a few offers that together save enough bytes, at a low loss. It is the greedy answer to a covering problem.

use std::ops::Range;

/// So that the file stays short, an offer is preferred if it saves one part in so many of all that must go.
const MOST_PARTS: u64 = 8;

#[derive(Clone, Copy)]
pub struct Goal {
    /// What must go.
    pub bytes: u64,
    /// How many more may go, if that spares a rule.
    pub surplus: u64,
}

impl Goal {
    pub const ALL: Goal = Goal { bytes: u64::MAX, surplus: 0 };
}

/// What goes with one node.
#[derive(Clone, Copy)]
pub struct Item {
    pub bytes: u64,
    /// How much its users would miss it.
    pub worth: f64,
}

/// The items that one rule would take.
pub struct Reach {
    /// They do not overlap.
    ranges: Vec<Range<usize>>,
    /// The bytes that the rule adds to the schema.
    added_bytes: u64,
}

/// One offer that was picked, with the items that no earlier pick has taken.
pub struct Pick {
    pub offer: usize,
    pub bytes: u64,
    pub items: usize,
}

#[derive(Default)]
struct Gain {
    bytes: u64,
    worth: f64,
    items: usize,
}

/// For each item, how many of the picks take it.
struct Taken<'a> {
    items: &'a [Item],
    counts: Vec<u32>,
}

/// If all the offers together save too little, it picks all that save anything.
pub fn pick(items: &[Item], offers: &[&Reach], goal: Goal) -> Vec<Pick> {
    let needed = goal.bytes;
    let mut taken = Taken { items, counts: vec![0; items.len()] };
    let mut picked: Vec<usize> = Vec::new();
    let mut saved = 0;
    while saved < needed {
        let Some((best, bytes)) = taken.best_of(offers, needed - saved, goal) else { break };
        taken.add(offers[best]);
        picked.push(best);
        saved += bytes;
    }

    // A later pick may have made an earlier one needless.
    picked.retain(|offer| {
        taken.remove(offers[*offer]);
        let bytes = taken.gain(offers[*offer]).bytes;
        let is_needed = bytes > 0 && saved.saturating_sub(bytes) < needed;
        if is_needed {
            taken.add(offers[*offer]);
        } else {
            saved = saved.saturating_sub(bytes);
        }
        is_needed
    });

    taken.counts.fill(0);
    let mut picks = Vec::new();
    for offer in picked {
        let Gain { bytes, items, .. } = taken.gain(offers[offer]);
        taken.add(offers[offer]);
        picks.push(Pick { offer, bytes, items });
    }
    picks
}

impl Taken<'_> {
    /// The offer that saves the most for what it loses, and its bytes. Bytes beyond `missing` count for nothing.
    fn best_of(&self, offers: &[&Reach], missing: u64, goal: Goal) -> Option<(usize, u64)> {
        let gains: Vec<Gain> = offers.iter().map(|offer| self.gain(offer)).collect();
        let sizes = || gains.iter().map(|gain| gain.bytes);
        let moderate = missing.saturating_add(goal.surplus);
        let largest_moderate = sizes().filter(|bytes| *bytes <= moderate).max().unwrap_or(0);
        // One that takes far too much is a last resort, for when the others would make the file too long.
        let most = if largest_moderate >= missing.div_ceil(2 * MOST_PARTS) { moderate } else { u64::MAX };
        let largest = sizes().filter(|bytes| *bytes <= most).max()?;
        let fair_share = (goal.bytes / MOST_PARTS).max(goal.surplus);
        let wanted = fair_share.min(missing).min(largest).max(1)..=most;
        let value = |gain: &Gain| gain.bytes.min(missing) as f64 / gain.worth;
        let large_enough = gains.iter().enumerate().filter(|(_, gain)| wanted.contains(&gain.bytes));
        // Of equals the first wins, which is why the offers by type come first.
        let (best, gain) = large_enough.min_by(|(_, left), (_, right)| value(right).total_cmp(&value(left)))?;
        Some((best, gain.bytes))
    }

    fn gain(&self, offer: &Reach) -> Gain {
        let mut gain = Gain::default();
        for index in offer.ranges.iter().cloned().flatten() {
            let item = self.items[index];
            if self.counts[index] == 0 && item.bytes > 0 {
                gain.bytes += item.bytes;
                gain.worth += item.worth;
                gain.items += 1;
            }
        }
        Gain { bytes: gain.bytes.saturating_sub(offer.added_bytes), ..gain }
    }

    fn add(&mut self, offer: &Reach) {
        for index in offer.ranges.iter().cloned().flatten() {
            self.counts[index] += 1;
        }
    }

    fn remove(&mut self, offer: &Reach) {
        for index in offer.ranges.iter().cloned().flatten() {
            self.counts[index] -= 1;
        }
    }
}

impl Reach {
    /// `subtrees` may come in any order, and one may lie within another.
    pub fn of(mut subtrees: Vec<Range<usize>>, added_bytes: u64) -> Reach {
        subtrees.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
        subtrees.dedup_by(|later, earlier| later.start < earlier.end);
        Reach { ranges: subtrees, added_bytes }
    }
}
