//! Propositional claims, and a bounded search for a way to make all the assumed ones true.

use std::ops::Not;

use rustc_hash::{FxHashMap, FxHashSet};

/// How many clauses one search may look at. Beyond that it cannot tell, which counts as "no contradiction".
const MOST_CLAUSE_VISITS: usize = 1_000_000;

/// An atom or a conjunction, or the negation of one. Claims that are built alike are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Claim {
    node: u32,
    is_negated: bool,
}

impl Claim {
    /// The conjunction of nothing.
    pub const TRUE: Claim = Claim { node: 0, is_negated: false };
    pub const FALSE: Claim = Claim { node: 0, is_negated: true };

    pub fn of(truth: bool) -> Claim {
        if truth { Claim::TRUE } else { Claim::FALSE }
    }

    fn node(self) -> usize {
        self.node as usize
    }

    /// A number that no other claim has.
    fn index(self) -> usize {
        if self.is_negated { 2 * self.node() + 1 } else { 2 * self.node() }
    }
}

impl Not for Claim {
    type Output = Claim;

    fn not(self) -> Claim {
        Claim { is_negated: !self.is_negated, ..self }
    }
}

pub struct Logic {
    /// The parts of each conjunction. An atom has none.
    nodes: Vec<Vec<Claim>>,
    conjunctions: FxHashMap<Vec<Claim>, Claim>,
    /// In each clause, at least one claim is true.
    clauses: Vec<Vec<Claim>>,
    implications: FxHashSet<(Claim, Claim)>,
    /// The claims whose meaning the clauses hold.
    encoded: FxHashSet<Claim>,
    relied_on: FxHashSet<Claim>,
}

impl Default for Logic {
    fn default() -> Logic {
        Logic {
            nodes: vec![Vec::new()],
            conjunctions: FxHashMap::default(),
            clauses: vec![vec![Claim::TRUE]],
            implications: FxHashSet::default(),
            encoded: FxHashSet::default(),
            relied_on: FxHashSet::default(),
        }
    }
}

impl Logic {
    /// It grows with every claim and every assumption.
    pub fn size(&self) -> usize {
        self.nodes.len() + self.implications.len()
    }

    /// A claim of which nothing is known yet.
    pub fn atom(&mut self) -> Claim {
        self.nodes.push(Vec::new());
        Claim { node: self.nodes.len() as u32 - 1, is_negated: false }
    }

    pub fn all(&mut self, parts: impl IntoIterator<Item = Claim>) -> Claim {
        let mut parts: Vec<Claim> = parts.into_iter().filter(|part| *part != Claim::TRUE).collect();
        parts.sort_unstable();
        parts.dedup();
        if parts.first() == Some(&Claim::FALSE) || parts.windows(2).any(|pair| pair[0] == !pair[1]) {
            return Claim::FALSE;
        }
        match parts[..] {
            [] => return Claim::TRUE,
            [only] => return only,
            _ => {}
        }
        if let Some(known) = self.conjunctions.get(&parts) {
            return *known;
        }
        let conjunction = self.atom();
        self.nodes[conjunction.node()] = parts.clone();
        self.conjunctions.insert(parts, conjunction);
        conjunction
    }

    pub fn any(&mut self, parts: impl IntoIterator<Item = Claim>) -> Claim {
        !self.all(parts.into_iter().map(Claim::not))
    }

    pub fn implies(&mut self, condition: Claim, consequence: Claim) -> Claim {
        self.any([!condition, consequence])
    }

    pub fn agree(&mut self, left: Claim, right: Claim) -> Claim {
        let both_ways = [self.implies(left, right), self.implies(right, left)];
        self.all(both_ways)
    }

    /// For each number from zero up, the claim that exactly so many of `parts` are true.
    pub fn tally(&mut self, parts: &[Claim]) -> Vec<Claim> {
        let mut exactly = vec![Claim::TRUE];
        for &part in parts {
            let mut next = Vec::new();
            let mut one_fewer = Claim::FALSE;
            for so_many in exactly.into_iter().chain([Claim::FALSE]) {
                let ways = [self.all([so_many, !part]), self.all([one_fewer, part])];
                next.push(self.any(ways));
                one_fewer = so_many;
            }
            exactly = next;
        }
        exactly
    }

    pub fn assume(&mut self, claim: Claim) {
        self.assume_if(Claim::TRUE, claim);
    }

