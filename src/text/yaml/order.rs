//! The order in which go-yaml v2 writes keys: runs of digits count as numbers, and letters come last.

use crate::text::data::Data;

/// Up to this many entries, sorting by insertion is faster than merging.
const FEW: usize = 16;

/// The order is not quite total, which `slice::sort` may answer with a panic. A merge sort never does.
pub fn sort<'a>(entries: &mut Vec<(&'a str, Data<'a>)>) {
    if entries.len() <= FEW {
        return sort_by_insertion(entries);
    }
    if entries.windows(2).all(|pair| precedes(pair[0].0, pair[1].0)) {
        return;
    }
    let mut right = entries.split_off(entries.len() / 2);
    let mut left = std::mem::take(entries);
    sort(&mut left);
    sort(&mut right);
    let mut right = right.into_iter().peekable();
    for entry in left {
        while let Some(earlier) = right.next_if(|candidate| precedes(candidate.0, entry.0)) {
            entries.push(earlier);
        }
        entries.push(entry);
    }
    entries.extend(right);
}

fn sort_by_insertion(entries: &mut [(&str, Data)]) {
    for next in 1..entries.len() {
        let mut at = next;
        while at > 0 && precedes(entries[at].0, entries[at - 1].0) {
            entries.swap(at, at - 1);
            at -= 1;
        }
    }
}

/// Whether one key is written before another, as keyList.Less decides it in go-yaml v2's sorter.go.
pub fn precedes(left: &str, right: &str) -> bool {
    let difference = left.char_indices().zip(right.chars()).find(|((_, ours), theirs)| ours != theirs);
    let Some(((at, ours), theirs)) = difference else { return left.len() < right.len() };
    match (ours.is_alphabetic(), theirs.is_alphabetic()) {
        (true, true) => ours < theirs,
        (true, false) => false,
        (false, true) => true,
        (false, false) => {
            // Within a number that is already under way, a zero is not a leading zero. A 1 before it makes it count.
            let is_under_way = left[..at].bytes().rev().take_while(u8::is_ascii_digit).any(|digit| digit != b'0');
            let prefix = if is_under_way && (ours == '0' || theirs == '0') { 1 } else { 0 };
            (Digits::leading(&left[at..], prefix), ours) < (Digits::leading(&right[at..], prefix), theirs)
        }
    }
}

/// A run of digits. Runs are ordered by their value, and then by their length.
#[derive(PartialEq, PartialOrd)]
struct Digits {
    value: i64,
    length: usize,
}

impl Digits {
    /// The run that `text` starts with, read as if the digit `prefix` stood before it. It overflows as Go's does.
    fn leading(text: &str, prefix: i64) -> Digits {
        let mut digits = Digits { value: prefix, length: 0 };
        for digit in text.bytes().take_while(u8::is_ascii_digit) {
            digits.value = digits.value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            digits.length += 1;
        }
        digits
    }
}
