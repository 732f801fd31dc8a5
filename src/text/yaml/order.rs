//! The order in which go-yaml v2 writes keys: runs of digits count as numbers, and letters come last.

use crate::text::data::Data;

/// The order is not quite total, which `slice::sort` may answer with a panic; merging never does.
pub fn sort<'a>(entries: &mut Vec<(&'a str, Data<'a>)>) {
    if entries.len() <= 16 {
        for next in 1..entries.len() {
            let mut at = next;
            while at > 0 && precedes(entries[at].0, entries[at - 1].0) {
                entries.swap(at, at - 1);
                at -= 1;
            }
        }
        return;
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

pub fn precedes(left: &str, right: &str) -> bool {
    let difference = left.char_indices().zip(right.chars()).find(|((_, ours), theirs)| ours != theirs);
    let Some(((at, ours), theirs)) = difference else { return left.len() < right.len() };
    match (ours.is_alphabetic(), theirs.is_alphabetic()) {
        (true, true) => ours < theirs,
        (true, false) => false,
        (false, true) => true,
        (false, false) => {
            // Within a number that is already under way, a zero is not a leading zero.
            let under_way = left[..at].bytes().rev().take_while(u8::is_ascii_digit).any(|digit| digit != b'0');
            let rank = |rest: &str, first: char| {
                let digits = rest.bytes().take_while(u8::is_ascii_digit);
                let grow = |value: i64, digit: u8| value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
                (
                    digits.clone().fold(i64::from(under_way && (ours == '0' || theirs == '0')), grow),
                    digits.count(),
                    first,
                )
            };
            rank(&left[at..], ours) < rank(&right[at..], theirs)
        }
    }
}
