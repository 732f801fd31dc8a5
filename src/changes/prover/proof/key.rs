//! The identities of terms and claims. Two with equal keys are one, so a key must hold all that decides the value.

use super::loops::Member;
use super::term::{Constant, Term, Value};
use crate::changes::prover::logic::Claim;
use crate::changes::prover::shift::Use;
use crate::changes::prover::sort::Sort;
use crate::server::cel::ast::{Access, Yield};
use crate::text::data::Text;

#[derive(PartialEq, Eq, Hash)]
pub enum TermKey {
    Null,
    Bool(bool),
    /// By the bits of its `f64`.
    Number(Sort, u64),
    String(Text),
    Type(&'static str),
    /// These two are too large to be reasoned about, and are only known to equal themselves.
    LargeWhole(Sort, i128),
    LargeDouble(u64),
    Bytes(Vec<u8>),
    /// A default that is no constant of the proof, as JSON.
    Default(Sort, String),
    Optional(Option<Term>),
    List(Vec<Value>),
    /// A map or a list, with whether each of its items is optional.
    Literal(Sort, Vec<bool>, Vec<Value>),

    /// See `Proof::pairing_key`.
    PairingKey,
    /// The key that stands for every member, at this depth of nested loops.
    Placeholder(usize, Sort),
    /// An int-or-string as the one or the other.
    Variant(Term, Sort),
    /// What the new CRD makes of a term that it sees differently.
    Shifted(Term, Use),

    ContentOf(Term),
    SizeOf(Term),
    TypeOf(Term),
    AmountOf(Term),
    Quantity(Term),
    Access(Term, Access, Term),
    Call(Text, Vec<Term>),
    /// `a ? b : c`
    Conditional(Vec<Value>),
    /// How many of these claims are true.
    Tally(Vec<Claim>),
    /// How many members pass a test.
    Count(Fingerprint<Claim>),
    Loop(Yield, LoopOutcome),
}

#[derive(PartialEq, Eq, Hash)]
pub enum ClaimKey {
    IsDefined(Term),
    IsBool(Term),
    IsTrue(Term),
    IsInt(Term),
    IsSpelledAsFloat(Term),
    HasValue(Term),
    IsThereByNewDefault(Term),
    /// `==` and `<` as a rule writes them, where the sides cannot be swapped.
    IsEqual(Term, Term),
    IsLess(Term, Term),
    /// These three have the earlier term first.
    HaveOrder(Term, Term),
    AreEqual(Term, Term),
    Precedes(Term, Term),
    /// Every member passes a test.
    Every(Fingerprint<Claim>),
}

/// What a function makes of a placeholder for the members of a list or map. Two functions that make the same of the
/// placeholder make the same of every member.
#[derive(PartialEq, Eq, Hash)]
pub struct Fingerprint<Outcome> {
    pub over: Term,
    pub placeholder: Term,
    pub outcome: Outcome,
}

/// What a loop makes of each member, with the claim that it gives no error for it.
#[derive(PartialEq, Eq, Hash)]
pub enum LoopOutcome {
    /// Over a list that a rule writes out.
    OfEach(Vec<(Member, Claim)>),
    OfAny(Fingerprint<(Member, Claim)>),
}

impl TermKey {
    pub fn of_constant(sort: Sort, constant: &Constant) -> TermKey {
        match constant {
            Constant::Null => TermKey::Null,
            Constant::Bool(truth) => TermKey::Bool(*truth),
            Constant::Number(number) => TermKey::Number(sort, number.to_bits()),
            Constant::String(text) => TermKey::String(text.clone()),
            Constant::Type(name) => TermKey::Type(name),
        }
    }
}
