//! Whether one pattern matches every string that another does, found by running both automata side by side.

use std::cell::RefCell;

use regex_automata::Input;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::server;

/// Beyond these the answer is "cannot tell", which counts as no.
const STATE_PAIRS: usize = 20_000;
const AUTOMATON_BYTES: usize = 1 << 20;

thread_local! {
    /// One type's pattern changes at every use of the type.
    static ANSWERS: RefCell<FxHashMap<(String, String), bool>> = RefCell::default();
}

pub fn includes(wide: &str, narrow: &str) -> bool {
    wide == narrow
        || ANSWERS.with_borrow_mut(|answers| {
            *answers.entry((wide.to_owned(), narrow.to_owned())).or_insert_with(|| search(wide, narrow) == Some(true))
        })
}

fn search(wide: &str, narrow: &str) -> Option<bool> {
    let (mut wide, mut narrow) = (Matcher::new(wide)?, Matcher::new(narrow)?);
    let mut classes = FxHashSet::default();
    let bytes: Vec<u8> =
        (0..=u8::MAX).filter(|byte| classes.insert((wide.class(*byte), narrow.class(*byte)))).collect();
    let mut pending = vec![(wide.start()?, narrow.start()?)];
    let mut seen = FxHashSet::default();
    while let Some((in_wide, in_narrow)) = pending.pop() {
        if in_wide.is_match() || in_narrow.is_dead() {
            continue;
        }
        if narrow.step(in_narrow, None)?.is_match() && !wide.step(in_wide, None)?.is_match() {
            return Some(false);
        }
        for byte in &bytes {
            let next = (wide.step(in_wide, Some(*byte))?, narrow.step(in_narrow, Some(*byte))?);
            pending.extend(seen.insert(next).then_some(next));
        }
        if seen.len() > STATE_PAIRS {
            return None;
        }
    }
    Some(true)
}

struct Matcher {
    automaton: DFA,
    cache: Cache,
}

impl Matcher {
    fn new(pattern: &str) -> Option<Matcher> {
        // Clearing the cache would renumber the states that the search holds, so it fails instead.
        let automaton = DFA::builder()
            .configure(DFA::config().cache_capacity(8 * AUTOMATON_BYTES).minimum_cache_clear_count(Some(0)))
            .thompson(thompson::Config::new().nfa_size_limit(Some(AUTOMATON_BYTES)))
            .build(&server::formats::pattern::translate(pattern).ok()?)
            .ok()?;
        Some(Matcher { cache: automaton.create_cache(), automaton })
    }

    fn class(&self, byte: u8) -> u8 {
        self.automaton.byte_classes().get(byte)
    }

    fn start(&mut self) -> Option<LazyStateID> {
        self.automaton.start_state_forward(&mut self.cache, &Input::new("")).ok()
    }

    /// `None` is the end of the string. A match anywhere is final, because patterns are not anchored.
    fn step(&mut self, state: LazyStateID, byte: Option<u8>) -> Option<LazyStateID> {
        match byte {
            _ if state.is_match() => Some(state),
            Some(byte) => self.automaton.next_state(&mut self.cache, state, byte).ok(),
            None => self.automaton.next_eoi_state(&mut self.cache, state).ok(),
        }
    }
}