    pub fn assume_if(&mut self, condition: Claim, consequence: Claim) {
        let is_empty = condition == Claim::FALSE || consequence == Claim::TRUE || condition == consequence;
        if is_empty || !self.implications.insert((condition, consequence)) {
            return;
        }
        self.clauses.push(vec![!condition, consequence]);
        self.encode(!condition);
        self.encode(consequence);
        let mut pending = vec![consequence];
        while let Some(claim) = pending.pop() {
            if self.relied_on.insert(claim) {
                pending.extend(self.parts(claim));
            }
        }
    }

    /// Whether the truth of this claim would help to make some assumed consequence true.
    pub fn relies_on(&self, claim: Claim) -> bool {
        self.relied_on.contains(&claim)
    }

    /// All of these make a conjunction true, and any of them makes its negation true.
    fn parts(&self, claim: Claim) -> Vec<Claim> {
        self.nodes[claim.node()].iter().map(|&part| if claim.is_negated { !part } else { part }).collect()
    }

    /// Adds the clauses that say what follows from a claim, and from its parts in turn.
    fn encode(&mut self, claim: Claim) {
        let mut pending = vec![claim];
        while let Some(claim) = pending.pop() {
            if self.nodes[claim.node()].is_empty() || !self.encoded.insert(claim) {
                continue;
            }
            let parts = self.parts(claim);
            if claim.is_negated {
                self.clauses.push(parts.iter().copied().chain([!claim]).collect());
            } else {
                self.clauses.extend(parts.iter().map(|&part| vec![!claim, part]));
            }
            pending.extend(parts);
        }
    }

    /// Whether the assumptions were shown to contradict each other.
    pub fn is_contradictory(&self) -> bool {
        let mut search = Search {
            clauses: Vec::new(),
            clauses_with: vec![Vec::new(); 2 * self.nodes.len()],
            settled: vec![None; self.nodes.len()],
            trail: Vec::new(),
            followed: 0,
            level: 0,
            visits: 0,
        };
        for clause in &self.clauses {
            search.add(clause.clone());
        }
        search.settle(Claim::TRUE, None);
        search.run()
    }
}

/// Why a claim is taken to be true.
#[derive(Clone, Copy)]
struct Settled {
    claim: Claim,
    /// How many guesses had been made by then.
    level: usize,
    /// The clause that left no other choice. A guess has none.
    reason: Option<usize>,
}

/// Conflict-driven clause learning: it guesses, follows what the clauses then force, and at a dead end learns a
/// clause that rules the dead end out.
struct Search {
    clauses: Vec<Vec<Claim>>,
    /// By `Claim::index`.
    clauses_with: Vec<Vec<usize>>,
    /// By node.
    settled: Vec<Option<Settled>>,
    /// The true claims, in the order that they were settled.
    trail: Vec<Claim>,
    /// How much of the trail has had its consequences followed.
    followed: usize,
    level: usize,
    visits: usize,
}

impl Search {
    fn add(&mut self, mut clause: Vec<Claim>) -> usize {
        clause.dedup();
        for claim in &clause {
            self.clauses_with[claim.index()].push(self.clauses.len());
        }
        self.clauses.push(clause);
        self.clauses.len() - 1
    }

    fn settle(&mut self, claim: Claim, reason: Option<usize>) {
        self.settled[claim.node()] = Some(Settled { claim, level: self.level, reason });
        self.trail.push(claim);
    }

    fn truth(&self, claim: Claim) -> Option<bool> {
        self.settled[claim.node()].map(|settled| settled.claim == claim)
    }

    fn level_of(&self, claim: Claim) -> usize {
        self.settled[claim.node()].map_or(0, |settled| settled.level)
    }

    /// Returns whether every way ends in a conflict.
    fn run(&mut self) -> bool {
        // The claims of the last conflict are guessed first, which keeps the search on one subject.
        let mut to_guess: Vec<Claim> = Vec::new();
        let mut next_node = 0;
        while self.visits < MOST_CLAUSE_VISITS {
            if let Some(conflict) = self.follow() {
                if self.level == 0 {
                    return true;
                }
                to_guess.extend(self.learn(conflict));
                next_node = 0;
                continue;
            }
            while to_guess.last().is_some_and(|claim| self.truth(*claim).is_some()) {
                to_guess.pop();
            }
            let Some(guess) = to_guess.pop().or_else(|| self.next_open(&mut next_node)) else { return false };
            self.level += 1;
            self.settle(guess, None);
        }
        false
    }

