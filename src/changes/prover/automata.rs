//! Which strings one pattern matches and another does not, found by running both automata side by side.

use std::cell::RefCell;

use regex_automata::Input;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_syntax::hir::{Hir, HirKind, Look};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::server;

/// Beyond these the answer is "cannot tell".
const STATES: usize = 20_000;
const AUTOMATON_BYTES: usize = 1 << 20;
/// A pattern that matches no string.
const NOTHING: &str = r"[^\s\S]";

#[derive(Clone, PartialEq, Eq, Hash)]
struct Question {
    matching: String,
    missing: String,
    least_bytes: usize,
}

#[derive(Clone, PartialEq)]
enum Answer {
    Example(Vec<u8>),
    NoString,
    CannotTell,
}

thread_local! {
    /// One type's pattern changes at every use of the type.
    static ANSWERS: RefCell<FxHashMap<Question, Answer>> = RefCell::default();
}

/// Whether `wide` is known to match every string that `narrow` does.
pub fn includes(wide: &str, narrow: &str) -> bool {
    includes_from(wide, narrow, 0)
}

/// The same for the strings of at least some length.
pub fn includes_from(wide: &str, narrow: &str, least_length: usize) -> bool {
    // Each further byte multiplies the states of the search, and a lesser bound is true too.
    const MOST_COUNTED: usize = 8;
    wide == narrow || ask(narrow, wide, least_length.min(MOST_COUNTED)) == Answer::NoString
}

/// The shortest string of at least some length that one pattern matches, and the other does not.
pub fn example(matching: &str, missing: Option<&str>, least_bytes: usize) -> Option<String> {
    match ask(matching, missing.unwrap_or(NOTHING), least_bytes) {
        Answer::Example(bytes) => String::from_utf8(bytes).ok(),
        Answer::NoString | Answer::CannotTell => None,
    }
}

/// Bounds on the characters of a string that the pattern matches. Only an anchored pattern has an upper one.
pub fn lengths(pattern: &str) -> (usize, Option<usize>) {
    let translated = server::formats::pattern::translate(pattern).ok();
    let Some(tree) = translated.and_then(|pattern| regex_syntax::parse(&pattern).ok()) else { return (0, None) };
    let facts = tree.properties();
    let is_anchored = facts.look_set_prefix().contains(Look::Start) && facts.look_set_suffix().contains(Look::End);
    // No string has more characters than bytes.
    (fewest_characters(&tree), if is_anchored { facts.maximum_len() } else { None })
}

fn fewest_characters(tree: &Hir) -> usize {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => 0,
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).chars().count(),
        HirKind::Class(_) => 1,
        HirKind::Repetition(repetition) => fewest_characters(&repetition.sub).saturating_mul(repetition.min as usize),
        HirKind::Capture(capture) => fewest_characters(&capture.sub),
        HirKind::Concat(parts) => parts.iter().map(fewest_characters).fold(0, usize::saturating_add),
        HirKind::Alternation(choices) => choices.iter().map(fewest_characters).min().unwrap_or(0),
    }
}

fn ask(matching: &str, missing: &str, least_bytes: usize) -> Answer {
    let question = Question { matching: matching.to_owned(), missing: missing.to_owned(), least_bytes };
    ANSWERS.with_borrow_mut(|answers| {
        answers.entry(question).or_insert_with_key(|question| search(question).unwrap_or(Answer::CannotTell)).clone()
    })
}

/// Where both automata are after some bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    in_matching: LazyStateID,
    in_missing: LazyStateID,
    /// How many more bytes the string needs.
    bytes_short: usize,
}

/// A state, with the index of the visit that led to it and the byte that did.
struct Visit {
    state: State,
    from: Option<(usize, u8)>,
}

/// A breadth-first search. `None` if an automaton grows too large.
fn search(question: &Question) -> Option<Answer> {
    let mut matching = Matcher::new(&question.matching)?;
    let mut missing = Matcher::new(&question.missing)?;
    // Bytes of one class lead to the same states, so one stands for all: the one that is easiest to read.
    let by_readability =
        (b'a'..=b'z').chain(b'1'..=b'9').chain(b'A'..=b'Z').chain(b'!'..=b'~').chain(*b" \n").chain(0..=u8::MAX);
    let mut classes = FxHashSet::default();
    let bytes: Vec<u8> =
        by_readability.filter(|byte| classes.insert((matching.class(*byte), missing.class(*byte)))).collect();

    let start =
        State { in_matching: matching.start()?, in_missing: missing.start()?, bytes_short: question.least_bytes };
    let mut visits = vec![Visit { state: start, from: None }];
    let mut seen = FxHashSet::from_iter([start]);
    for index in 0..STATES {
        let Some(&Visit { state, .. }) = visits.get(index) else { return Some(Answer::NoString) };
        if state.in_missing.is_match() || state.in_matching.is_dead() {
            continue;
        }
        if state.bytes_short == 0
            && matching.step(state.in_matching, None)?.is_match()
            && !missing.step(state.in_missing, None)?.is_match()
        {
            return Some(Answer::Example(bytes_to(&visits, index)));
        }
        for byte in &bytes {
            let next = State {
                in_matching: matching.step(state.in_matching, Some(*byte))?,
                in_missing: missing.step(state.in_missing, Some(*byte))?,
                bytes_short: state.bytes_short.saturating_sub(1),
            };
            if seen.insert(next) {
                visits.push(Visit { state: next, from: Some((index, *byte)) });
            }
        }
    }
    None
}

fn bytes_to(visits: &[Visit], mut index: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some((earlier, byte)) = visits[index].from {
        bytes.push(byte);
        index = earlier;
    }
    bytes.reverse();
    bytes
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