    /// A claim that is not settled and that some clause has, from the node `next` on.
    fn next_open(&mut self, next: &mut u32) -> Option<Claim> {
        while (*next as usize) < self.settled.len() {
            let claim = Claim { node: *next, is_negated: true };
            *next += 1;
            self.visits += 1;
            // A node that no clause has negated may as well be true, and need not be guessed.
            if self.truth(claim).is_none() && !self.clauses_with[claim.index()].is_empty() {
                return Some(claim);
            }
        }
        None
    }

    /// Settles whatever the clauses force. Returns a clause in which every claim is false, if it meets one.
    fn follow(&mut self) -> Option<usize> {
        while let Some(&claim) = self.trail.get(self.followed) {
            self.followed += 1;
            for position in 0..self.clauses_with[(!claim).index()].len() {
                self.visits += 1;
                let clause = self.clauses_with[(!claim).index()][position];
                let mut possible = self.clauses[clause].iter().filter(|claim| self.truth(**claim) != Some(false));
                match (possible.next(), possible.next()) {
                    (None, _) => return Some(clause),
                    (Some(&only), None) if self.truth(only).is_none() => self.settle(only, Some(clause)),
                    _ => {}
                }
            }
        }
        None
    }

    /// Traces a conflict back to the one claim of the present level that it rests on, learns a clause that
    /// denies that claim, and takes back the guesses that the clause does not need. Returns the claims on the way.
    fn learn(&mut self, conflict: usize) -> Vec<Claim> {
        let mut involved = Vec::new();
        let mut seen = FxHashSet::default();
        let mut learnt = Vec::new();
        let mut open_on_level = 0;
        let mut reason = conflict;
        let mut earlier = self.trail.iter().rev();
        let culprit = loop {
            for &claim in &self.clauses[reason] {
                if !seen.insert(claim.node) {
                    continue;
                }
                involved.push(!claim);
                match self.level_of(claim) {
                    0 => {}
                    level if level == self.level => open_on_level += 1,
                    _ => learnt.push(claim),
                }
            }
            let latest = earlier.find(|claim| seen.contains(&claim.node)).expect("a conflict rests on a guess");
            open_on_level -= 1;
            match self.settled[latest.node()].and_then(|settled| settled.reason) {
                Some(clause) if open_on_level > 0 => reason = clause,
                _ => break *latest,
            }
        };
        self.level = learnt.iter().map(|claim| self.level_of(*claim)).max().unwrap_or(0);
        while let Some(&last) = self.trail.last().filter(|last| self.level_of(**last) > self.level) {
            self.settled[last.node()] = None;
            self.trail.pop();
        }
        self.followed = self.trail.len();
        learnt.push(!culprit);
        let clause = self.add(learnt);
        self.settle(!culprit, Some(clause));
        involved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ATOMS: usize = 6;

    /// A random claim, and a bit for each of the 64 ways to settle the atoms that makes it true.
    fn random(logic: &mut Logic, atoms: &[Claim], rng: &mut fastrand::Rng, depth: usize) -> (Claim, u64) {
        let (claim, ways) = if depth == 0 {
            let atom = rng.usize(..ATOMS);
            (atoms[atom], (0..64).filter(|way| way >> atom & 1 == 1).map(|way| 1 << way).sum())
        } else {
            let (left, left_ways) = random(logic, atoms, rng, depth - 1);
            let (right, right_ways) = random(logic, atoms, rng, depth - 1);
            match rng.bool() {
                true => (logic.all([left, right]), left_ways & right_ways),
                false => (logic.tally(&[left, right])[1], left_ways ^ right_ways),
            }
        };
        if rng.bool() { (!claim, !ways) } else { (claim, ways) }
    }

    #[test]
    fn the_search_agrees_with_truth_tables() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut contradictions = 0;
        for _ in 0..1000 {
            let mut logic = Logic::default();
            let atoms: Vec<Claim> = (0..ATOMS).map(|_| logic.atom()).collect();
            let mut ways = u64::MAX;
            for _ in 0..6 {
                let (claim, its_ways) = random(&mut logic, &atoms, &mut rng, 3);
                logic.assume(claim);
                ways &= its_ways;
            }
            assert_eq!(logic.is_contradictory(), ways == 0);
            if ways == 0 {
                contradictions += 1;
            }
        }
        assert!((100..900).contains(&contradictions), "{contradictions}");
    }
}
